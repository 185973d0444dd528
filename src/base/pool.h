// Interned strings: equal texts share one pointer and one dense id. All zero is an empty pool.
// Every string in a pool is valid UTF-8, and lives as long as the pool.
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"

struct pool {
	struct arena arena;
	struct idmap by_hash;
	VEC(const char *) strings; // by id, in order of first appearance
};

void pool_deinit(struct pool *pool);

// Bytes that are not UTF-8 become U+FFFD. NULL means no memory.
const char *pool_add_bytes(struct pool *pool, const char *bytes, size_t size);
const char *pool_add(struct pool *pool, const char *text);

enum {
	POOL_BATCH = 3
};

// Replaces each text that is not NULL with the pool's. Their misses in the processor's cache
// overlap.
MUST_USE struct clrtrace_error *pool_add_batch(struct pool *pool,
					       const char **const texts[POOL_BATCH]);

// The id of a string that a pool gave out.
uint32_t pool_id(const char *pooled);
