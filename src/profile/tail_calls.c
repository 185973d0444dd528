#include "profile/tail_calls.h"

#include "base/hash.h"
#include "parsers/metadata/il.h"
#include "parsers/metadata/signature.h"
#include "parsers/r2r/obstacles.h"
#include "symbolize/r2r/image_cache.h"

enum {
	// What the JIT may inline: small methods, and near the root those that a profile favours.
	INLINED_BYTES = 128,
	PROFILED_BYTES = 1024,
	PROFILED_DEPTH = 2,
	DEPTH_MAX = 20,

	IMPL_NO_INLINING = 0x8,
	IMPL_AGGRESSIVE_INLINING = 0x100,
	METHOD_VIRTUAL = 0x40,
	OP_RET = 0x2a,
};

struct il_call {
	uint64_t key; // see call_name_key()
	uint64_t any; // the same for any type, if the call may be virtual; else `key`
	uint32_t row; // of the callee if it is in the same module, else 0
	bool last;
};

struct il_method {
	const struct module *module;
	VEC(struct il_call) calls;
	size_t size; // 0 without IL
	uint32_t flags;
	uint32_t visited[2]; // the last question that came by, in search of callees and of last
			     // calls
	unsigned depth;	     // at which the former did
};

struct jumper {
	const struct method *method;
	uint64_t key, any;
	bool is_helper, by_cell;
};

struct tail_calls {
	const struct process *process;
	struct image_cache images;
	VEC(struct image *) assemblies;
	VEC(struct il_method *) methods;
	VEC(struct jumper) jumpers;
	struct idmap assembly_by_module, method_by_row;
	struct idmap known_by_name; // into the process's methods
	bool has_tokens;
	// Of the question at hand.
	uint32_t number;
	struct idmap mentioned;
	bool inlines_unknown; // a virtual call may have been inlined, with calls of its own
};

// Of a type, only its own name counts: no namespace, outer type or arguments. "" is any type.
// An explicit implementation has the interface in front of its name.
static uint64_t call_name_key(const char *type, const char *method)
{
	size_t end = strcspn(type, "["), start = end;
	while (start && type[start - 1] != '.' && type[start - 1] != '+')
		start--;
	const char *dot = strrchr(method, '.');
	method = dot && dot != method ? dot + 1 : method;
	return hash_bytes(type + start, end - start) * 31 +
	       hash_bytes(method, strcspn(method, "@"));
}

struct clrtrace_error *tail_calls_create(const struct process *process, struct finder *finder,
					 struct tail_calls **result)
{
	AUTO(tail_calls_destroy) struct tail_calls *calls = calloc(1, sizeof(*calls));
	TRY_ALLOC(calls);
	calls->process = process;
	calls->images.finder = finder;
	for (uint32_t i = 0; i < process->methods.count; i++) {
		const struct method_name *name = &process->methods.items[i]->name;
		calls->has_tokens |= process->methods.items[i]->token != 0;
		if (name->type && name->method)
			TRY(idmap_put(&calls->known_by_name,
				      call_name_key(name->type, name->method), i));
	}
	*result = TAKE(calls);
	return NULL;
}

void tail_calls_destroy(struct tail_calls *calls)
{
	if (!calls)
		return;
	vec_each(method, &calls->methods) {
		vec_free(&(*method)->calls);
		free(*method);
	}
	image_cache_deinit(&calls->images);
	vec_free(&calls->assemblies);
	vec_free(&calls->methods);
	vec_free(&calls->jumpers);
	idmap_deinit(&calls->assembly_by_module);
	idmap_deinit(&calls->method_by_row);
	idmap_deinit(&calls->known_by_name);
	idmap_deinit(&calls->mentioned);
	free(calls);
}

// The JIT calls these without a word of it in the IL.
static bool may_be_helper(const char *type)
{
	static const char *const prefixes[] = {"System.Runtime.CompilerServices.",
					       "System.SpanHelpers",
					       "System.Buffer",
					       "System.Threading.Monitor",
					       "System.Math",
					       "System.RuntimeTypeHandle"};
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (i ? same_text(type, prefixes[i]) : starts_with(type, prefixes[i]))
			return true;
	}
	return false;
}

struct clrtrace_error *tail_calls_add(struct tail_calls *calls, const struct method *jumper,
				      bool by_cell)
{
	const struct method_name *name = &jumper->name;
	if (!name->type || !name->method)
		return NULL;
	return vec_push(&calls->jumpers,
			(struct jumper){jumper, call_name_key(name->type, name->method),
					call_name_key("", name->method), may_be_helper(name->type),
					by_cell});
}

// ---- The calls in a method's IL ----

struct il_search {
	struct tail_calls *calls;
	const struct module *module;
	struct image *image;
};

// A file that only may be the one that ran will do, since all it can do is withhold a name.
static struct clrtrace_error *take_assembly(void *context, struct file **file)
{
	struct il_search *search = context;
	struct image *image;
	TRY(image_cache_open(&search->calls->images, *file, &image));
	if (!image->metadata_range.size ||
	    image_match_identity(image, &search->module->identity) == MATCH_OTHER_BUILD)
		return NULL;
	image_cache_pin(&search->calls->images, image);
	search->image = image;
	file_close(TAKE(*file));
	return NULL;
}

static struct clrtrace_error *find_assembly(struct tail_calls *calls, const struct module *module,
					    struct image **image)
{
	uint32_t index;
	TRY(idmap_intern(&calls->assembly_by_module, module->index, calls->assemblies.count,
			 &index));
	if (index == calls->assemblies.count) {
		struct il_search search = {calls, module, NULL};
		TRY(vec_push(&calls->assemblies, NULL));
		TRY(finder_search(calls->images.finder, calls->process, module->path, take_assembly,
				  &search));
		calls->assemblies.items[index] = search.image;
	}
	*image = calls->assemblies.items[index];
	return NULL;
}

static struct il_call read_call(const struct metadata *metadata, struct il_instruction instruction)
{
	uint32_t token = instruction.operand;
	if (token_table(token) == TABLE_METHOD_SPEC)
		token = metadata_cell(metadata, TABLE_METHOD_SPEC, token_row(token),
				      METHOD_SPEC_METHOD);
	uint32_t row = token_row(token);
	bool defined = token_table(token) == TABLE_METHOD_DEF;
	const char *name =
		defined ? metadata_string(metadata, TABLE_METHOD_DEF, row, METHOD_DEF_NAME)
			: metadata_string(metadata, TABLE_MEMBER_REF, row, MEMBER_REF_NAME);
	uint32_t owner = defined ? method_owner(metadata, row) : member_ref_owner(metadata, row);
	const char *type =
		owner ? metadata_string(metadata, token_table(owner), token_row(owner), TYPE_NAME)
		      : "";
	bool may_be_virtual =
		defined ? metadata_cell(metadata, TABLE_METHOD_DEF, row, METHOD_DEF_FLAGS) &
				  METHOD_VIRTUAL
			: instruction.opcode == OP_CALLVIRT;
	return (struct il_call){.key = call_name_key(type, name),
				.any = call_name_key(may_be_virtual ? "" : type, name),
				.row = defined ? row : 0};
}

// Between a last call and the return, compilers put only jumps and moves of the result.
static bool passes_result_on(uint16_t opcode)
{
	static const uint8_t opcodes[] = {
		0x00, 0x26, 0x2b, 0x38,		    // nop, pop, br.s, br
		0x0a, 0x0b, 0x0c, 0x0d, 0x13,	    // stloc
		0x06, 0x07, 0x08, 0x09, 0x11, 0xd3, // ldloc; conv.i
	};
	return opcode <= UINT8_MAX && memchr(opcodes, opcode, sizeof(opcodes));
}

static struct clrtrace_error *read_method(struct tail_calls *calls, struct il_method *method,
					  uint32_t row)
{
	struct image *image;
	const struct metadata *metadata;
	TRY(find_assembly(calls, method->module, &image));
	if (!image)
		return NULL;
	TRY(image_metadata(image, &metadata));
	SCOPED(loaded_bytes_deinit) struct loaded_bytes code = {0};
	TRY(image_load_il(image, row, &code, NULL));
	method->size = cursor_left(&code.cursor);
	method->flags = metadata_cell(metadata, TABLE_METHOD_DEF, row, METHOD_DEF_IMPL_FLAGS);
	bool after_call = false;
	for (struct il_instruction now;
	     method->size && cursor_il_instruction(&code.cursor, &now);) {
		bool ends = now.opcode == OP_RET || (now.branches && passes_result_on(now.opcode));
		if (after_call && ends)
			vec_last(&method->calls)->last = true;
		after_call &= !ends && passes_result_on(now.opcode);
		if (now.opcode == OP_CALL || now.opcode == OP_CALLVIRT || now.opcode == OP_NEWOBJ) {
			TRY(vec_push(&method->calls, read_call(metadata, now)));
			after_call = now.opcode != OP_NEWOBJ;
		}
	}
	return NULL;
}

static struct clrtrace_error *il_of_row(struct tail_calls *calls, const struct module *module,
					uint32_t row, struct il_method **method)
{
	uint32_t index;
	TRY(idmap_intern(&calls->method_by_row, idmap_pair(module->index, row),
			 calls->methods.count, &index));
	if (index < calls->methods.count) {
		*method = calls->methods.items[index];
		return NULL;
	}
	TRY(vec_reserve(&calls->methods, 1));
	TRY_ALLOC(*method = calloc(1, sizeof(**method)));
	calls->methods.items[calls->methods.count++] = *method;
	(*method)->module = module;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = read_method(calls, *method, row);
	return error && error_is_fatal(error) ? TAKE(error) : NULL;
}

// This and the next give NULL for a method that has no row.
static struct clrtrace_error *il_of_method(struct tail_calls *calls, const struct method *method,
					   struct il_method **il)
{
	*il = NULL;
	bool has_row = method->module && method->module->path && !method->dynamic &&
		       token_table(method->token) == TABLE_METHOD_DEF;
	return has_row ? il_of_row(calls, method->module, token_row(method->token), il) : NULL;
}

static struct clrtrace_error *il_of_callee(struct tail_calls *calls, const struct il_method *caller,
					   const struct il_call *call, struct il_method **il)
{
	*il = NULL;
	if (call->row)
		return il_of_row(calls, caller->module, call->row, il);
	uint32_t known = idmap_get(&calls->known_by_name, call->key);
	return known == ID_NONE ? NULL
				: il_of_method(calls, calls->process->methods.items[known], il);
}

// ---- The question ----

static bool may_be_inlined(const struct il_method *method, unsigned depth)
{
	return depth <= DEPTH_MAX && !(method->flags & IMPL_NO_INLINING) &&
	       (method->flags & IMPL_AGGRESSIVE_INLINING ||
		method->size <= (depth <= PROFILED_DEPTH ? PROFILED_BYTES : INLINED_BYTES));
}

static struct clrtrace_error *mention_callees(struct tail_calls *calls, struct il_method *method,
					      bool inlines, unsigned depth)
{
	if (method->visited[0] == calls->number && method->depth <= MIN(depth, PROFILED_DEPTH))
		return NULL;
	method->visited[0] = calls->number;
	method->depth = MIN(depth, PROFILED_DEPTH);
	vec_each(call, &method->calls) {
		TRY(idmap_put(&calls->mentioned, call->key, 0));
		TRY(idmap_put(&calls->mentioned, call->any, 0));
		calls->inlines_unknown |= inlines && call->any != call->key;
		struct il_method *callee = NULL;
		if (inlines)
			TRY(il_of_callee(calls, method, call, &callee));
		if (callee && may_be_inlined(callee, depth + 1))
			TRY(mention_callees(calls, callee, true, depth + 1));
	}
	return NULL;
}

// What it calls last may be inlined, or jump on in turn.
static struct clrtrace_error *ends_in(struct tail_calls *calls, struct il_method *method,
				      const struct jumper *seen, unsigned depth, bool *found)
{
	if (!method || depth > DEPTH_MAX || method->visited[1] == calls->number)
		return NULL;
	method->visited[1] = calls->number;
	vec_each(call, &method->calls) {
		if (!call->last || *found)
			continue;
		*found = call->key == seen->key || call->any == seen->any;
		struct il_method *callee;
		TRY(il_of_callee(calls, method, call, &callee));
		TRY(ends_in(calls, callee, seen, depth + 1, found));
	}
	return NULL;
}

static bool is_mentioned(const struct tail_calls *calls, const struct jumper *jumper)
{
	return jumper->is_helper || (calls->inlines_unknown && jumper->by_cell) ||
	       idmap_get(&calls->mentioned, jumper->key) != ID_NONE ||
	       idmap_get(&calls->mentioned, jumper->any) != ID_NONE;
}

struct clrtrace_error *tail_calls_may_lead(struct tail_calls *calls,
					   const struct tail_question *question, bool *may)
{
	const struct method_name *name = &question->seen->name;
	const struct version *caller = question->caller;
	*may = false;
	if (!name->type || !name->method)
		return NULL;
	calls->number++;
	calls->inlines_unknown = false;
	idmap_clear(&calls->mentioned);
	struct il_method *il = NULL;
	if (caller)
		TRY(il_of_method(calls, caller->method, &il));
	bool any_jumper = !il || !il->size;
	if (!any_jumper)
		TRY(mention_callees(calls, il,
				    caller->tier != TIER_0 && caller->tier != TIER_0_INSTRUMENTED,
				    0));
	const struct jumper seen = {.key = call_name_key(name->type, name->method),
				    .any = call_name_key("", name->method)};
	vec_each(jumper, &calls->jumpers) {
		if (*may || jumper->method == question->seen ||
		    !(any_jumper || is_mentioned(calls, jumper)) ||
		    (question->ruled_out && question->ruled_out(question->context, jumper->method)))
			continue;
		TRY(il_of_method(calls, jumper->method, &il));
		TRY(ends_in(calls, il, &seen, 0, may));
		// What is compiled after the last event has no token, and so no IL to clear it.
		*may |= calls->has_tokens && !jumper->method->token && !jumper->method->dynamic &&
			caller && !caller->method->token;
	}
	return interrupt_check();
}
