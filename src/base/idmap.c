#include "base/idmap.h"

#include "base/large_array.h"

void idmap_deinit(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){0};
}

static struct clrtrace_error *grow(struct idmap *map)
{
	size_t old_size = map->slots ? map->mask + 1 : 0, size = MAX(old_size * 2, 16);
	struct idmap grown = {new_table(size, sizeof(*grown.slots)), size - 1, map->count};
	TRY_ALLOC(grown.slots);
	for (size_t i = 0; i < old_size; i++) {
		if (map->slots[i].id_plus_one)
			*idmap_probe(&grown, map->slots[i].key) = map->slots[i];
	}
	free(map->slots);
	*map = grown;
	return NULL;
}

struct clrtrace_error *idmap_put(struct idmap *map, uint64_t key, uint32_t id)
{
	if (!map->slots || map->count >= map->mask / 2)
		TRY(grow(map));
	struct idmap_slot *slot = idmap_probe(map, key);
	map->count += !slot->id_plus_one;
	*slot = (struct idmap_slot){key, id + 1};
	return NULL;
}

void idmap_clear(struct idmap *map)
{
	if (map->count)
		memset(map->slots, 0, (map->mask + 1) * sizeof(*map->slots));
	map->count = 0;
}
