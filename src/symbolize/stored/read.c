// Reads the stored symbols. They are used whole or not at all: one body that is left out could make
// its namesake look like the only one.
#include "base/json_parse.h"
#include "parsers/elf/elf.h"
#include "symbolize/search/finder.h"
#include "symbolize/stored/symbols.h"

#include <errno.h>

enum {
	LIMIT_STORED_SYMBOLS_BYTES = 256 * 1024 * 1024,
};

// A member that is absent or null is zero. One of the wrong type or range sets `bad`.
struct symbols_reader {
	struct stored_symbols *symbols;
	const char *bad; // the first such key
	bool no_memory;
};

static void require(struct symbols_reader *reader, bool holds, const char *key)
{
	if (!holds && !reader->bad)
		reader->bad = key;
}

static const json_t *member(struct symbols_reader *reader, const json_t *object, const char *key,
			    json_type type)
{
	const json_t *value = json_object_get(object, key);
	require(reader, json_is_object(object), key);
	if (!value || json_is_null(value))
		return NULL;
	require(reader, json_typeof(value) == type, key);
	return json_typeof(value) == type ? value : NULL;
}

static uint32_t to_u32(struct symbols_reader *reader, const json_t *value, const char *key)
{
	json_int_t number = json_integer_value(value);
	require(reader, (!value || json_is_integer(value)) && number >= 0 && number <= UINT32_MAX,
		key);
	return (uint32_t)number;
}

static uint32_t read_u32(struct symbols_reader *reader, const json_t *object, const char *key)
{
	return to_u32(reader, member(reader, object, key, JSON_INTEGER), key);
}

static bool read_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static int64_t read_time(struct symbols_reader *reader, const json_t *object, const char *key,
			 int64_t absent)
{
	const json_t *value = member(reader, object, key, JSON_INTEGER);
	return value ? json_integer_value(value) : absent;
}

static uint64_t read_hex(struct symbols_reader *reader, const json_t *object, const char *key)
{
	const char *text = json_string_value(member(reader, object, key, JSON_STRING));
	if (!text)
		return 0;
	char *end;
	errno = 0;
	uint64_t value = strtoull(text, &end, 16);
	require(reader, starts_with(text, "0x") && !*end && !errno, key);
	return value;
}

static const char *read_text(struct symbols_reader *reader, const json_t *object, const char *key)
{
	const char *text = json_string_value(member(reader, object, key, JSON_STRING));
	const char *kept = text ? arena_string(&reader->symbols->arena, text) : NULL;
	reader->no_memory |= text && !kept;
	return kept;
}

static const char *need_text(struct symbols_reader *reader, const json_t *object, const char *key)
{
	const char *text = read_text(reader, object, key);
	require(reader, text, key);
	return text;
}

typedef struct clrtrace_error *item_reader(struct symbols_reader *reader, const json_t *item,
					   void *owner);

static struct clrtrace_error *read_list(struct symbols_reader *reader, const json_t *object,
					const char *key, item_reader *read_item, void *owner)
{
	const json_t *list = member(reader, object, key, JSON_ARRAY);
	for (size_t i = 0; i < json_array_size(list) && !reader->bad; i++)
		TRY(read_item(reader, json_array_get(list, i), owner));
	return reader->no_memory ? error_no_memory() : NULL;
}

static struct pe_range read_range(struct symbols_reader *reader, const json_t *object,
				  const char *rva, const char *size, uint32_t limit)
{
	struct pe_range range = {read_u32(reader, object, rva), read_u32(reader, object, size)};
	require(reader, (uint64_t)range.rva + range.size <= limit, size);
	return range;
}

static struct clrtrace_error *read_code(struct symbols_reader *reader, const json_t *item,
					struct stored_body *body)
{
	const char *hex = json_string_value(member(reader, item, "code", JSON_STRING));
	if (!hex)
		return NULL;
	uint64_t size = (uint64_t)body->hot.size + body->cold.size;
	require(reader, strlen(hex) == 2 * size && !hex[strspn(hex, "0123456789abcdef")], "code");
	if (reader->bad)
		return NULL;
	uint8_t *code = arena_array(&reader->symbols->arena, size, 1);
	TRY_ALLOC(code);
	for (size_t i = 0; i < size; i++)
		code[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
	body->code = code;
	return NULL;
}

static struct clrtrace_error *read_il_map(struct symbols_reader *reader, const json_t *item,
					  struct stored_body *body)
{
	const json_t *numbers = member(reader, item, "il_map", JSON_ARRAY);
	body->il_map_count = json_array_size(numbers) / 2;
	if (!body->il_map_count)
		return NULL;
	struct il_mapping *map =
		arena_array(&reader->symbols->arena, body->il_map_count, sizeof(*map));
	TRY_ALLOC(body->il_map = map);
	for (size_t i = 0; i < body->il_map_count; i++) {
		const json_t *il = json_array_get(numbers, 2 * i + 1);
		json_int_t offset = json_integer_value(il);
		map[i] = (struct il_mapping){
			to_u32(reader, json_array_get(numbers, 2 * i), "il_map"), (int32_t)offset};
		require(reader,
			json_is_integer(il) && offset >= IL_EPILOG && offset <= INT32_MAX &&
				(!i || map[i - 1].native_offset <= map[i].native_offset),
			"il_map");
	}
	return NULL;
}

static struct clrtrace_error *read_body(struct symbols_reader *reader, const json_t *item,
					void *owner)
{
	struct stored_image *image = owner;
	struct stored_body body = {
		.hot = read_range(reader, item, "rva", "size", image->size),
		.cold = read_range(reader, item, "cold_rva", "cold_size", image->size),
		.shared = read_flag(item, "shared"),
		.generic = read_flag(item, "generic"),
		.async_variant = read_flag(item, "async_variant"),
		.resumes = read_flag(item, "resumes"),
		.runtime_async = read_flag(item, "runtime_async"),
		.name = {read_text(reader, item, "namespace"), read_text(reader, item, "method"),
			 read_text(reader, item, "signature")},
		.type_arguments = read_text(reader, item, "type_arguments"),
		.assembly = read_text(reader, item, "assembly"),
		.token = read_u32(reader, item, "token"),
	};
	require(reader, body.hot.size, "size");
	TRY(read_code(reader, item, &body));
	TRY(read_il_map(reader, item, &body));
	uint32_t index = (uint32_t)image->bodies.count;
	TRY(idmap_put(&image->by_rva, body.hot.rva, index));
	TRY(vec_push(&image->bodies, body));
	const struct pe_range parts[] = {body.hot, body.cold};
	for (size_t i = 0; i < COUNT_OF(parts) && parts[i].size; i++)
		TRY(vec_push(&image->code.functions,
			     (struct image_function){.begin = parts[i].rva,
						     .end = parts[i].rva + parts[i].size,
						     .body = index}));
	// With a signature, as a generic method has, a body is known by its name and not by a row.
	return vec_push(&image->code.bodies, (struct image_body){.hot = body.hot,
								 .cold = body.cold,
								 .entry.signature = 1,
								 .shared = body.shared});
}

static struct clrtrace_error *read_stub(struct symbols_reader *reader, const json_t *item,
					void *owner)
{
	return vec_push(&((struct stored_image *)owner)->stubs, to_u32(reader, item, "stubs"));
}

static int compare_functions(const void *first, const void *second)
{
	const struct image_function *a = first, *b = second;
	ORDER_BY(a->begin, b->begin);
	return COMPARE(a->body, b->body);
}

static int compare_rvas(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static struct clrtrace_error *read_image(struct symbols_reader *reader, const json_t *item,
					 void *owner)
{
	struct stored_symbols *symbols = owner;
	struct stored_image *image = arena_new(&symbols->arena, struct stored_image);
	TRY_ALLOC(image);
	TRY(vec_push(&symbols->images, image));
	uint32_t major = read_u32(reader, item, "version");
	require(reader, major <= UINT16_MAX, "version");
	image->major = (uint16_t)major;
	image->composite = read_flag(item, "composite");
	image->size = image->pe.image_size = read_u32(reader, item, "size");
	image->code_section = read_range(reader, item, "code_rva", "code_size", image->size);
	for (enum image_cpu cpu = CPU_X64; cpu <= CPU_ARM; cpu++) {
		if (same_text(member_text(item, "cpu"), image_cpu_name(cpu)))
			image->cpu = cpu;
	}
	TRY(read_list(reader, item, "bodies", read_body, image));
	TRY(read_list(reader, item, "stubs", read_stub, image));
	vec_sort(&image->stubs, compare_rvas);
	vec_sort(&image->code.functions, compare_functions);
	const struct image_function *functions = image->code.functions.items;
	size_t count = image->code.functions.count;
	for (size_t i = 1; i < count; i++)
		require(reader, functions[i - 1].end <= functions[i].begin, "rva");
	if (count)
		image->code.extent = (struct pe_range){
			functions[0].begin, functions[count - 1].end - functions[0].begin};
	image->pe.file = symbols->file;
	image->excerpt = (struct image){.file = symbols->file,
					.pe = &image->pe,
					.kind = image->composite ? IMAGE_COMPOSITE : IMAGE_PLAIN,
					.cpu = image->cpu,
					.major = image->major,
					.code = &image->code};
	return NULL;
}

static struct clrtrace_error *read_component(struct symbols_reader *reader, const json_t *item,
					     void *owner)
{
	return vec_push(&((struct stored_placement *)owner)->components,
			(struct stored_module){need_text(reader, item, "module"),
					       read_hex(reader, item, "module_id")});
}

static struct clrtrace_error *read_placement(struct symbols_reader *reader, const json_t *item,
					     void *owner)
{
	struct stored_symbols *symbols = owner;
	uint32_t image = read_u32(reader, item, "image");
	require(reader, image < symbols->images.count, "image");
	struct stored_placement placement = {
		.pid = read_u32(reader, item, "pid"),
		.lifetime = read_u32(reader, item, "lifetime"),
		.image = image < symbols->images.count ? symbols->images.items[image] : NULL,
		.module = {read_text(reader, item, "module"), read_hex(reader, item, "module_id")},
		.path = need_text(reader, item, "path"),
		.assembly = need_text(reader, item, "assembly"),
		.missing = read_text(reader, item, "missing"),
		.adopted_id = read_hex(reader, item, "adopted_module_id"),
		.of_component = read_flag(item, "of_component"),
		.unverified = !read_flag(item, "verified"),
		.made_up = read_flag(item, "made_up"),
		.base = read_hex(reader, item, "base"),
		.score = json_number_value(json_object_get(item, "score")),
		.live = {read_time(reader, item, "from_ns", TIME_DAWN),
			 read_time(reader, item, "until_ns", TIME_NEVER)},
	};
	for (unsigned match = 1; match < COUNT_OF(stored_match_names); match++) {
		if (same_text(member_text(item, "match"), stored_match_names[match]))
			placement.match = match;
	}
	const char *placed_by = json_string_value(member(reader, item, "placed_by", JSON_STRING));
	for (enum placed_by by = PLACED_BY_MAPPING; placed_by && by <= PLACED_BY_VOTE; by++) {
		if (same_text(placed_by, placed_by_name(by)))
			placement.placed_by = by;
	}
	require(reader, placement.match, "match");
	require(reader, placed_by ? placement.placed_by : placement.module.path != NULL,
		"placed_by");
	require(reader, placement.base <= UINT64_MAX - UINT32_MAX, "base");
	require(reader, placement.live.from_ns <= placement.live.until_ns, "until_ns");
	if (symbols->placements.count) {
		const struct stored_placement *last = vec_last(&symbols->placements);
		require(reader,
			idmap_pair(last->pid, last->lifetime) <=
				idmap_pair(placement.pid, placement.lifetime),
			"pid");
	}
	TRY(vec_push(&symbols->placements, placement));
	return read_list(reader, item, "components", read_component,
			 vec_last(&symbols->placements));
}

static struct clrtrace_error *read_member(struct symbols_reader *reader, const json_t *item,
					  void *owner)
{
	return vec_push(&((struct stored_symbols *)owner)->members,
			(struct stored_member){need_text(reader, item, "program"),
					       {need_text(reader, item, "path"),
						read_hex(reader, item, "offset"),
						read_hex(reader, item, "size"), 0}});
}

static struct clrtrace_error *read_function(struct symbols_reader *reader, const json_t *item,
					    void *owner)
{
	struct symbol function = {read_hex(reader, item, "offset"), read_u32(reader, item, "size"),
				  need_text(reader, item, "name"), 0,
				  read_flag(item, "managed") ? ELF_CODE_MANAGED : ELF_CODE_NATIVE};
	return vec_push(&((struct stored_library *)owner)->functions, function);
}

static struct clrtrace_error *read_library(struct symbols_reader *reader, const json_t *item,
					   void *owner)
{
	struct stored_symbols *symbols = owner;
	struct stored_library *library = arena_new(&symbols->arena, struct stored_library);
	TRY_ALLOC(library);
	TRY(vec_push(&symbols->libraries, library));
	library->path = need_text(reader, item, "path");
	library->build = need_text(reader, item, "build");
	library->aot_program = read_text(reader, item, "aot_program");
	TRY(read_list(reader, item, "functions", read_function, library));
	if (!reader->bad)
		symbol_table_sort(&library->functions);
	return NULL;
}

// A cause that a later release has added is passed over.
static struct clrtrace_error *read_cause(struct symbols_reader *reader, const json_t *item,
					 void *owner)
{
	struct stored_cause cause = {.pid = read_u32(reader, item, "pid"),
				     .lifetime = read_u32(reader, item, "lifetime"),
				     .token = read_u32(reader, item, "token"),
				     .address = read_hex(reader, item, "address"),
				     .cause = jit_cause_from_name(need_text(reader, item, "cause")),
				     .detail = read_text(reader, item, "detail")};
	if (cause.cause == CAUSE_COUNT)
		return NULL;
	return vec_push(&((struct stored_symbols *)owner)->causes, cause);
}

static struct clrtrace_error *read_document(struct stored_symbols *symbols)
{
	const struct file *file = symbols->file;
	if (file->size > LIMIT_STORED_SYMBOLS_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is past the limit of %d bytes",
				 file->name, LIMIT_STORED_SYMBOLS_BYTES);
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	TRY(load_bytes(file, 0, file->size, &bytes));
	json_auto_t *root = NULL;
	TRY(json_parse(file->name, bytes.cursor, &root));
	if (!same_text(member_text(root, "schema"), RECORD_SYMBOLS_SCHEMA))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: its schema is not " RECORD_SYMBOLS_SCHEMA
				 "; a later clrtrace may read it",
				 file->name);
	static const struct {
		const char *key;
		item_reader *read;
	} lists[] = {{"images", read_image},
		     {"placements", read_placement},
		     {"bundle_members", read_member},
		     {"libraries", read_library},
		     {"causes", read_cause}};
	struct symbols_reader reader = {.symbols = symbols};
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		if (json_array_size(json_object_get(root, lists[i].key)) > LIMIT_STORED_FILES)
			return error_new(CLRTRACE_ERROR_LIMIT, "%s: is past the limit of %d %s",
					 file->name, LIMIT_STORED_FILES, lists[i].key);
		TRY(read_list(&reader, root, lists[i].key, lists[i].read, symbols));
		if (reader.bad)
			return error_new(CLRTRACE_ERROR_INPUT, "%s: a \"%s\" in \"%s\" is damaged",
					 file->name, reader.bad, lists[i].key);
	}
	return NULL;
}

static struct clrtrace_error *take_file(void *symbols, struct file **file)
{
	((struct stored_symbols *)symbols)->file = TAKE(*file);
	return NULL;
}

struct clrtrace_error *stored_symbols_read(struct stored_symbols *symbols,
					   const struct trace *trace)
{
	const struct symbolize_options only_its_own = {.no_images = true};
	AUTO(finder_destroy) struct finder *finder = NULL;
	TRY(finder_create(trace, &only_its_own, &finder));
	TRY(finder_search(finder, NULL, RECORD_SYMBOLS_NAME, take_file, symbols));
	struct clrtrace_error *error = symbols->file ? read_document(symbols) : NULL;
	if (error)
		stored_symbols_deinit(symbols);
	return error;
}
