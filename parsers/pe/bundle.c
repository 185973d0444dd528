#include "parsers/pe/bundle.h"

#include "base/limits.h"
#include "base/text.h"
#include "parsers/input/inflate.h"

enum {
	CHUNK_BYTES = 64 * 1024,
	// The marker is in the host's own data, and the largest host has some 13 MB.
	HOST_BYTES_MAX = 64 * 1024 * 1024,
	MANIFEST_BYTES_MAX = 16 * 1024 * 1024,
	ENTRY_BYTES_MIN = 18,
	TYPE_ASSEMBLY = 1,
	TYPE_SYMBOLS = 5,
};

// Every host holds these bytes, after a word that the bundler sets to the manifest's offset.
static const uint8_t marker[] = {0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
				 0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
				 0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};

// `*manifest` is 0 if there is none.
static struct clrtrace_error *find_manifest(const struct file *file, uint64_t *manifest)
{
	const size_t word = sizeof(*manifest), overlap = word + sizeof(marker);
	const uint64_t end = MIN(file->size, HOST_BYTES_MAX);
	AUTO(free) uint8_t *chunk = malloc(CHUNK_BYTES);
	TRY_ALLOC(chunk);
	*manifest = 0;
	for (uint64_t at = 0; at + overlap <= end; at += CHUNK_BYTES - overlap) {
		size_t size = (size_t)MIN(end - at, CHUNK_BYTES);
		TRY(file_read(file, at, chunk, size));
		const uint8_t *found = memmem(chunk + word, size - word, marker, sizeof(marker));
		if (found) {
			struct cursor c = cursor_over(found - word, word, 0);
			*manifest = cursor_u64(&c);
			break;
		}
	}
	return NULL;
}

static struct cursor take_string(struct cursor *c)
{
	uint64_t size = cursor_varint(c);
	return cursor_take(c, size);
}

static struct clrtrace_error *read_member(struct cursor *c, uint32_t major, struct arena *arena,
					  struct bundle *bundle)
{
	struct bundle_member member;
	member.offset = cursor_u64(c);
	member.size = cursor_u64(c);
	member.packed_size = major >= 6 ? cursor_u64(c) : 0;
	uint8_t type = cursor_u8(c);
	struct cursor path = take_string(c);
	// .NET Core 3 gives every file the type 0.
	if (cursor_failed(c) || (major > 1 && type != TYPE_ASSEMBLY && type != TYPE_SYMBOLS))
		return NULL;
	member.path = arena_copy(arena, path.at, cursor_left(&path));
	TRY_ALLOC(member.path);
	bundle->members[bundle->count++] = member;
	return NULL;
}

struct clrtrace_error *bundle_read(const struct file *file, struct arena *arena,
				   struct bundle *bundle)
{
	uint64_t offset = 0;
	*bundle = (struct bundle){0};
	TRY(find_manifest(file, &offset));
	if (!offset)
		return NULL;
	if (offset >= file->size)
		return error_at(CLRTRACE_ERROR_INPUT, file->name, offset,
				"the bundle's manifest lies past the end of the file");
	size_t size = (size_t)MIN(file->size - offset, MANIFEST_BYTES_MAX);
	AUTO(free) uint8_t *bytes = NULL;
	TRY(file_load(file, offset, size, &bytes));

	struct cursor c = cursor_over(bytes, size, offset);
	uint32_t major = cursor_u32(&c);
	cursor_skip(&c, 4);
	uint32_t count = cursor_u32(&c);
	take_string(&c); // the bundle's id
	if (major > 1)
		cursor_skip(&c, 40); // where its two JSON files are, and flags
	if (cursor_holds(&c, count, ENTRY_BYTES_MIN)) {
		bundle->members = arena_array(arena, count + 1, sizeof(*bundle->members));
		TRY_ALLOC(bundle->members);
	}
	for (; count && !cursor_failed(&c); count--)
		TRY(read_member(&c, major, arena, bundle));
	if (cursor_failed(&c))
		return error_at(CLRTRACE_ERROR_INPUT, file->name, cursor_offset(&c),
				"the bundle's manifest is damaged");
	return NULL;
}

struct clrtrace_error *bundle_open_member(const struct file *file,
					  const struct bundle_member *member, struct file **opened)
{
	SCOPED(text_deinit) struct text name = {0};
	text_printf(&name, "%s:%s", file->name, member->path);
	TRY(text_check(&name));
	if (!member->packed_size)
		return file_slice(file, member->offset, member->size, name.bytes, opened);
	if (member->size > LIMIT_EXPANSION_FREE_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: larger than the limit of %d bytes",
				 name.bytes, LIMIT_EXPANSION_FREE_BYTES);

	struct file_range range = {file, member->offset, member->packed_size};
	SCOPED(stream_deinit) struct stream packed = stream_from_file(&range);
	packed.name = name.bytes;
	SCOPED(inflater_deinit) struct inflater inflater = {0};
	TRY(inflater_init(&inflater, &packed, false));
	AUTO(file_close) struct file *unpacked = NULL;
	TRY(file_from_source(name.bytes, inflater_read, &inflater, member->size, &unpacked));
	if (unpacked->size != member->size)
		return error_at(CLRTRACE_ERROR_INPUT, name.bytes, unpacked->size,
				"the compressed data ends early");
	*opened = TAKE(unpacked);
	return NULL;
}
