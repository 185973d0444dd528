// What merging adds, from the disk of the machine that recorded. A record about an image has the
// time, the process and the base of the kernel's record of it.
#include "parsers/etl/dispatch.h"

static struct image_key read_key(struct fields *fields, struct record *record)
{
	uint64_t base = field_pointer(fields, "ImageBase", &record->payload, record->pointer_size);
	return (struct image_key){record->ticks, base, record->at.pid};
}

struct clrtrace_error *decode_image_id(struct machine *machine, struct record *record)
{
	struct fields *fields = &machine->fields;
	struct cursor *c = &record->payload;
	struct image_key key = read_key(fields, record);
	field_number(fields, "ImageSize", FIELD_UNSIGNED, cursor_pointer(c, record->pointer_size));
	cursor_skip(c, 4); // a process id that is often left 0
	struct file_identity known = {.pe_timestamp = field_u32(fields, "TimeDateStamp", c)};
	if (fields->listing)
		field_wide_string(fields, "OriginalFileName", c);
	return cursor_failed(c) ? NULL : images_identify(&machine->images, key, known);
}

static struct clrtrace_error *read_pdb(struct machine *machine, struct record *record, bool of_il)
{
	struct fields *fields = &machine->fields;
	struct cursor *c = &record->payload;
	struct image_key key = read_key(fields, record);
	cursor_skip(c, 4);
	struct file_identity known = {0};
	struct pdb_identity *pdb = of_il ? &known.il_pdb : &known.native_pdb;
	pdb->guid = field_guid(fields, "GuidSig", c);
	pdb->age = field_u32(fields, "Age", c);
	pdb->path = field_string(fields, "PdbFileName", c);
	return cursor_failed(c) ? NULL : images_identify(&machine->images, key, known);
}

struct clrtrace_error *decode_pdb_id(struct machine *machine, struct record *record)
{
	return read_pdb(machine, record, false);
}

struct clrtrace_error *decode_il_pdb_id(struct machine *machine, struct record *record)
{
	return read_pdb(machine, record, true);
}

struct clrtrace_error *decode_build(struct machine *machine, struct record *record)
{
	struct cursor *c = &record->payload;
	cursor_skip(c, 8); // when Windows was installed
	const char *build = field_wide_string(&machine->fields, "BuildLab", c);
	field_wide_string(&machine->fields, "ProductName", c);
	// As in "9200.16384.amd64fre.win8_rtm.120725-1247".
	if (strstr(build, ".amd64"))
		machine->arch = "x64";
	else if (strstr(build, ".arm64"))
		machine->arch = "arm64";
	else if (strstr(build, ".x86"))
		machine->arch = "x86";
	return NULL;
}

struct clrtrace_error *decode_volume(struct machine *machine, struct record *record)
{
	struct cursor *c = &record->payload;
	const char *volume = field_wide_string(&machine->fields, "NtPath", c);
	const char *drive_path = field_wide_string(&machine->fields, "DosPath", c);
	return cursor_failed(c) ? NULL : images_map_volume(&machine->images, volume, drive_path);
}
