// Gives methods their types and type arguments.
//
// BulkType names a nested type without the types around it, so a name without a namespace is whole
// only once something else spells it: a type load, a method of that type, or later its metadata.
#include "model/types.h"

#include "base/hash.h"
#include "base/limits.h"
#include "model/gaps.h"
#include "model/link/store.h"

// ECMA-335, II.23.1.16.
enum {
	ELEMENT_TYPE_BOOLEAN = 0x02,
	ELEMENT_TYPE_R8 = 0x0d,
	ELEMENT_TYPE_PTR = 0x0f,
	ELEMENT_TYPE_BYREF = 0x10,
	ELEMENT_TYPE_VALUETYPE = 0x11,
	ELEMENT_TYPE_ARRAY = 0x14,
	ELEMENT_TYPE_TYPEDBYREF = 0x16,
	ELEMENT_TYPE_I = 0x18,
	ELEMENT_TYPE_U = 0x19,
	ELEMENT_TYPE_SZARRAY = 0x1d,
};

enum {
	MEANINGS_SEARCHED = 64 // of one id
};

struct type_linker {
	struct facts *facts;
	struct process *process;
	size_t described_modules;
	bool reuses_ids;	  // it unloads assemblies
	struct idmap definitions; // by definition_key(): the pool id of the name without arguments
	struct text text;
};

static void type_linker_deinit(struct type_linker *linker)
{
	idmap_deinit(&linker->definitions);
	text_deinit(&linker->text);
}

static int compare_ids(const struct id_note *a, const struct id_note *b)
{
	ORDER_BY(a->pid, b->pid);
	ORDER_BY(a->kind, b->kind);
	return COMPARE(a->id, b->id);
}

static int compare_notes(const void *first, const void *second)
{
	const struct id_note *a = first, *b = second;
	ORDER_BY(compare_ids(a, b), 0);
	ORDER_BY(a->seen.from_ns, b->seen.from_ns);
	ORDER_BY(a->token, b->token);
	return compare_text(a->name, b->name);
}

// What the id stood for at that time, or NULL if that is in doubt.
static struct id_note *find_note(const struct type_linker *linker, enum id_kind kind, uint64_t id,
				 int64_t time_ns)
{
	struct id_note key = {.pid = linker->process->pid, .kind = kind, .id = id};
	const struct facts *facts = linker->facts;
	size_t first = vec_partition(&facts->ids, note, compare_ids(note, &key) < 0);
	size_t end = vec_partition(&facts->ids, note, compare_ids(note, &key) <= 0);
	size_t begun =
		vec_partition(&facts->ids, note,
			      compare_ids(note, &key) < 0 || (compare_ids(note, &key) == 0 &&
							      note->seen.from_ns <= time_ns));
	if (first == end || (begun == first && (end - first > 1 || linker->reuses_ids)))
		return NULL;
	struct id_note *found = &facts->ids.items[begun == first ? first : begun - 1];
	if (begun - first > MEANINGS_SEARCHED)
		return NULL;
	// An earlier meaning that came back later may hold at this time too.
	for (const struct id_note *earlier = &facts->ids.items[first]; earlier < found; earlier++) {
		if (earlier->seen.until_ns > found->seen.from_ns)
			return NULL;
	}
	struct span unseen = {found->seen.until_ns, time_ns};
	bool may_be_stale = linker->reuses_ids && unseen.from_ns < unseen.until_ns &&
			    events_lost_in(linker->process, TID_ANY, unseen);
	return may_be_stale ? NULL : found;
}

// Where the bracket opens that ends the name; or the name's end.
static const char *find_argument_names(const char *name)
{
	const char *end = strchr(name, 0);
	size_t depth = 0;
	for (const char *at = end; at-- > name;) {
		if (at == name || at[-1] != '\\')
			depth += (size_t)((*at == ']') - (*at == '['));
		if (!depth)
			return *at == '[' ? at : end;
	}
	return end;
}

static bool is_composed(uint8_t element)
{
	return element == ELEMENT_TYPE_PTR || element == ELEMENT_TYPE_BYREF ||
	       element == ELEMENT_TYPE_ARRAY || element == ELEMENT_TYPE_SZARRAY;
}

// Only here does the runtime leave the marks of its type syntax without an escape.
static struct clrtrace_error *split_name(struct type_linker *linker, const struct id_note *note,
					 struct runtime_type *type)
{
	struct pool *strings = &linker->facts->trace->strings;
	if (!note->name || strlen(note->name) > LIMIT_TYPE_NAME_BYTES || is_composed(note->element))
		return NULL;
	const char *arguments =
		note->count ? find_argument_names(note->name) : strchr(note->name, 0);
	if (arguments == note->name || (note->count && !*arguments))
		return NULL;
	text_cut(&linker->text, 0);
	for (const char *at = note->name; at < arguments; at++) {
		if (strchr(",[]&*+\\", *at))
			text_add_char(&linker->text, '\\');
		text_add_char(&linker->text, *at);
	}
	TRY(text_check(&linker->text));
	TRY_ALLOC(type->argument_names = pool_add(strings, arguments));
	TRY_ALLOC(type->own_name = pool_add(strings, linker->text.bytes));
	return NULL;
}

// The instantiations of a type share it.
static uint64_t definition_key(const struct runtime_type *type)
{
	const uint64_t parts[] = {type->module ? type->module->index : (uintptr_t)type, type->token,
				  pool_id(type->own_name)};
	return hash_bytes(parts, sizeof(parts));
}

static const char *next_nested_name(const char *name)
{
	const char *plus = strchr(name, '+');
	return plus ? plus + 1 : NULL;
}

// `spelled` is another event's name for the type, in which `bracket` opens the arguments.
static struct clrtrace_error *note_spelling(struct type_linker *linker,
					    const struct runtime_type *type, const char *spelled,
					    char bracket)
{
	if (!type || !type->own_name || type->name || !spelled ||
	    strlen(spelled) > LIMIT_TYPE_NAME_BYTES)
		return NULL;
	for (const char *own = spelled; own; own = next_nested_name(own)) {
		if (!starts_with(own, type->own_name))
			continue;
		const char *end = own + strlen(type->own_name);
		if (*end != (type->arguments.count ? bracket : 0))
			continue;
		const char *name = pool_add_bytes(&linker->facts->trace->strings, spelled,
						  (size_t)(end - spelled));
		TRY_ALLOC(name);
		return idmap_put(&linker->definitions, definition_key(type), pool_id(name));
	}
	return NULL;
}

// A compiler may put dots in the name of a nested type, but only after a "<".
static bool has_namespace(const char *own_name)
{
	return own_name[strcspn(own_name, ".<")] == '.';
}

static struct clrtrace_error *name_type(struct type_linker *linker, const struct id_note *note,
					struct runtime_type *type, int64_t time_ns)
{
	TRY(split_name(linker, note, type));
	if (type->own_name && has_namespace(type->own_name))
		return type_take_name(linker->facts->trace, type, type->own_name);
	const struct id_note *load = find_note(linker, ID_OF_LOADED_TYPE, note->id, time_ns);
	return note_spelling(linker, type, load ? load->name : NULL, '<');
}

static struct clrtrace_error *link_type(struct type_linker *linker, struct id_note *note,
					int64_t time_ns, unsigned depth);

// Counts the types that the list leads to in `note->parts`.
static struct clrtrace_error *link_arguments(struct type_linker *linker, struct id_note *note,
					     int64_t time_ns, unsigned depth,
					     struct type_list *list)
{
	const struct runtime_type **items =
		arena_array(&linker->facts->trace->arena, note->count, sizeof(*items));
	TRY_ALLOC(items || !note->count);
	*list = (struct type_list){items, note->count};
	note->parts = 1;
	for (size_t i = 0; i < note->count && depth < LIMIT_TYPE_PARTS; i++) {
		struct id_note *argument =
			find_note(linker, ID_OF_TYPE, note->arguments[i], time_ns);
		TRY(link_type(linker, argument, time_ns, depth + 1));
		// One that is still being linked has no type yet, which ends a cycle.
		if (argument && argument->type &&
		    note->parts + argument->parts <= LIMIT_TYPE_PARTS) {
			items[i] = argument->type;
			note->parts += argument->parts;
		}
	}
	return NULL;
}

static struct clrtrace_error *link_type(struct type_linker *linker, struct id_note *note,
					int64_t time_ns, unsigned depth)
{
	if (!note || note->linked_for == linker->process)
		return NULL;
	note->linked_for = linker->process;
	note->type = NULL;
	struct runtime_type *type = arena_new(&linker->facts->trace->arena, struct runtime_type);
	TRY_ALLOC(type);
	uint8_t element = note->element;
	type->module =
		runtime_module_at(linker->process, linker->described_modules, note->home, time_ns);
	type->token = note->token;
	type->primitive = (element >= ELEMENT_TYPE_BOOLEAN && element <= ELEMENT_TYPE_R8) ||
			  element == ELEMENT_TYPE_I || element == ELEMENT_TYPE_U;
	type->value_type = type->primitive || element == ELEMENT_TYPE_VALUETYPE ||
			   element == ELEMENT_TYPE_TYPEDBYREF;
	TRY(link_arguments(linker, note, time_ns, depth, &type->arguments));
	TRY(name_type(linker, note, type, time_ns));
	note->type = type;
	return vec_push(&linker->process->types, type);
}

static int64_t first_reported_ns(const struct method *method)
{
	const struct version *version = method->versions;
	if (version->load_ns != TIME_UNKNOWN)
		return version->load_ns;
	return version->in_rundown ? version->listed.from_ns : version->unload_ns;
}

static struct clrtrace_error *link_method(struct type_linker *linker, struct method *method)
{
	if (method->dynamic || !method->versions)
		return NULL;
	int64_t time_ns = first_reported_ns(method);
	struct id_note *details = find_note(linker, ID_OF_METHOD, method->method_id, time_ns);
	if (!details || details->count > LIMIT_TYPE_PARTS ||
	    (method->token && method->token != details->token))
		return NULL;
	struct instantiation *made = arena_new(&linker->facts->trace->arena, struct instantiation);
	TRY_ALLOC(made);
	struct id_note *owner = find_note(linker, ID_OF_TYPE, details->home, time_ns);
	TRY(link_type(linker, owner, time_ns, 0));
	made->owner = owner ? owner->type : NULL;
	TRY(link_arguments(linker, details, time_ns, 0, &made->arguments));
	method->instantiation = made;
	return note_spelling(linker, made->owner, method->name.type, '[');
}

static struct clrtrace_error *link_process(struct facts *facts, struct process *process)
{
	SCOPED(type_linker_deinit) struct type_linker linker = {.facts = facts, .process = process};
	vec_each(module, &process->modules) {
		linker.described_modules += (*module)->described;
		linker.reuses_ids |= (*module)->collectible == MAYBE_YES ||
				     (*module)->live.until_ns != TIME_NEVER;
	}
	vec_each(method, &process->methods)
		TRY(link_method(&linker, WRITABLE(*method)));
	vec_each(type, &process->types) {
		uint32_t name = (*type)->own_name && !(*type)->name
					? idmap_get(&linker.definitions, definition_key(*type))
					: ID_NONE;
		if (name != ID_NONE)
			TRY(type_take_name(facts->trace, *type,
					   facts->trace->strings.strings.items[name]));
	}
	return process_spell_type_arguments(facts->trace, process);
}

struct clrtrace_error *link_types(struct facts *facts)
{
	idmap_deinit(&facts->id_notes);
	if (!facts->ids.count)
		return NULL;
	vec_each(note, &facts->ids)
		note->pid = outer_pid(facts, note->pid);
	vec_sort(&facts->ids, compare_notes);
	vec_each(process, &facts->trace->processes)
		TRY(link_process(facts, WRITABLE(*process)));
	return NULL;
}
