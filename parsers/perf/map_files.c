// The text files that name code: perf-PID.map, the maps of precompiled images, and
// perfinfo-PID.map.
#include "base/text.h"
#include "parsers/perf/code_list.h"
#include "parsers/perf/mappings.h"
#include "parsers/perf/scan.h"

// An r2rmap starts with lines that have a token in place of the address.
#define FIRST_R2RMAP_TOKEN UINT64_C(0xfffffff0)

// .NET 11 buffers its perf map, so a process that is killed or still runs has written whole blocks.
enum {
	MAP_BLOCK_BYTES = 4096
};

// "ADDRESS SIZE NAME". Leaves the name in `line`.
static bool scan_entry(struct cursor *line, struct code_entry *entry)
{
	return scan_hex(line, &entry->start) && scan_blanks(line) && scan_hex(line, &entry->size) &&
	       scan_blanks(line) && cursor_left(line);
}

static bool is_image_map(const char *name)
{
	return strcasestr(path_base(name), ".r2rmap") || strcasestr(path_base(name), ".ni.{");
}

// Without what an editor may have added.
static struct cursor bare_line(struct cursor line)
{
	cursor_accept_text(&line, "\xef\xbb\xbf");
	return scan_trimmed(line);
}

// As in "Main()[QuickJitted]". No part of a longer name ends so.
static bool ends_with_tier(struct cursor line)
{
	const uint8_t *open = memrchr(line.at, '[', cursor_left(&line));
	return open && open > line.at && open[-1] == ')' && line.end - open > 2 &&
	       line.end[-1] == ']';
}

bool map_file_recognizes(struct cursor head, const char *name)
{
	bool called_map = strcasestr(path_base(name), ".map");
	if (called_map && number_in_name(name, "perf-", NULL) != PID_UNKNOWN)
		return true;
	struct cursor line;
	struct code_entry entry;
	if (!scan_line(&head, &line))
		return false;
	line = bare_line(line);
	if (!scan_entry(&line, &entry))
		return false;
	// Under any other name it must begin as the runtime's do.
	return called_map || is_image_map(name) || cursor_accept_text(&line, "stub ") ||
	       cursor_accept_text(&line, "stub<") || (entry.start >> 32 && ends_with_tier(line));
}

static bool is_plain_ascii(struct cursor c)
{
	while (cursor_left(&c)) {
		uint8_t byte = cursor_u8(&c);
		if (byte < ' ' || byte > '~')
			return false;
	}
	return true;
}

// The runtime garbles the line of a name outside ASCII and drops its newline, so that the next
// entry is glued to it. Finds the last such entry, whose address has "0x" or all of its 16 digits.
static bool find_glued_entry(struct cursor *line)
{
	for (size_t at = cursor_left(line); at-- > 1;) {
		struct cursor rest = cursor_from(line, at), address = rest;
		uint64_t number;
		if (line->at[at] != '0' || !scan_hex(&address, &number) || number >> 16 == 0)
			continue;
		struct cursor name = rest;
		struct code_entry entry;
		if ((line->at[at + 1] == 'x' || address.at - rest.at == 16) &&
		    scan_entry(&name, &entry)) {
			*line = rest;
			return true;
		}
	}
	return false;
}

static struct clrtrace_error *read_line(struct code_list *list, struct pool *strings,
					struct cursor line)
{
	uint64_t offset = cursor_offset(&line);
	if (list->kind == CODE_PERF_MAP && !is_plain_ascii(line) && find_glued_entry(&line))
		code_list_lose(list, LOSS_BAD_LINE, offset,
			       "the runtime garbled a name outside ASCII; a jitdump has it whole");
	struct code_entry entry = {.time_ns = TIME_UNKNOWN};
	if (!scan_entry(&line, &entry) || !utf8_valid(cursor_chars(&line), cursor_left(&line))) {
		code_list_lose(list, LOSS_BAD_LINE, offset, "the line is not ADDRESS SIZE NAME");
		return NULL;
	}
	if (list->kind == CODE_IMAGE_MAP && entry.start >= FIRST_R2RMAP_TOKEN)
		return NULL;
	// .NET Core 1 also lists each native image as a whole.
	if (memmem(line.at, cursor_left(&line), ".ni.{", strlen(".ni.{")))
		return NULL;
	TRY_ALLOC(entry.name = pool_add_bytes(strings, cursor_chars(&line), cursor_left(&line)));
	return vec_push(&list->entries, entry);
}

// Only dynamic methods come and go at one address, and the runtime's stubs among them stay.
static bool is_transient(const char *name, size_t size)
{
	return memmem(name, size, "dynamicClass::", strlen("dynamicClass::")) &&
	       !memmem(name, size, "::IL_STUB_", strlen("::IL_STUB_"));
}

// One of them has lost its address, which may be that of any other.
static void drop_transient(struct code_list *list)
{
	size_t kept = 0;
	vec_each(entry, &list->entries) {
		if (!is_transient(entry->name, strlen(entry->name)))
			list->entries.items[kept++] = *entry;
	}
	list->entries.count = kept;
}

struct clrtrace_error *map_file_read(struct stream *stream, struct pool *strings,
				     struct code_list *list)
{
	*list = (struct code_list){
		.kind = is_image_map(stream->name) ? CODE_IMAGE_MAP : CODE_PERF_MAP,
		.name = pool_add(strings, stream->name),
		.own_pid = number_in_name(stream->name, "perf-", NULL),
		.pid = PID_UNKNOWN,
		.created_ns = TIME_UNKNOWN,
	};
	TRY_ALLOC(list->name);
	bool transient_lost = false;
	for (struct cursor line; stream_line(stream, &line);) {
		transient_lost |= !utf8_valid(cursor_chars(&line), cursor_left(&line)) &&
				  is_transient(cursor_chars(&line), cursor_left(&line));
		struct cursor bare = bare_line(line);
		if (!cursor_left(&bare))
			continue;
		// The start of a name would pass for another name. A garbled line has no end
		// anyway.
		if (line_is_cut(stream, line) && !ends_with_tier(bare))
			code_list_lose(list, is_plain_ascii(line) ? LOSS_TRUNCATED : LOSS_BAD_LINE,
				       cursor_offset(&line), "the map ends inside a line");
		else
			TRY(read_line(list, strings, bare));
		TRY(interrupt_check());
	}
	uint64_t size = stream_offset(stream);
	if (list->kind == CODE_PERF_MAP && !list->loss.count && size && size % MAP_BLOCK_BYTES == 0)
		code_list_lose(
			list, LOSS_TRUNCATED, size,
			"the map ends at a multiple of 4,096 bytes, as a killed process's does");
	if (transient_lost)
		drop_transient(list);
	return NULL;
}

bool perfinfo_recognizes(struct cursor head)
{
	return cursor_accept_text(&head, "ImageLoad;") || cursor_accept_text(&head, "NILoad;");
}

// "ImageLoad;PATH;{GUID};BASE;", where early runtimes leave the base out.
struct clrtrace_error *perfinfo_read_line(struct cursor line, struct pool *strings,
					  struct image_load *load)
{
	enum {
		GUID_CHARS = 38
	};
	load->fragile = cursor_accept_text(&line, "NILoad;");
	if (!load->fragile && !cursor_accept_text(&line, "ImageLoad;"))
		return NULL;
	const uint8_t *end = memmem(line.at, cursor_left(&line), ";{", 2);
	if (!end)
		return NULL;
	struct cursor path = cursor_take(&line, (size_t)(end - line.at));
	cursor_accept_text(&line, ";");
	struct cursor guid = cursor_take(&line, GUID_CHARS);
	if (cursor_failed(&line))
		return NULL;
	if (!cursor_accept_text(&line, ";") || !scan_hex(&line, &load->base))
		load->base = 0;
	TRY_ALLOC(load->guid = pool_add_bytes(strings, cursor_chars(&guid), GUID_CHARS));
	TRY_ALLOC(load->path = pool_add_bytes(strings, cursor_chars(&path), cursor_left(&path)));
	return NULL;
}
