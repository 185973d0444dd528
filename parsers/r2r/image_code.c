#include "parsers/r2r/image_code.h"

#include "base/large_array.h"
#include "parsers/r2r/encodings.h"
#include "parsers/r2r/fixups.h"

// ---- The table of runtime functions, whose layout depends on the CPU ----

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
	struct loaded_bytes bytes;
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

// Fills `functions` and `extent`. No function has a body yet.
static struct clrtrace_error *image_read_functions(const struct image *image,
						   struct image_code *code)
{
	if (image->cpu == CPU_UNKNOWN)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: code for machine type 0x%04x is not read", image->file->name,
				 image->pe->machine);
	SCOPED(loaded_bytes_deinit) struct loaded_bytes table = {0};
	TRY(image_load_section(image, R2R_FUNCTIONS, &table));

	// Only x64 stores where a function ends. Elsewhere its unwind data start with its length.
	struct unwind_data data = {0};
	struct clrtrace_error *error =
		image->cpu == CPU_X64 ? NULL : load_unwind_data(image, table.cursor, &data);
	if (!error)
		error = read_table(image, table.cursor, &data, code);
	loaded_bytes_deinit(&data.bytes);
	if (!error && code->functions.count) {
		code->extent.rva = code->functions.items[0].begin;
		code->extent.size = vec_last(&code->functions)->end - code->extent.rva;
	}
	return error;
}

// ---- Entry points and bodies ----

enum {
	COMPONENTS_MAX = 65536,
};

DEFINE_AUTO(image_code_free, struct image_code)

// An entry point, kept by function until all are known.
struct entry_mark {
	struct image_entry entry;
	bool set, shared;
};

struct code_loader {
	const struct image *image;
	struct image_code *code;
	struct entry_mark *marks; // by function
	size_t hot_count;	  // of functions
	uint64_t table_bytes;	  // of entry points so far
	uint64_t fixup_budget;	  // methods can share a list, so its size is no bound on the work
};

static void mark_function(struct code_loader *loading, size_t function, struct image_entry entry)
{
	struct entry_mark *mark = &loading->marks[function];
	if (mark->set)
		mark->shared = true;
	else
		*mark = (struct entry_mark){.entry = entry, .set = true};
}

// The fix-ups of the entry point at `c` in `table`. They follow it, or lie some way back.
ALWAYS_INLINE struct cursor find_fixups(struct cursor table, struct cursor c)
{
	uint32_t value = cursor_native_uint(&c);
	if (!(value & 1))
		cursor_fail(&c);
	if (!(value & 2) || cursor_failed(&c))
		return c;
	uint64_t position = cursor_offset(&c) - cursor_offset(&table);
	return cursor_from(&table, position - cursor_native_uint(&c));
}

ALWAYS_INLINE uint32_t fixups_rva(struct cursor table, uint32_t table_rva,
				  struct cursor entry_point)
{
	struct cursor list = find_fixups(table, entry_point);
	if (cursor_failed(&list))
		return 0;
	return table_rva + (uint32_t)(cursor_offset(&list) - cursor_offset(&table));
}

// Reads an entry point. `c` fails if it leads to no function.
ALWAYS_INLINE void mark_entry(struct code_loader *loading, struct cursor *c,
			      struct image_entry entry)
{
	// An odd value is followed by the method's fixups.
	uint32_t value = cursor_native_uint(c);
	uint32_t function = value & 1 ? value >> 2 : value >> 1;
	if (function >= loading->code->functions.count)
		cursor_fail(c);
	if (!cursor_failed(c))
		mark_function(loading, function, entry);
}

static struct clrtrace_error *mark_methods(struct code_loader *loading,
					   const struct r2r_header *header, uint32_t component)
{
	static const char what[] = "the table of entry points";
	const struct pe *pe = loading->image->pe;
	struct pe_range range = header->sections[R2R_METHOD_ENTRY_POINTS];
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	if (!range.size)
		return NULL;
	TRY(pe_load(pe, range, what, &bytes));
	const struct cursor table = bytes.cursor;
	struct native_array array = cursor_native_array(&bytes.cursor);
	// No two components share a table.
	loading->table_bytes += range.size;
	if (cursor_failed(&bytes.cursor) || loading->table_bytes > pe->file->size ||
	    array.count != token_row(array.count))
		return pe_damaged(pe, &bytes.cursor, what);
	for (uint32_t i = 0; i < array.count; i++) {
		struct cursor c;
		if (!native_array_get(&array, i, &c))
			continue;
		mark_entry(loading, &c,
			   (struct image_entry){.row = i + 1,
						.component = component,
						.fixups = fixups_rva(table, range.rva, c)});
		if (cursor_failed(&c))
			return pe_damaged(pe, &c, what);
	}
	return NULL;
}

static struct clrtrace_error *mark_components(struct code_loader *loading)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes table = {0};
	TRY(image_load_section(loading->image, R2R_COMPONENTS, &table));
	if (cursor_left(&table.cursor) / R2R_COMPONENT_BYTES > COMPONENTS_MAX)
		return pe_damaged(loading->image->pe, &table.cursor, "the table of components");
	for (uint32_t component = 1; cursor_left(&table.cursor) >= R2R_COMPONENT_BYTES;
	     component++) {
		struct r2r_header header;
		cursor_skip(&table.cursor, 8); // its CLI header, which the compiler never embeds
		TRY(r2r_header_read(loading->image->pe, cursor_pe_range(&table.cursor).rva,
				    &header));
		TRY(mark_methods(loading, &header, component));
	}
	return NULL;
}

static struct clrtrace_error *mark_resumption_stub(struct code_loader *loading,
						   struct cursor fixups, struct image_entry entry)
{
	uint32_t rva;
	TRY(image_find_resumption_stub(loading->image, fixups, &loading->fixup_budget, &rva));
	const struct image_code *code = loading->code;
	size_t stub = vec_partition(&code->functions, function, function->begin < rva);
	entry.resumes = true;
	if (rva && stub < code->functions.count && code->functions.items[stub].begin == rva)
		mark_function(loading, stub, entry);
	return NULL;
}

// A record in an encoding that is not known is passed over, and its code stays without a body.
static struct clrtrace_error *mark_instances(struct code_loader *loading)
{
	const struct cursor *table = &loading->code->instances.cursor;
	TRY(image_load_section(loading->image, R2R_INSTANCE_ENTRY_POINTS,
			       &loading->code->instances));
	if (!cursor_left(table))
		return NULL;
	struct native_records records = native_hashtable_records(*table);
	uint64_t bytes_read = 0;
	for (struct cursor c; native_records_next(&records, &c);) {
		uint64_t start = cursor_offset(&c);
		struct instance instance = cursor_instance(&c);
		struct image_entry entry = {.row = instance.method_def,
					    .signature = (uint32_t)(start - cursor_offset(table))};
		struct cursor entry_point = c;
		entry.fixups = fixups_rva(
			*table, loading->image->header.sections[R2R_INSTANCE_ENTRY_POINTS].rva, c);
		mark_entry(loading, &c, entry);
		if (instance.async_variant && !cursor_failed(&c))
			TRY(mark_resumption_stub(loading, find_fixups(*table, entry_point), entry));
		// Records do not overlap.
		bytes_read += cursor_offset(&c) - start;
		if (bytes_read > cursor_left(table))
			cursor_fail(&records.entries);
	}
	if (cursor_failed(&records.entries))
		return pe_damaged(loading->image->pe, &records.entries,
				  "the table of generic entry points");
	return NULL;
}

// Whether the method at `rva` has exception clauses. The table is sorted, and so are the calls.
static bool has_clauses(const struct image *image, struct cursor *table, uint32_t rva)
{
	for (; cursor_left(table); cursor_skip(table, 8)) {
		struct cursor entry = *table;
		uint32_t method = image_code_rva(image, cursor_u32(&entry));
		if (method >= rva)
			return method == rva;
	}
	return false;
}

// A function without an entry point is a funclet only if the body before it can have one. That
// keeps the code of a lost entry point from passing for a part of its neighbour.
static struct clrtrace_error *gather_bodies(struct code_loader *loading)
{
	struct image_code *code = loading->code;
	SCOPED(loaded_bytes_deinit) struct loaded_bytes clauses = {0};
	TRY(image_load_section(loading->image, R2R_EXCEPTION_INFO, &clauses));
	TRY(vec_reserve(&code->bodies, loading->hot_count));
	bool open = false;
	for (uint32_t i = 0; i < loading->hot_count; i++) {
		struct image_function *function = &code->functions.items[i];
		const struct entry_mark *mark = &loading->marks[i];
		if (mark->set)
			TRY(vec_push(&code->bodies, (struct image_body){.hot.rva = function->begin,
									.function = i,
									.entry = mark->entry,
									.shared = mark->shared}));
		open = mark->set || (open && function[-1].end == function->begin &&
				     has_clauses(loading->image, &clauses.cursor,
						 vec_last(&code->bodies)->hot.rva));
		if (open) {
			struct image_body *body = vec_last(&code->bodies);
			body->hot.size = function->end - body->hot.rva;
			function->body = (uint32_t)code->bodies.count - 1;
		}
	}
	return NULL;
}

// The first cold function of the pair at `map`; without a pair, the number of functions.
static size_t peek_cold_function(const struct image_code *code, struct cursor map)
{
	return cursor_left(&map) ? cursor_u32(&map) : code->functions.count;
}

// The map holds ascending pairs: a method's first cold function, and its first hot one.
static struct clrtrace_error *attach_cold_parts(const struct code_loader *loading,
						struct cursor map)
{
	struct image_code *code = loading->code;
	struct image_function *functions = code->functions.items;
	while (cursor_left(&map)) {
		uint32_t cold = cursor_u32(&map), hot = cursor_u32(&map);
		size_t end = peek_cold_function(code, map);
		if (cursor_failed(&map) || hot >= loading->hot_count || cold >= end ||
		    end > code->functions.count)
			return pe_damaged(loading->image->pe, &map, "the hot/cold map");
		uint32_t body = functions[hot].body;
		if (body == ID_NONE)
			continue;
		uint32_t begin = functions[cold].begin;
		code->bodies.items[body].cold =
			(struct pe_range){begin, functions[end - 1].end - begin};
		for (size_t i = cold; i < end; i++)
			functions[i].body = body;
	}
	return NULL;
}

struct clrtrace_error *image_load_code(struct image *image)
{
	if (image->code)
		return NULL;
	AUTO(image_code_free) struct image_code *code = calloc(1, sizeof(*code));
	TRY_ALLOC(code);
	TRY(image_read_functions(image, code));
	SCOPED(loaded_bytes_deinit) struct loaded_bytes map = {0};
	TRY(image_load_section(image, R2R_HOT_COLD_MAP, &map));
	size_t first_cold = peek_cold_function(code, map.cursor);
	AUTO(free) struct entry_mark *marks = new_table(code->functions.count, sizeof(*marks));
	TRY_ALLOC(marks);

	struct code_loader loading = {.image = image,
				      .code = code,
				      .marks = marks,
				      .fixup_budget = image->pe->file->size / 16,
				      .hot_count = MIN(first_cold, code->functions.count)};
	TRY(mark_methods(&loading, &image->header, 0));
	TRY(mark_components(&loading));
	TRY(mark_instances(&loading));
	TRY(gather_bodies(&loading));
	TRY(attach_cold_parts(&loading, map.cursor));
	image->code = TAKE(code);
	return NULL;
}

void image_code_free(struct image_code *code)
{
	if (!code)
		return;
	vec_free(&code->functions);
	vec_free(&code->bodies);
	loaded_bytes_deinit(&code->instances);
	free(code);
}

const struct image_function *image_function_at(const struct image *image, uint64_t rva)
{
	const struct image_code *code = image->code;
	size_t ended = vec_partition(&code->functions, function, function->end <= rva);
	bool inside = ended < code->functions.count && code->functions.items[ended].begin <= rva;
	return inside ? &code->functions.items[ended] : NULL;
}

struct image_location image_locate(const struct image *image, uint64_t rva)
{
	const struct image_function *function = image_function_at(image, rva);
	if (!function && pe_range_holds(image->header.sections[R2R_THUNKS], rva))
		return (struct image_location){.part = PART_THUNK};
	if (!function || function->body == ID_NONE)
		return (struct image_location){.part = function ? PART_UNOWNED : PART_NONE};
	const struct image_body *body = &image->code->bodies.items[function->body];
	if (!pe_range_holds(body->hot, rva))
		return (struct image_location){PART_COLD, body,
					       body->hot.size + (uint32_t)rva - body->cold.rva};
	return (struct image_location){function->begin == body->hot.rva ? PART_MAIN : PART_FUNCLET,
				       body, (uint32_t)rva - body->hot.rva};
}
