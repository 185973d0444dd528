// A compound file (MS-CFB), as some .diagsession files are: a small FAT file system whose streams
// are walked like the members of an archive. Each sector is given out once, so that chains which
// loop or share sectors end, and no more bytes come out than went in.
#include "base/limits.h"
#include "base/text.h"
#include "base/vec.h"
#include "parsers/format.h"

#define MAGIC "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
#define SECTOR_TAKEN 0xffffffffU
#define END_OF_CHAIN 0xfffffffeU

enum {
	HEADER_BYTES = 512,
	SECTOR_BYTES_MAX = 4096,
	MINI_SECTOR_BYTES = 64,
	MINI_STREAM_CUTOFF = 4096, // smaller streams lie in the mini stream
	ENTRY_BYTES = 128,
	ENTRY_NAME_BYTES = 64,
	ENTRY_IS_STREAM = 2,
};

// Sectors of one size, and the table that links them.
struct compound_volume {
	struct file *file;
	uint32_t sector_size;
	uint64_t first_offset;
	VEC(uint32_t) next;
};

struct compound {
	struct compound_volume main, mini;
	uint32_t first_entries, first_mini_table;
};

// The bytes of a chain of sectors.
struct sector_chain {
	struct compound_volume *volume;
	uint32_t sector; // the next to be taken
	uint64_t left;	 // or UINT64_MAX, to read to the chain's end
	uint64_t offset;
	size_t in_hand; // bytes at `offset`, of sectors already taken
};

struct compound_entry {
	struct cursor name;
	unsigned type;
	uint32_t first_sector;
	uint64_t size;
};

static void compound_deinit(struct compound *compound)
{
	file_close(compound->main.file);
	file_close(compound->mini.file);
	vec_free(&compound->main.next);
	vec_free(&compound->mini.next);
}

static uint64_t offset_of(const struct compound_volume *volume, uint32_t sector)
{
	return volume->first_offset + (uint64_t)sector * volume->sector_size;
}

static bool is_free_to_take(const struct compound_volume *volume, uint32_t sector)
{
	return sector < volume->next.count && volume->next.items[sector] != SECTOR_TAKEN &&
	       offset_of(volume, sector) < volume->file->size;
}

// Takes sectors that follow each other, until `wanted` bytes are in hand.
static void take_sectors(struct sector_chain *chain, size_t wanted)
{
	struct compound_volume *volume = chain->volume;
	chain->offset = offset_of(volume, chain->sector);
	while (chain->in_hand < wanted && is_free_to_take(volume, chain->sector) &&
	       offset_of(volume, chain->sector) == chain->offset + chain->in_hand) {
		uint32_t *next = &volume->next.items[chain->sector];
		chain->sector = *next;
		*next = SECTOR_TAKEN;
		uint64_t there = volume->file->size - chain->offset;
		chain->in_hand = (size_t)MIN(chain->in_hand + volume->sector_size, there);
	}
}

static struct clrtrace_error *read_chain(void *context, void *to, size_t size, size_t *got)
{
	struct sector_chain *chain = context;
	size = (size_t)MIN(size, chain->left);
	if (chain->in_hand == 0)
		take_sectors(chain, size);
	*got = MIN(size, chain->in_hand);
	if (*got == 0) {
		bool whole =
			size == 0 || (chain->left == UINT64_MAX && chain->sector == END_OF_CHAIN);
		return whole ? NULL
			     : error_new(CLRTRACE_ERROR_INPUT,
					 "%s: a chain of sectors breaks at sector %" PRIu32,
					 chain->volume->file->name, chain->sector);
	}
	TRY(file_read(chain->volume->file, chain->offset, to, *got));
	chain->offset += *got;
	chain->in_hand -= *got;
	chain->left -= chain->left == UINT64_MAX ? 0 : *got;
	return NULL;
}

// Reports to the walk why a stream of the file's own tables ended early.
static struct clrtrace_error *check_stream(struct walk *walk, struct stream *stream)
{
	if (!stream->error)
		return NULL;
	return error_is_fatal(stream->error) ? TAKE(stream->error)
					     : walk->damaged(walk, stream->error);
}

// A sector that a cut file lacks reads as all ones: unused entries.
static struct clrtrace_error *read_sector(const struct compound_volume *volume, uint32_t sector,
					  uint8_t *bytes, struct cursor *c)
{
	uint64_t offset = MIN(offset_of(volume, sector), volume->file->size);
	memset(bytes, 0xff, volume->sector_size);
	*c = cursor_over(bytes, volume->sector_size, offset);
	return file_read(volume->file, offset, bytes,
			 (size_t)MIN(volume->sector_size, volume->file->size - offset));
}

static struct clrtrace_error *add_links(struct compound_volume *volume, struct cursor links)
{
	while (cursor_left(&links) >= sizeof(uint32_t))
		TRY(vec_push(&volume->next, cursor_u32(&links)));
	return NULL;
}

// The header lists the table's first sectors. The rest of the list is in sectors that each end with
// the number of the next.
static struct clrtrace_error *load_table(struct compound_volume *volume, struct cursor list,
					 uint32_t more)
{
	uint8_t list_bytes[SECTOR_BYTES_MAX], link_bytes[SECTOR_BYTES_MAX];
	while (volume->next.count < volume->file->size / volume->sector_size) {
		if (cursor_left(&list) == 0) {
			struct cursor sector;
			TRY(read_sector(volume, more, list_bytes, &sector));
			list = cursor_take(&sector, volume->sector_size - sizeof(more));
			more = cursor_u32(&sector);
		}
		struct cursor links;
		TRY(read_sector(volume, cursor_u32(&list), link_bytes, &links));
		TRY(add_links(volume, links));
	}
	return NULL;
}

static struct clrtrace_error *read_header(struct compound *compound)
{
	struct compound_volume *volume = &compound->main;
	uint8_t bytes[HEADER_BYTES];
	TRY(file_read(volume->file, 0, bytes, sizeof(bytes)));
	struct cursor c = cursor_over(bytes, sizeof(bytes), 0);
	cursor_skip(&c, 30);
	unsigned sector_shift = cursor_u16(&c);
	if (sector_shift != 9 && sector_shift != 12)
		return error_at(CLRTRACE_ERROR_INPUT, volume->file->name, 30,
				"a compound file's sectors must be of 512 or 4096 bytes");
	volume->first_offset = volume->sector_size = 1U << sector_shift;
	cursor_skip(&c, 16);
	compound->first_entries = cursor_u32(&c);
	cursor_skip(&c, 8);
	compound->first_mini_table = cursor_u32(&c);
	cursor_skip(&c, 4);
	uint32_t more = cursor_u32(&c);
	cursor_skip(&c, 4);
	return load_table(volume, c, more);
}

static struct compound_entry read_entry(const struct compound *compound, struct cursor c)
{
	struct cursor name = cursor_take(&c, ENTRY_NAME_BYTES);
	struct compound_entry entry = {.name = cursor_utf16(&name)};
	cursor_skip(&c, 2);
	entry.type = cursor_u8(&c);
	cursor_skip(&c, 49); // the tree, a class, times
	entry.first_sector = cursor_u32(&c);
	// Old writers left rubbish in the high half, which small sectors never need.
	entry.size = cursor_pointer(&c, compound->main.sector_size == HEADER_BYTES ? 4 : 8);
	return entry;
}

// The root entry's chain holds all the small streams.
static struct clrtrace_error *load_mini_volume(struct walk *walk, struct compound *compound,
					       struct compound_entry root)
{
	const char *name = compound->main.file->name;
	struct compound_volume *mini = &compound->mini;
	mini->sector_size = MINI_SECTOR_BYTES;
	struct sector_chain sectors = {&compound->main, root.first_sector, .left = root.size};
	SCOPED(stream_deinit) struct stream bytes = stream_from_source(name, read_chain, &sectors);
	TRY(stream_keep(&bytes, &mini->file));
	TRY(check_stream(walk, &bytes));

	struct sector_chain table = {&compound->main, compound->first_mini_table,
				     .left = UINT64_MAX};
	SCOPED(stream_deinit) struct stream links = stream_from_source(name, read_chain, &table);
	while (mini->next.count * MINI_SECTOR_BYTES < mini->file->size && !stream_at_end(&links))
		TRY(add_links(mini, stream_take(&links, HEADER_BYTES)));
	return check_stream(walk, &links);
}

static struct clrtrace_error *walk_entry(struct walk *walk, struct compound *compound,
					 struct compound_entry entry)
{
	if (++walk->members > LIMIT_ARCHIVE_MEMBERS)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: more members than the limit of %d",
				 compound->main.file->name, LIMIT_ARCHIVE_MEMBERS);
	SCOPED(text_deinit) struct text name = {0};
	text_printf(&name, "%s:", compound->main.file->name);
	text_add_utf16(&name, entry.name);
	TRY(text_check(&name));
	struct compound_volume *volume =
		entry.size < MINI_STREAM_CUTOFF ? &compound->mini : &compound->main;
	struct sector_chain chain = {volume, entry.first_sector, .left = entry.size};
	SCOPED(stream_deinit)
	struct stream stream = stream_from_source(name.bytes, read_chain, &chain);
	return walk_stream(walk, &stream, false);
}

// The entries also form a tree of folders, which is not needed: files are known by their content.
static struct clrtrace_error *walk_entries(struct walk *walk, struct compound *compound)
{
	struct sector_chain chain = {&compound->main, compound->first_entries, .left = UINT64_MAX};
	SCOPED(stream_deinit)
	struct stream entries = stream_from_source(compound->main.file->name, read_chain, &chain);
	struct cursor root = stream_take(&entries, ENTRY_BYTES);
	if (cursor_left(&root) < ENTRY_BYTES)
		return entries.error
			       ? TAKE(entries.error)
			       : error_new(CLRTRACE_ERROR_INPUT,
					   "%s: the compound file has no directory", entries.name);
	TRY(load_mini_volume(walk, compound, read_entry(compound, root)));
	while (!stream_at_end(&entries)) {
		struct compound_entry entry =
			read_entry(compound, stream_take(&entries, ENTRY_BYTES));
		if (entry.type == ENTRY_IS_STREAM)
			TRY(walk_entry(walk, compound, entry));
	}
	return check_stream(walk, &entries);
}

static bool recognizes(struct cursor head, const char *name)
{
	(void)name;
	return cursor_accept(&head, MAGIC, strlen(MAGIC));
}

static struct clrtrace_error *read_compound(struct reading *reading, struct stream *stream)
{
	struct walk *walk = reading->walk;
	if (walk->archive_depth >= LIMIT_ARCHIVE_DEPTH)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: archives nest past the limit of %d",
				 stream->name, LIMIT_ARCHIVE_DEPTH);
	SCOPED(compound_deinit) struct compound compound = {0};
	TRY(stream_keep(stream, &compound.main.file));
	TRY(read_header(&compound));
	walk->archive_depth++;
	struct clrtrace_error *error = walk_entries(walk, &compound);
	walk->archive_depth--;
	return error;
}

const struct format compound_format = {.recognizes = recognizes, .read = read_compound};
