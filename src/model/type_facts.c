// Takes in what events say of types and instantiations. The runtime repeats it for every method,
// so each meaning of an id is kept once.
#include "base/cursor.h"
#include "base/hash.h"
#include "model/link/store.h"

static struct clrtrace_error *keep_note(struct facts *facts, struct id_note note, struct origin at,
					const void *arguments)
{
	size_t size = note.count * sizeof(uint64_t);
	int64_t time_ns = time_clamp(at.time_ns);
	const uint64_t parts[] = {idmap_pair(at.pid, note.kind),
				  note.id,
				  note.home,
				  idmap_pair(note.token, note.element),
				  note.name ? hash_bytes(note.name, strlen(note.name)) : 0,
				  size ? hash_bytes(arguments, size) : 0};
	uint32_t index;
	TRY_ALLOC(facts->ids.count < ID_NONE);
	TRY(idmap_intern(&facts->id_notes, hash_bytes(parts, sizeof(parts)), facts->ids.count,
			 &index));
	if (index < facts->ids.count) {
		struct span *seen = &facts->ids.items[index].seen;
		*seen = (struct span){MIN(seen->from_ns, time_ns), MAX(seen->until_ns, time_ns)};
		return NULL;
	}
	note.pid = at.pid;
	note.seen = (struct span){time_ns, time_ns};
	note.name = same_text(note.name, "") ? NULL : note.name;
	TRY(trace_intern(facts->trace, &note.name));
	uint64_t *ids = arena_array(&facts->id_arguments, note.count, sizeof(*ids));
	TRY_ALLOC(ids || !size);
	struct cursor c = cursor_over(arguments, size, 0);
	for (size_t i = 0; i < note.count; i++)
		ids[i] = cursor_u64(&c);
	note.arguments = ids;
	return vec_push(&facts->ids, note);
}

static void take_note(struct facts *facts, struct id_note note, struct origin at,
		      const void *arguments)
{
	if (!facts->error)
		facts->error = keep_note(facts, note, at, arguments);
}

void facts_type(struct facts *facts, const struct type_fact *type)
{
	take_note(facts,
		  (struct id_note){.kind = ID_OF_TYPE,
				   .id = type->type_id,
				   .home = type->module_id,
				   .token = type->token,
				   .element = type->element,
				   .name = type->name,
				   .count = type->arguments.count},
		  type->at, type->arguments.ids);
}

void facts_type_loaded(struct facts *facts, struct origin at, uint64_t type_id, const char *name)
{
	// BulkType names the others in full.
	if (strchr(name, '+') || name[strcspn(name, ".<")] != '.')
		take_note(facts,
			  (struct id_note){.kind = ID_OF_LOADED_TYPE, .id = type_id, .name = name},
			  at, NULL);
}

void facts_instantiation(struct facts *facts, const struct instantiation_fact *method)
{
	take_note(facts,
		  (struct id_note){.kind = ID_OF_METHOD,
				   .id = method->method_id,
				   .home = method->type_id,
				   .token = method->token,
				   .count = method->arguments.count},
		  method->at, method->arguments.ids);
}
