// A flat hash table from 64-bit keys to 32-bit ids, for the look-ups on the sample path.
// All zero is empty.
#pragma once

#include "base/error.h"

#define ID_NONE UINT32_MAX

struct idmap_slot {
	uint64_t key;
	uint32_t id_plus_one; // 0 in a free slot
} __attribute__((packed));

struct idmap {
	struct idmap_slot *slots;
	size_t mask, count;
};

void idmap_deinit(struct idmap *map);

// Where the search for `key` begins. This and the next need a map that has slots.
static inline size_t idmap_home(const struct idmap *map, uint64_t key)
{
	return (size_t)((key ^ (key >> 32)) * 0x9e3779b97f4a7c15 >> 32) & map->mask;
}

// The slot that holds `key`, or the free one where it would go.
static inline struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t key)
{
	for (size_t i = idmap_home(map, key);; i++) {
		struct idmap_slot *slot = &map->slots[i & map->mask];
		if (slot->key == key || !slot->id_plus_one)
			return slot;
	}
}

// The id stored for `key`, or ID_NONE.
static inline uint32_t idmap_get(const struct idmap *map, uint64_t key)
{
	return map->slots ? idmap_probe(map, key)->id_plus_one - 1 : ID_NONE;
}

// Adds or replaces. `id` is not ID_NONE.
MUST_USE struct clrtrace_error *idmap_put(struct idmap *map, uint64_t key, uint32_t id);

// The id stored for `key`. A new key gets `next`: the length of the list that the ids index.
MUST_USE static inline struct clrtrace_error *idmap_intern(struct idmap *map, uint64_t key,
							   size_t next, uint32_t *id)
{
	*id = idmap_get(map, key);
	if (*id != ID_NONE)
		return NULL;
	*id = (uint32_t)next;
	return idmap_put(map, key, *id);
}

// Forgets all keys and keeps the room.
void idmap_clear(struct idmap *map);

static inline uint64_t idmap_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
