#include "parsers/nettrace/file.h"

void id_table_deinit(struct id_table *table)
{
	vec_free(&table->dense);
	idmap_deinit(&table->sparse);
}

struct clrtrace_error *id_table_put(struct id_table *table, uint64_t id, uint32_t value)
{
	// Once an id is in the hash table, the array must not grow over it.
	if (!table->sparse.count && id <= table->dense.count + 1) {
		while (table->dense.count <= id)
			TRY(vec_push(&table->dense, ID_NONE));
	}
	if (id >= table->dense.count)
		return idmap_put(&table->sparse, id, value);
	table->dense.items[id] = value;
	return NULL;
}

void id_table_clear(struct id_table *table)
{
	table->dense.count = 0;
	idmap_deinit(&table->sparse);
}
