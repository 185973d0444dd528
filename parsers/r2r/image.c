
#include "parsers/r2r/call_sites.h"
#include "parsers/r2r/image_code.h"

enum {
	CLI_HEADER_SIZE = 72,
	CLI_METADATA_OFFSET = 8,
	CLI_NATIVE_HEADER_OFFSET = 64,
	SECTION_ENTRY_SIZE = 12,
	SECTIONS_MAX = 128,
	TEXT_BYTES_MAX = 1024,
	FLAG_COMPONENT = 0x20,
};

static const struct {
	const char *name;
	uint16_t machine;
} cpus[] = {
	[CPU_X64] = {"x64", 0x8664},
	[CPU_X86] = {"x86", 0x014c},
	[CPU_ARM64] = {"arm64", 0xaa64},
	[CPU_ARM] = {"arm", 0x01c4},
};

const char *image_cpu_name(enum image_cpu cpu)
{
	return cpus[cpu].name;
}

// The machine field is XORed with a value for the system, so that Windows refuses foreign images.
static void decode_machine(struct image *image)
{
	static const struct {
		const char *name;
		uint16_t mask;
	} systems[] = {{"windows", 0},	    {"linux", 0x7b79},	{"osx", 0x4644},
		       {"freebsd", 0xadc4}, {"netbsd", 0x1993}, {"sunos", 0x1992}};
	for (size_t system = 0; system < COUNT_OF(systems); system++) {
		for (size_t cpu = CPU_X64; cpu < COUNT_OF(cpus); cpu++) {
			if ((image->pe->machine ^ systems[system].mask) == cpus[cpu].machine) {
				image->cpu = (enum image_cpu)cpu;
				image->os = systems[system].name;
			}
		}
	}
}

struct clrtrace_error *r2r_header_read(const struct pe *pe, uint32_t rva, struct r2r_header *header)
{
	uint8_t buffer[8 + SECTIONS_MAX * SECTION_ENTRY_SIZE];
	struct cursor c;
	TRY(pe_peek(pe, rva, buffer, sizeof(buffer), &c));
	*header = (struct r2r_header){.flags = cursor_u32(&c)};
	uint32_t count = cursor_u32(&c);
	if (!cursor_holds(&c, count, SECTION_ENTRY_SIZE))
		return pe_damaged(pe, &c, "the ReadyToRun header");
	while (count--) {
		uint32_t type = cursor_u32(&c);
		struct pe_range range = cursor_pe_range(&c);
		if (type < R2R_COMPILER)
			return pe_damaged(pe, &c, "the ReadyToRun header");
		if (type < R2R_SECTIONS_END)
			header->sections[type] = range;
	}
	return NULL;
}

static struct clrtrace_error *read_text(const struct image *image, enum r2r_section type,
					char **text)
{
	char buffer[TEXT_BYTES_MAX];
	struct pe_range range = image->header.sections[type];
	struct cursor c;
	TRY(pe_peek(image->pe, range.rva, buffer, MIN(range.size, sizeof(buffer)), &c));
	if (cursor_left(&c)) {
		*text = strndup(buffer, cursor_left(&c));
		TRY_ALLOC(*text);
	}
	return NULL;
}

static struct clrtrace_error *read_native_header(struct image *image, uint32_t rva)
{
	uint8_t buffer[8];
	struct cursor c;
	TRY(pe_peek(image->pe, rva, buffer, sizeof(buffer), &c));
	if (cursor_accept(&c, "NGE", 4)) {
		image->kind = IMAGE_NGEN;
		return NULL;
	}
	if (!cursor_accept(&c, "RTR", 4))
		return pe_damaged(image->pe, &c, "the ReadyToRun header");
	image->major = cursor_u16(&c);
	image->minor = cursor_u16(&c);
	decode_machine(image);
	TRY(r2r_header_read(image->pe, rva + sizeof(buffer), &image->header));
	TRY(read_text(image, R2R_COMPILER, &image->compiler));
	TRY(read_text(image, R2R_OWNER, &image->owner));
	if (image->header.sections[R2R_COMPONENTS].size)
		image->kind = IMAGE_COMPOSITE;
	else if (image->header.flags & FLAG_COMPONENT && image->owner)
		image->kind = IMAGE_COMPONENT;
	else
		image->kind = IMAGE_PLAIN;
	return NULL;
}

static struct clrtrace_error *read_headers(struct image *image)
{
	uint32_t native_header;
	struct pe_range cli = {image->pe->directories[PE_CLI].rva, CLI_HEADER_SIZE};
	if (cli.rva) {
		SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
		TRY(pe_load(image->pe, cli, "the CLI header", &bytes));
		struct cursor c = cursor_from(&bytes.cursor, CLI_METADATA_OFFSET);
		image->metadata_range = cursor_pe_range(&c);
		c = cursor_from(&bytes.cursor, CLI_NATIVE_HEADER_OFFSET);
		native_header = cursor_u32(&c);
		image->kind = IMAGE_IL;
	} else {
		TRY(pe_find_export(image->pe, "RTR_HEADER", &native_header));
	}
	return native_header ? read_native_header(image, native_header) : NULL;
}

// A file that was cut short is refused at once, and not by whichever read comes to the cut.
static struct clrtrace_error *check_whole(const struct pe *pe)
{
	for (size_t i = 0; i < pe->sections.count; i++) {
		const struct pe_section *section = &pe->sections.items[i];
		uint64_t end = (uint64_t)section->file_offset +
			       MIN(section->file_size, section->memory.size);
		if (section->file_size && end > pe->file->size)
			return error_at(CLRTRACE_ERROR_INPUT, pe->file->name, pe->file->size,
					"the file is cut short: a section ends at %" PRIu64, end);
	}
	return NULL;
}

struct clrtrace_error *image_open(const struct file *file, struct image **image)
{
	AUTO(image_close) struct image *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	TRY(file_slice(file, 0, file->size, file->name, &opened->file));
	TRY(pe_open(opened->file, &opened->pe));
	TRY(check_whole(opened->pe));
	TRY(read_headers(opened));
	*image = TAKE(opened);
	return NULL;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	call_sites_free(image->sites);
	image_code_free(image->code);
	loaded_bytes_deinit(&image->metadata.bytes);
	loaded_bytes_deinit(&image->manifest.bytes);
	free(image->compiler);
	free(image->owner);
	pe_close(image->pe);
	file_close(image->file);
	free(image);
}

static struct clrtrace_error *load_metadata(const struct pe *pe, struct pe_range range,
					    struct lazy_metadata *lazy,
					    const struct metadata **metadata)
{
	if (!lazy->loaded) {
		TRY(pe_load(pe, range, "the metadata", &lazy->bytes));
		TRY(metadata_init(&lazy->view, lazy->bytes.cursor, pe->file->name));
		lazy->loaded = true;
	}
	*metadata = &lazy->view;
	return NULL;
}

struct clrtrace_error *image_metadata(struct image *image, const struct metadata **metadata)
{
	return load_metadata(image->pe, image->metadata_range, &image->metadata, metadata);
}

struct clrtrace_error *image_manifest(struct image *image, const struct metadata **manifest)
{
	return load_metadata(image->pe, image->header.sections[R2R_MANIFEST], &image->manifest,
			     manifest);
}

struct clrtrace_error *image_manifest_mvid(const struct image *image, uint32_t row,
					   struct guid *mvid)
{
	struct pe_range table = image->header.sections[R2R_MANIFEST_MVIDS];
	struct cursor c;
	*mvid = (struct guid){{0}};
	if (!row || row > table.size / sizeof(*mvid))
		return NULL;
	return pe_peek(image->pe, table.rva + (row - 1) * (uint32_t)sizeof(*mvid), mvid,
		       sizeof(*mvid), &c);
}

struct clrtrace_error *image_load_section(const struct image *image, enum r2r_section type,
					  struct loaded_bytes *bytes)
{
	return pe_load(image->pe, image->header.sections[type], "a ReadyToRun section", bytes);
}
