#include "base/pool.h"

#include "base/hash.h"
#include "base/text.h"

struct pool_entry {
	uint32_t id, size;
	char text[];
};

static const struct pool_entry *entry_of(const char *pooled)
{
	return (const void *)(pooled - offsetof(struct pool_entry, text));
}

void pool_deinit(struct pool *pool)
{
	arena_deinit(&pool->arena);
	idmap_deinit(&pool->by_hash);
	vec_free(&pool->strings);
}

// `*key` is the string's hash. Finds the string, or leaves there a key that is free for it.
static const char *find(const struct pool *pool, const char *bytes, size_t size, uint64_t *key)
{
	for (uint32_t id; (id = idmap_get(&pool->by_hash, *key)) != ID_NONE; ++*key) {
		const char *known = pool->strings.items[id];
		if (entry_of(known)->size == size && memcmp(known, bytes, size) == 0)
			return known;
	}
	return NULL;
}

static const char *insert(struct pool *pool, const char *bytes, size_t size, uint64_t key)
{
	struct pool_entry *entry = arena_array(&pool->arena, sizeof(*entry) + size + 1, 1);
	if (!entry || size > UINT32_MAX)
		return NULL;
	*entry = (struct pool_entry){(uint32_t)pool->strings.count, (uint32_t)size};
	memcpy(entry->text, bytes, size);
	if (vec_push(&pool->strings, entry->text) || idmap_put(&pool->by_hash, key, entry->id))
		return NULL;
	return entry->text;
}

static const char *add_hashed(struct pool *pool, const char *bytes, size_t size, uint64_t key)
{
	const char *known = find(pool, bytes, size, &key);
	if (known)
		return known;
	if (utf8_valid(bytes, size))
		return insert(pool, bytes, size, key);

	SCOPED(text_deinit) struct text repaired = {0};
	text_add_repaired(&repaired, bytes, size);
	if (repaired.failed)
		return NULL;
	key = hash_bytes(text_string(&repaired), repaired.size);
	known = find(pool, text_string(&repaired), repaired.size, &key);
	return known ? known : insert(pool, text_string(&repaired), repaired.size, key);
}

const char *pool_add_bytes(struct pool *pool, const char *bytes, size_t size)
{
	return add_hashed(pool, bytes, size, hash_bytes(bytes, size));
}

const char *pool_add(struct pool *pool, const char *text)
{
	return pool_add_bytes(pool, text, strlen(text));
}

struct clrtrace_error *pool_add_batch(struct pool *pool, const char **const texts[POOL_BATCH])
{
	size_t sizes[POOL_BATCH];
	uint64_t keys[POOL_BATCH];
	for (size_t i = 0; i < POOL_BATCH; i++) {
		sizes[i] = *texts[i] ? strlen(*texts[i]) : 0;
		keys[i] = hash_bytes(*texts[i], sizes[i]);
	}
	for (size_t i = 0; pool->by_hash.slots && i < POOL_BATCH; i++)
		__builtin_prefetch(&pool->by_hash.slots[idmap_home(&pool->by_hash, keys[i])]);
	for (size_t i = 0; i < POOL_BATCH; i++) {
		if (*texts[i])
			TRY_ALLOC(*texts[i] = add_hashed(pool, *texts[i], sizes[i], keys[i]));
	}
	return NULL;
}

uint32_t pool_id(const char *pooled)
{
	return entry_of(pooled)->id;
}
