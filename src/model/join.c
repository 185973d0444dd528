#include "model/join.h"

#include "model/writable.h"

void method_index_deinit(struct method_index *index)
{
	idmap_deinit(&index->first_by_key);
	vec_free(&index->namesakes);
}

struct clrtrace_error *method_index_add(struct method_index *index, uint64_t key,
					const struct method *method)
{
	uint32_t added = (uint32_t)index->namesakes.count;
	TRY(vec_push(&index->namesakes, (struct namesake){method, ID_NONE, added}));
	uint32_t first = idmap_get(&index->first_by_key, key);
	if (first == ID_NONE)
		return idmap_put(&index->first_by_key, key, added);
	struct namesake *all = index->namesakes.items;
	all[all[first].last].next = added;
	all[first].last = added;
	return NULL;
}

struct clrtrace_error *join_by_name(struct trace *trace, const struct process *process,
				    const struct join_query *query, const struct method *draft,
				    const struct method **method)
{
	const struct method *owner = NULL;
	bool certain = false;
	uint32_t next = query->first;
	for (uint32_t tested = 0; next != ID_NONE && tested < query->limit; tested++) {
		const struct namesake *namesake = &query->index->namesakes.items[next];
		next = namesake->next;
		enum ownership ownership = query->test(query->context, namesake->method);
		if (ownership == OWNER_IMPOSSIBLE)
			continue;
		certain = !owner && ownership == OWNER_IF_ALONE;
		if (owner)
			WRITABLE(namesake->method)->unpaired = true;
		else
			owner = namesake->method;
	}
	*method = owner;
	if (certain && next == ID_NONE)
		return NULL;
	struct method apart = *draft;
	apart.unpaired = owner || next != ID_NONE;
	if (owner) {
		WRITABLE(owner)->unpaired = true;
		// A symbol may omit the word "generic". The parts of a method must be spelled
		// alike.
		if (same_text(bare_signature(&owner->name), bare_signature(&draft->name)))
			apart.name.signature = owner->name.signature;
	}
	return process_add_method(trace, process, &apart, method);
}
