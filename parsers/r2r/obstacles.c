#include "parsers/r2r/obstacles.h"

#include "parsers/metadata/il.h"
#include "parsers/metadata/signature.h"
#include "parsers/r2r/image_names.h"

enum {
	METHOD_STATIC = 0x10,
	METHOD_PINVOKE = 0x2000,
	IMPL_SYNCHRONIZED = 0x20,
	IMPL_AGGRESSIVE_OPTIMIZATION = 0x200,
	CALL_KIND = 0x0f, // 0 is managed
	ACCESS = 0x7,	  // of a method's flags, and of a type's
	METHOD_FAMILY = 4,
	METHOD_PUBLIC = 6,
	TYPE_PUBLIC = 1,
	TYPE_NESTED_PUBLIC = 2,
	TYPE_NESTED_FAMILY = 4,
	FIRST_MAJOR_BY_VISIBILITY = 9,	      // .NET 8
	FIRST_MAJOR_WITH_STABLE_VECTORS = 17, // after .NET 10
};

struct obstacle_search {
	struct image *image;
	const struct metadata *metadata;
	uint32_t row;
	enum obstacle found;
	bool intrinsic; // the compilers may replace its IL
	struct text detail, scratch;
};

static void obstacle_search_deinit(struct obstacle_search *search)
{
	text_deinit(&search->detail);
	text_deinit(&search->scratch);
}

PRINTF_LIKE(3, 4)
static void note(struct obstacle_search *search, enum obstacle obstacle, const char *format, ...)
{
	if (obstacle >= search->found)
		return;
	search->found = obstacle;
	text_cut(&search->detail, 0);
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(&search->detail, format, arguments);
	va_end(arguments);
}

static const char *cell_text(const struct obstacle_search *search, uint32_t token,
			     enum metadata_column column)
{
	return metadata_string(search->metadata, token_table(token), token_row(token), column);
}

static void read_flags(struct obstacle_search *search)
{
	const struct metadata *metadata = search->metadata;
	uint32_t flags = metadata_cell(metadata, TABLE_METHOD_DEF, search->row, METHOD_DEF_FLAGS);
	uint32_t impl =
		metadata_cell(metadata, TABLE_METHOD_DEF, search->row, METHOD_DEF_IMPL_FLAGS);
	if (impl & IMPL_AGGRESSIVE_OPTIMIZATION)
		note(search, OBSTACLE_AGGRESSIVE_OPTIMIZATION,
		     "it is marked AggressiveOptimization");
	if (flags & METHOD_PINVOKE)
		note(search, OBSTACLE_PINVOKE, "a P/Invoke that needs marshalling");
	if (flags & METHOD_STATIC && impl & IMPL_SYNCHRONIZED)
		note(search, OBSTACLE_STATIC_SYNCHRONIZED, "it is static and marked Synchronized");
}

// ---- Attributes ----

// The first of the attributes of anything in that row. They are sorted by row, and then by table.
static uint32_t first_attribute(const struct metadata *metadata, uint32_t row)
{
	uint32_t low = 1, high = metadata->tables[TABLE_CUSTOM_ATTRIBUTE].count + 1;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (token_row(metadata_cell(metadata, TABLE_CUSTOM_ATTRIBUTE, middle,
					    ATTRIBUTE_PARENT)) < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const char *attribute_name(const struct obstacle_search *search, uint32_t attribute)
{
	const struct metadata *metadata = search->metadata;
	uint32_t constructor =
		metadata_cell(metadata, TABLE_CUSTOM_ATTRIBUTE, attribute, ATTRIBUTE_CONSTRUCTOR);
	uint32_t type = token_table(constructor) == TABLE_METHOD_DEF
				? method_owner(metadata, token_row(constructor))
				: metadata_cell(metadata, TABLE_MEMBER_REF, token_row(constructor),
						MEMBER_REF_PARENT);
	bool named = token_table(type) == TABLE_TYPE_DEF || token_table(type) == TABLE_TYPE_REF;
	return named ? cell_text(search, type, TYPE_NAME) : "";
}

// The argument is a type's full name. Its last part goes to the list in `scratch`.
static void add_dependency(struct obstacle_search *search, uint32_t attribute)
{
	struct cursor c =
		metadata_blob(search->metadata, TABLE_CUSTOM_ATTRIBUTE, attribute, ATTRIBUTE_VALUE);
	cursor_skip(&c, 2);
	struct cursor name = cursor_take(&c, cursor_compressed(&c));
	if (!cursor_accept_text(&name, "System.Runtime.Intrinsics.") ||
	    search->scratch.size > NAME_BYTES_MAX)
		return;
	size_t size = cursor_left(&name);
	text_add(&search->scratch, search->scratch.size ? ", " : "");
	text_add_bytes(&search->scratch, cursor_bytes(&name, size), size);
}

static void read_attributes(struct obstacle_search *search)
{
	text_cut(&search->scratch, 0);
	for (uint32_t attribute = first_attribute(search->metadata, search->row);; attribute++) {
		uint32_t parent = metadata_cell(search->metadata, TABLE_CUSTOM_ATTRIBUTE, attribute,
						ATTRIBUTE_PARENT);
		if (token_row(parent) != search->row)
			break;
		if (token_table(parent) != TABLE_METHOD_DEF)
			continue;
		const char *name = attribute_name(search, attribute);
		if (same_text(name, "BypassReadyToRunAttribute"))
			note(search, OBSTACLE_BYPASS_ATTRIBUTE, "it is marked BypassReadyToRun");
		if (same_text(name, "UnsafeAccessorAttribute"))
			note(search, OBSTACLE_NO_IL,
			     "it is an UnsafeAccessor, whose IL the runtime writes");
		search->intrinsic |= same_text(name, "IntrinsicAttribute");
		if (same_text(name, "CompExactlyDependsOnAttribute"))
			add_dependency(search, attribute);
	}
	if (search->scratch.size)
		note(search, OBSTACLE_INSTRUCTION_SET,
		     "it is compiled only if the target settles its instruction sets (%s)",
		     text_string(&search->scratch));
}

static bool is_trimmable(const struct obstacle_search *search)
{
	static const char value[] = "\1\0\13IsTrimmable\4";
	const struct metadata *metadata = search->metadata;
	for (uint32_t attribute = first_attribute(metadata, 1);; attribute++) {
		uint32_t parent = metadata_cell(metadata, TABLE_CUSTOM_ATTRIBUTE, attribute,
						ATTRIBUTE_PARENT);
		if (token_row(parent) != 1)
			return false;
		struct cursor c =
			metadata_blob(metadata, TABLE_CUSTOM_ATTRIBUTE, attribute, ATTRIBUTE_VALUE);
		if (token_table(parent) == TABLE_ASSEMBLY &&
		    cursor_accept(&c, value, sizeof(value) - 1))
			return cursor_accept_text(&c, "True") || cursor_accept_text(&c, "true");
	}
}

// Whether other assemblies can call it by name. Crossgen2 takes `protected internal` for internal.
static bool is_visible(const struct metadata *metadata, uint32_t row)
{
	uint32_t access = metadata_cell(metadata, TABLE_METHOD_DEF, row, METHOD_DEF_FLAGS) & ACCESS;
	bool visible = access == METHOD_PUBLIC || access == METHOD_FAMILY;
	uint32_t type = method_owner(metadata, row);
	for (unsigned depth = 0; type && visible && depth <= TYPE_DEPTH_MAX; depth++) {
		access = metadata_cell(metadata, TABLE_TYPE_DEF, token_row(type), TYPE_DEF_FLAGS) &
			 ACCESS;
		visible = access == TYPE_PUBLIC || access == TYPE_NESTED_PUBLIC ||
			  access == TYPE_NESTED_FAMILY;
		type = type_enclosing(metadata, type);
	}
	return visible;
}

// Of a trimmable assembly, Crossgen2 starts from what is visible and compiles what that calls.
static void read_visibility(struct obstacle_search *search)
{
	if (search->image->major >= FIRST_MAJOR_BY_VISIBILITY &&
	    !is_visible(search->metadata, search->row) && is_trimmable(search))
		note(search, OBSTACLE_NOT_VISIBLE,
		     "it is not public, and a trimmable assembly has such a method only if "
		     "precompiled code calls it without inlining");
}

static void read_owner(struct obstacle_search *search)
{
	static const char *const spaces[] = {"System.Runtime.Intrinsics.X86.",
					     "System.Runtime.Intrinsics.Arm."};
	text_cut(&search->scratch, 0);
	spell_type(&search->scratch, search->metadata, method_owner(search->metadata, search->row));
	for (size_t i = 0; i < COUNT_OF(spaces); i++) {
		if (starts_with(text_string(&search->scratch), spaces[i]) &&
		    same_text(assembly_name(search->metadata), CORE_LIBRARY))
			note(search, OBSTACLE_HARDWARE_INTRINSIC, "it is a hardware intrinsic");
	}
}

// ---- Signatures ----

// Where the type that starts at `at` in a spelled signature ends.
static const char *spelled_type_end(const char *at)
{
	for (unsigned depth = 0; *at && (depth || !strchr(",()", *at)); at++)
		depth += (unsigned)((*at == '<') - (*at == '>'));
	return at;
}

// The type that the signature passes by value though its calling convention is not fixed, or NULL.
static const char *unstable_type(struct obstacle_search *search, struct cursor blob)
{
	static const struct {
		const char *spelled, *name;
		bool even_in_core;
	} types[] = {
		{"value class System.Numerics.Vector`1", "Vector<T>", false},
		{"value class System.Runtime.Intrinsics.Vector64`1", "Vector64<T>", false},
		{"value class System.Runtime.Intrinsics.Vector128`1", "Vector128<T>", false},
		{"value class System.Runtime.Intrinsics.Vector256`1", "Vector256<T>", false},
		{"value class System.Runtime.Intrinsics.Vector512`1", "Vector512<T>", false},
		{"value class System.Int128", "Int128", true},
		{"value class System.UInt128", "UInt128", true},
	};
	text_cut(&search->scratch, 0);
	if (search->image->major >= FIRST_MAJOR_WITH_STABLE_VECTORS ||
	    !spell_signature(&search->scratch, search->metadata, blob))
		return NULL;
	bool core = same_text(assembly_name(search->metadata), CORE_LIBRARY);
	// Only the parameters count, and not the result.
	for (const char *at = strchr(text_string(&search->scratch), '('); at && *at;) {
		const char *type = at + 1;
		at = spelled_type_end(type);
		for (size_t i = 0; i < COUNT_OF(types); i++) {
			if ((!core || types[i].even_in_core) &&
			    starts_with(type, types[i].spelled) && !strchr("&*]", at[-1]))
				return types[i].name;
		}
	}
	return NULL;
}

static void read_signature(struct obstacle_search *search)
{
	const char *type = unstable_type(search, metadata_blob(search->metadata, TABLE_METHOD_DEF,
							       search->row, METHOD_DEF_SIGNATURE));
	if (type)
		note(search, OBSTACLE_UNSTABLE_SIGNATURE,
		     "it takes %s, whose calling convention is not fixed", type);
}

// ---- IL ----

static void read_call(struct obstacle_search *search, uint32_t callee)
{
	const struct metadata *metadata = search->metadata;
	if (token_table(callee) == TABLE_METHOD_SPEC)
		callee = metadata_cell(metadata, TABLE_METHOD_SPEC, token_row(callee),
				       METHOD_SPEC_METHOD);
	bool defined = token_table(callee) == TABLE_METHOD_DEF;
	if (!defined && token_table(callee) != TABLE_MEMBER_REF)
		return;
	const char *type = unstable_type(
		search, metadata_blob(metadata, token_table(callee), token_row(callee),
				      defined ? METHOD_DEF_SIGNATURE : MEMBER_REF_SIGNATURE));
	if (type)
		note(search, OBSTACLE_UNSTABLE_CALL,
		     "it passes %s, whose calling convention is not fixed, to %s", type,
		     cell_text(search, callee, defined ? METHOD_DEF_NAME : MEMBER_REF_NAME));
}

static void read_indirect_call(struct obstacle_search *search, uint32_t signature)
{
	struct cursor c = metadata_blob(search->metadata, TABLE_STAND_ALONE_SIG,
					token_row(signature), STAND_ALONE_SIGNATURE);
	if (cursor_u8(&c) & CALL_KIND)
		note(search, OBSTACLE_UNMANAGED_CALL,
		     "it calls an unmanaged function pointer, which may need marshalling");
}

static void read_instructions(struct obstacle_search *search, struct cursor code, bool straight)
{
	struct il_instruction now, before = {0};
	for (; cursor_il_instruction(&code, &now); before = now) {
		straight &= !now.branches;
		if (now.opcode == OP_THROW && straight)
			note(search, OBSTACLE_ALWAYS_THROWS, "it always throws");
		if (now.opcode == OP_TAIL || now.opcode == OP_JMP)
			note(search, OBSTACLE_TAIL_CALL, "it makes an explicit tail call");
		if (now.opcode == OP_REFANYVAL || now.opcode == OP_REFANYTYPE)
			note(search, OBSTACLE_TYPED_REFERENCE, "it reads a TypedReference");
		if (now.opcode == OP_CALLI)
			read_indirect_call(search, now.operand);
		if ((now.opcode == OP_CALL || now.opcode == OP_LDFTN) &&
		    before.opcode == OP_CONSTRAINED)
			note(search, OBSTACLE_STATIC_VIRTUAL_CALL,
			     "it calls a static virtual method");
		if ((now.opcode == OP_CALL || now.opcode == OP_CALLVIRT ||
		     now.opcode == OP_NEWOBJ) &&
		    search->found > OBSTACLE_UNSTABLE_CALL)
			read_call(search, now.operand);
	}
}

struct clrtrace_error *image_load_il(struct image *image, uint32_t row, struct loaded_bytes *code,
				     bool *has_clauses)
{
	const struct metadata *metadata;
	TRY(image_metadata(image, &metadata));
	uint32_t rva = metadata_cell(metadata, TABLE_METHOD_DEF, row, METHOD_DEF_RVA);
	if (!rva)
		return NULL;
	uint8_t buffer[IL_HEADER_BYTES_MAX];
	struct cursor c;
	TRY(pe_peek(image->pe, rva, buffer, sizeof(buffer), &c));
	struct il_header header = cursor_il_header(&c);
	if (cursor_failed(&c))
		return pe_damaged(image->pe, &c, "a method's IL");
	if (has_clauses)
		*has_clauses = header.has_clauses;
	return pe_load(image->pe, (struct pe_range){rva + header.size, header.code_size},
		       "a method's IL", code);
}

static struct clrtrace_error *read_il(struct obstacle_search *search)
{
	if (search->intrinsic)
		return NULL;
	SCOPED(loaded_bytes_deinit) struct loaded_bytes code = {0};
	bool has_clauses = false;
	TRY(image_load_il(search->image, search->row, &code, &has_clauses));
	if (code.memory)
		read_instructions(search, code.cursor, !has_clauses);
	return NULL;
}

struct clrtrace_error *image_find_obstacle(struct image *image, uint32_t row,
					   enum obstacle *obstacle, struct text *detail)
{
	SCOPED(obstacle_search_deinit)
	struct obstacle_search search = {.image = image, .row = row, .found = OBSTACLE_NONE};
	*obstacle = OBSTACLE_NONE;
	TRY(image_metadata(image, &search.metadata));
	if (!metadata_has_row(search.metadata, TABLE_METHOD_DEF, row))
		return NULL;
	read_flags(&search);
	read_attributes(&search);
	read_owner(&search);
	read_visibility(&search);
	read_signature(&search);
	TRY(read_il(&search));
	TRY(text_check(&search.scratch));
	TRY(text_check(&search.detail));
	*obstacle = search.found;
	text_add(detail, text_string(&search.detail));
	return NULL;
}
