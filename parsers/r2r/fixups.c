#include "parsers/r2r/fixups.h"

#include "parsers/r2r/encodings.h"
#include "parsers/r2r/image_code.h"

enum {
	IMPORT_SECTION_BYTES = 20,
	IMPORT_SECTIONS_MAX = 64,
	IMPORTS_ARE_EAGER = 0x1,
	LIST_BYTES_MAX = 4096,
	EAGER_FIXUPS_MAX = 4096,
};

enum fixup_kind {
	FIXUP_CHECK_TYPE_LAYOUT = 0x2a,
	FIXUP_CHECK_FIELD_OFFSET = 0x2b,
	FIXUP_CHECK_INSTRUCTION_SETS = 0x30,
	FIXUP_CHECK_VIRTUAL_OVERRIDE = 0x33,
	FIXUP_CHECK_IL_BODY = 0x35,
	FIXUP_RESUMPTION_STUB = 0x38,
	FIXUP_HAS_MODULE = 0x80,
};

struct import_section {
	uint32_t rva, cell_size, count, signatures;
	bool eager;
};

// One that is not there has no cells.
static struct clrtrace_error *read_section(const struct image *image, uint32_t index,
					   struct import_section *section)
{
	uint8_t buffer[IMPORT_SECTION_BYTES];
	struct cursor c;
	struct pe_range table = image->header.sections[R2R_IMPORT_SECTIONS];
	*section = (struct import_section){0};
	if (index >= table.size / IMPORT_SECTION_BYTES)
		return NULL;
	TRY(pe_peek(image->pe, table.rva + index * IMPORT_SECTION_BYTES, buffer, sizeof(buffer),
		    &c));
	struct pe_range cells = cursor_pe_range(&c);
	section->eager = cursor_u16(&c) & IMPORTS_ARE_EAGER;
	cursor_skip(&c, 1); // its type
	section->rva = cells.rva;
	section->cell_size = cursor_u8(&c);
	section->signatures = cursor_u32(&c);
	if (!cursor_failed(&c) && section->cell_size)
		section->count = cells.size / section->cell_size;
	return NULL;
}

static struct clrtrace_error *read_fixup(const struct image *image, uint32_t section_index,
					 uint32_t slot, struct fixup *fixup)
{
	struct import_section section;
	struct cursor *c = &fixup->data;
	fixup->kind = 0;
	TRY(read_section(image, section_index, &section));
	if (slot >= section.count)
		return NULL;
	TRY(pe_peek(image->pe, section.signatures + 4 * slot, fixup->buffer, 4, c));
	TRY(pe_peek(image->pe, cursor_u32(c), fixup->buffer, sizeof(fixup->buffer), c));
	uint8_t kind = cursor_u8(c);
	fixup->has_module = kind & FIXUP_HAS_MODULE;
	fixup->module = fixup->has_module ? cursor_compressed(c) : 0;
	fixup->kind = kind & ~(unsigned)FIXUP_HAS_MODULE;
	return NULL;
}

struct clrtrace_error *image_read_cell(const struct image *image, uint64_t rva, struct fixup *fixup)
{
	*fixup = (struct fixup){0};
	for (uint32_t index = 0; index < IMPORT_SECTIONS_MAX; index++) {
		struct import_section section;
		TRY(read_section(image, index, &section));
		uint64_t offset = rva - section.rva;
		if (section.count && section.signatures && offset % section.cell_size == 0 &&
		    offset / section.cell_size < section.count)
			return read_fixup(image, index, (uint32_t)(offset / section.cell_size),
					  fixup);
	}
	return NULL;
}

// A list has import sections, each with its slots. Both come as steps, and end with a step of 0.
struct fixup_list {
	struct bit_reader bits;
	uint32_t section, slot;
	bool started;
};

static bool list_next(struct fixup_list *list)
{
	uint32_t step = list->started ? take_nibbles(&list->bits) : 0;
	list->slot += step;
	if (!step) {
		step = take_nibbles(&list->bits);
		if (!step && list->started)
			return false;
		list->section += step;
		list->slot = take_nibbles(&list->bits);
	}
	list->started = true;
	return !cursor_failed(&list->bits.bytes);
}

struct clrtrace_error *image_find_resumption_stub(const struct image *image, struct cursor list,
						  uint64_t *budget, uint32_t *rva)
{
	*rva = 0;
	for (struct fixup_list walk = {.bits.bytes = list}; !*rva && *budget && list_next(&walk);
	     --*budget) {
		struct fixup fixup;
		TRY(read_fixup(image, walk.section, walk.slot, &fixup));
		if (fixup.kind == FIXUP_RESUMPTION_STUB)
			*rva = image_code_rva(image, cursor_u32(&fixup.data));
	}
	return NULL;
}

static void take_instruction_sets(struct cursor *c, struct fixup_checks *checks)
{
	for (uint32_t count = cursor_compressed(c); count; count--) {
		uint32_t value = cursor_compressed(c), set = value >> 1;
		if (cursor_failed(c))
			return;
		if (set < INSTRUCTION_SETS_MAX)
			(value & 1 ? &checks->present : &checks->absent)->has[set] = true;
	}
}

static struct clrtrace_error *add_check(const struct image *image, uint32_t section, uint32_t slot,
					struct fixup_checks *checks)
{
	struct fixup fixup;
	TRY(read_fixup(image, section, slot, &fixup));
	checks->type_layout |= fixup.kind == FIXUP_CHECK_TYPE_LAYOUT;
	checks->field_offset |= fixup.kind == FIXUP_CHECK_FIELD_OFFSET;
	checks->virtual_override |= fixup.kind == FIXUP_CHECK_VIRTUAL_OVERRIDE;
	checks->inlined_il |= fixup.kind == FIXUP_CHECK_IL_BODY;
	if (fixup.kind == FIXUP_CHECK_INSTRUCTION_SETS)
		take_instruction_sets(&fixup.data, checks);
	return NULL;
}

struct clrtrace_error *image_read_checks(const struct image *image, uint32_t list,
					 struct fixup_checks *checks)
{
	uint8_t buffer[LIST_BYTES_MAX];
	struct fixup_list walk = {0};
	*checks = (struct fixup_checks){0};
	if (!list)
		return NULL;
	TRY(pe_peek(image->pe, list, buffer, sizeof(buffer), &walk.bits.bytes));
	while (list_next(&walk))
		TRY(add_check(image, walk.section, walk.slot, checks));
	return NULL;
}

struct clrtrace_error *image_read_eager_checks(const struct image *image,
					       struct fixup_checks *checks)
{
	*checks = (struct fixup_checks){0};
	for (uint32_t index = 0; index < IMPORT_SECTIONS_MAX; index++) {
		struct import_section section;
		TRY(read_section(image, index, &section));
		for (uint32_t slot = 0;
		     section.eager && slot < MIN(section.count, EAGER_FIXUPS_MAX); slot++)
			TRY(add_check(image, index, slot, checks));
	}
	return NULL;
}

enum {
	SET_SSE42 = 6,
	SET_AVX = 7,
	SET_AVX2 = 8,
	SET_FMA = 12,
	SET_POPCNT = 15,
	SET_ADV_SIMD = 17,
	SET_X86_BASE = 22,
	SET_AVX_VNNI = 25,
	SET_AVX512 = 29,
	SET_VECTOR_128 = 39,
	SET_VECTOR_512 = 41,
};

// The numbers are those of "readytoruninstructionset.h" in dotnet/runtime.
const char *instruction_set_name(unsigned set)
{
	static const char *const names[] = {
		[1] = "SSE",	       [2] = "SSE2",	      [3] = "SSE3",	[4] = "SSSE3",
		[5] = "SSE4.1",	       [6] = "SSE4.2",	      [7] = "AVX",	[8] = "AVX2",
		[9] = "AES",	       [10] = "BMI1",	      [11] = "BMI2",	[12] = "FMA",
		[13] = "LZCNT",	       [14] = "PCLMULQDQ",    [15] = "POPCNT",	[16] = "ArmBase",
		[17] = "AdvSIMD",      [18] = "CRC32",	      [19] = "SHA1",	[20] = "SHA256",
		[21] = "LSE",	       [22] = "X86Base",      [23] = "DotProd", [24] = "RDM",
		[25] = "AVX-VNNI",     [26] = "RCPC",	      [27] = "MOVBE",	[28] = "SERIALIZE",
		[29] = "AVX-512",      [30] = "AVX-512",      [31] = "AVX-512", [32] = "AVX-512",
		[33] = "AVX-512",      [34] = "AVX-512",      [35] = "AVX-512", [36] = "AVX-512",
		[37] = "AVX-512 VBMI", [38] = "AVX-512 VBMI", [42] = "RCPC2",	[43] = "SVE",
		[44] = "AVX10.1",      [46] = "AVX10.1",      [47] = "AVX-512", [48] = "APX",
		[49] = "VPCLMULQDQ",   [50] = "VPCLMULQDQ",   [51] = "AVX10.2", [52] = "AVX10.2",
	};
	return set < COUNT_OF(names) ? names[set] : NULL;
}

unsigned instruction_set_vector_bits(unsigned set)
{
	return set >= SET_VECTOR_128 && set <= SET_VECTOR_512 ? 128U << (set - SET_VECTOR_128) : 0;
}

// Each set brings with it those that build on it, which all but a few of the later ones do.
void instruction_sets_keep_bases(struct instruction_sets *sets)
{
	bool *has = sets->has;
	has[SET_AVX_VNNI] &= !has[SET_AVX] && !has[SET_AVX2];
	has[SET_AVX2] &= !has[SET_AVX];
	has[SET_FMA] &= !has[SET_AVX];
	has[SET_AVX512] &= !has[SET_AVX] && !has[SET_AVX2];
	for (unsigned set = SET_AVX512 + 1; set < INSTRUCTION_SETS_MAX; set++)
		has[set] &= !has[SET_AVX] && !has[SET_AVX2] && !has[SET_AVX512];
}

bool instruction_set_is_universal(unsigned set)
{
	return set <= SET_SSE42 || (set >= SET_POPCNT && set <= SET_ADV_SIMD) ||
	       set == SET_X86_BASE;
}
