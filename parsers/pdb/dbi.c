#include "parsers/pdb/streams.h"

enum {
	INFO_STREAM = 1,
	INFO_BYTES = 28,
	DBI_STREAM = 3,
	DBI_HEADER_BYTES = 64,
	MACHINE_X86 = 0x14c,

	// Places in the list of optional streams.
	OMAP_TO_ORIGINAL = 3,
	SECTION_HEADERS = 5,
	ORIGINAL_SECTION_HEADERS = 10,
};

static struct clrtrace_error *read_identity(const struct msf *msf, struct dbi *dbi)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes info = {0};
	TRY(msf_load(msf, (struct msf_range){INFO_STREAM, 0, INFO_BYTES}, &info));
	cursor_skip(&info.cursor, 8); // version, time
	dbi->age = cursor_u32(&info.cursor);
	dbi->guid = cursor_guid(&info.cursor);
	return NULL;
}

static struct msf_range optional_stream(const struct msf *msf, struct cursor list, size_t place)
{
	cursor_skip(&list, place * sizeof(uint16_t));
	uint16_t stream = cursor_u16(&list);
	return cursor_failed(&list) ? (struct msf_range){0} : msf_whole(msf, stream);
}

static struct clrtrace_error *find_optional_streams(const struct msf *msf, struct msf_range range,
						    struct dbi *dbi)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes list = {0};
	TRY(msf_load(msf, range, &list));
	dbi->to_original = optional_stream(msf, list.cursor, OMAP_TO_ORIGINAL);
	dbi->section_headers =
		optional_stream(msf, list.cursor,
				dbi->to_original.size ? ORIGINAL_SECTION_HEADERS : SECTION_HEADERS);
	return NULL;
}

// The table that follows `previous`, with its size from `sizes`.
static struct msf_range next_table(struct msf_range previous, struct cursor *sizes)
{
	return (struct msf_range){DBI_STREAM, previous.offset + previous.size, cursor_u32(sizes)};
}

struct clrtrace_error *dbi_read(const struct msf *msf, struct dbi *dbi)
{
	TRY(read_identity(msf, dbi));
	struct msf_range table = {DBI_STREAM, 0, DBI_HEADER_BYTES};
	SCOPED(loaded_bytes_deinit) struct loaded_bytes header = {0};
	TRY(msf_load(msf, table, &header));
	struct cursor *c = &header.cursor;
	cursor_skip(c, 8);
	// Tools that edit a PDB raise the age in its info stream. This one stays the image's.
	uint32_t age = cursor_u32(c);
	dbi->age = age ? age : dbi->age;
	cursor_skip(c, 4);
	dbi->public_index = msf_whole(msf, cursor_u16(c));
	cursor_skip(c, 2);
	dbi->symbols = msf_whole(msf, cursor_u16(c));
	cursor_skip(c, 2);

	table = dbi->modules = next_table(table, c);
	table = dbi->contributions = next_table(table, c);
	table = dbi->section_map = next_table(table, c);
	table = next_table(table, c); // source files
	table = next_table(table, c); // type servers
	cursor_skip(c, 4);
	table = next_table(table, c);  // the optional streams,
	table.offset += cursor_u32(c); // which come after the names for edit-and-continue
	cursor_skip(c, 2);
	dbi->x86 = cursor_u16(c) == MACHINE_X86;
	return find_optional_streams(msf, table, dbi);
}
