#include "parsers/nettrace/universal.h"

#include "base/hash.h"

void mapped_table_deinit(struct mapped_table *table)
{
	vec_free(&table->list);
	idmap_deinit(&table->by_id);
	idmap_deinit(&table->count_at_exec);
	arena_deinit(&table->paths);
}

// Writers count ids up from 0, within a process.
static uint64_t key_of(uint32_t pid, uint64_t id)
{
	return idmap_pair(pid, 0) ^ id;
}

struct clrtrace_error *mapped_add(struct mapped_table *table, uint32_t pid, uint64_t id,
				  const struct mapping_fact *mapping)
{
	const uint64_t origin[] = {id, mapping->start, (uint64_t)mapping->time_ns};
	struct mapped mapped = {
		.fact = *mapping,
		.origin = hash_bytes(origin, sizeof(origin)),
		.left_start = mapping->start,
		.left_end = mapping->start + mapping->size,
	};
	if (mapping->path)
		TRY_ALLOC(mapped.fact.path = arena_string(&table->paths, mapping->path));
	TRY(vec_push(&table->list, mapped));
	return idmap_put(&table->by_id, key_of(pid, id), (uint32_t)table->list.count - 1);
}

struct mapped *mapped_find(const struct mapped_table *table, uint32_t pid, uint64_t id)
{
	uint32_t index = idmap_get(&table->by_id, key_of(pid, id));
	return index == ID_NONE ? NULL : &table->list.items[index];
}

struct clrtrace_error *mapped_note_exec(struct mapped_table *table, uint32_t pid)
{
	return idmap_put(&table->count_at_exec, pid, (uint32_t)table->list.count);
}

// Where in the list the mapping's process had an exec after it, or 0.
static uint32_t exec_after(const struct mapped_table *table, const struct mapped *mapped)
{
	uint32_t count = idmap_get(&table->count_at_exec, mapped->fact.pid);
	return count != ID_NONE && mapped - table->list.items < count ? count : 0;
}

struct clrtrace_error *mapped_emit_all(const struct mapped_table *table, struct facts *facts)
{
	SCOPED(idmap_deinit) struct idmap first_exec = {0}; // by origin
	vec_each(mapped, &table->list) {
		uint32_t known = idmap_get(&first_exec, mapped->origin);
		TRY(idmap_put(&first_exec, mapped->origin, MIN(known, exec_after(table, mapped))));
	}
	vec_each(mapped, &table->list) {
		if (exec_after(table, mapped) == idmap_get(&first_exec, mapped->origin))
			facts_mapping(facts, &mapped->fact);
	}
	return NULL;
}

void mapped_unload(struct mapped *mapped, struct facts *facts, int64_t time_ns, uint64_t start,
		   uint64_t size)
{
	if (mapped->left_start >= mapped->left_end)
		return;
	if (start <= mapped->left_start)
		mapped->left_start = MAX(mapped->left_start, start + size);
	else if (start + size >= mapped->left_end)
		mapped->left_end = MIN(mapped->left_end, start);
	if (mapped->left_start >= mapped->left_end)
		facts_mapping(facts, &(struct mapping_fact){.life = LIFE_ENDED,
							    .time_ns = time_ns,
							    .pid = mapped->fact.pid,
							    .start = mapped->fact.start,
							    .path = mapped->fact.path});
}
