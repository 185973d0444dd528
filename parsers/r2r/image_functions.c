#include "parsers/r2r/image_code.h"

enum {
	// On Arm, these bits of the second word say that it holds the unwind data, not their RVA.
	ARM_PACKED = 3,
	ARM_PACKED_LENGTH = 0x7ff,
	ARM_LENGTH = 0x3ffff,
	LENGTH_BYTES_MAX = 5,
	X86_FUNCLETS_MAJOR = 14, // .NET 10
};

static bool is_packed(const struct image *image, uint32_t unwind)
{
	return image->cpu != CPU_X86 && unwind & ARM_PACKED;
}

// A word since x86 has had funclets. Before, seven bits a byte, most significant first.
static uint32_t read_x86_length(const struct image *image, struct cursor *c)
{
	if (image->major >= X86_FUNCLETS_MAJOR)
		return cursor_u32(c);
	uint32_t length = 0;
	for (unsigned i = 0; i < LENGTH_BYTES_MAX; i++) {
		uint8_t byte = cursor_u8(c);
		length = length << 7 | (byte & 0x7f);
		if (byte < 0x80)
			return length;
	}
	return 0;
}

// The unwind data of all functions, which lie together.
struct unwind_data {
	struct pe_bytes bytes;
	uint32_t rva;
};

// 0 if it cannot be read.
static uint32_t read_length(const struct image *image, const struct unwind_data *data,
			    uint32_t unwind)
{
	uint32_t unit = image->cpu == CPU_ARM64 ? 4 : 2;
	if (is_packed(image, unwind))
		return unit * (unwind >> 2 & ARM_PACKED_LENGTH);
	struct cursor c = cursor_from(&data->bytes.cursor, unwind - data->rva);
	return image->cpu == CPU_X86 ? read_x86_length(image, &c)
				     : unit * (cursor_u32(&c) & ARM_LENGTH);
}

static struct clrtrace_error *load_unwind_data(const struct image *image, struct cursor table,
					       struct unwind_data *data)
{
	uint32_t low = UINT32_MAX, high = 0;
	while (cursor_left(&table)) {
		cursor_skip(&table, 4);
		uint32_t unwind = cursor_u32(&table);
		if (!is_packed(image, unwind)) {
			low = MIN(low, unwind);
			high = MAX(high, unwind);
		}
	}
	data->rva = low;
	struct pe_range range = {low, low <= high ? high - low + 4 : 0};
	return pe_load(image->pe, range, "the unwind data", &data->bytes);
}

static struct clrtrace_error *read_table(const struct image *image, struct cursor c,
					 const struct unwind_data *data, struct image_code *code)
{
	TRY(vec_reserve(&code->functions, cursor_left(&c) / 8));
	for (uint32_t last_end = 0; cursor_left(&c);) {
		const struct cursor at = c;
		struct image_function function = {.begin = image_code_rva(image, cursor_u32(&c)),
						  .body = ID_NONE};
		if (image->cpu == CPU_X64) {
			function.end = cursor_u32(&c);
			cursor_skip(&c, 4);
		} else {
			function.end = function.begin + read_length(image, data, cursor_u32(&c));
		}
		if (cursor_failed(&c) || function.begin < last_end ||
		    function.end <= function.begin || function.end > image->pe->image_size)
			return pe_damaged(image->pe, &at, "the table of functions");
		last_end = function.end;
		TRY(vec_push(&code->functions, function));
	}
	return NULL;
}

struct clrtrace_error *image_read_functions(const struct image *image, struct image_code *code)
{
	if (image->cpu == CPU_UNKNOWN)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: code for machine type 0x%04x is not read", image->file->name,
				 image->pe->machine);
	SCOPED(pe_bytes_deinit) struct pe_bytes table = {0};
	TRY(image_load_section(image, R2R_FUNCTIONS, &table));

	// Only x64 stores where a function ends. Elsewhere its unwind data start with its length.
	struct unwind_data data = {0};
	struct clrtrace_error *error =
		image->cpu == CPU_X64 ? NULL : load_unwind_data(image, table.cursor, &data);
	if (!error)
		error = read_table(image, table.cursor, &data, code);
	pe_bytes_deinit(&data.bytes);
	if (!error && code->functions.count) {
		code->extent.rva = code->functions.items[0].begin;
		code->extent.size = vec_last(&code->functions)->end - code->extent.rva;
	}
	return error;
}
