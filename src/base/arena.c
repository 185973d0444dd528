#include "base/arena.h"

#include "base/large_array.h"

#include <stdio.h>

enum {
	// Between these, each chunk doubles the arena.
	CHUNK_MIN = 8 << 10,
	CHUNK_MAX = 1 << 20,
	ALIGNMENT = 8
};

struct arena_chunk {
	struct arena_chunk *next;
	size_t total; // of this and all older ones
	char bytes[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *chunk = arena->chunks;
		arena->chunks = chunk->next;
		free(chunk);
	}
	*arena = (struct arena){0};
}

static char *add_chunk(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = new_table(1, sizeof(*chunk) + size);
	if (!chunk)
		return NULL;
	chunk->next = arena->chunks;
	chunk->total = size + (chunk->next ? chunk->next->total : 0);
	arena->chunks = chunk;
	return chunk->bytes;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
		return NULL;
	total = (MAX(total, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (total > arena->left) {
		size_t room =
			MAX(CHUNK_MIN, MIN(arena->chunks ? arena->chunks->total : 0, CHUNK_MAX));
		if (total > room / 4)
			return add_chunk(arena, total);
		char *bytes = add_chunk(arena, room);
		if (!bytes)
			return NULL;
		arena->next = bytes;
		arena->left = room;
	}
	void *result = arena->next;
	arena->next += total;
	arena->left -= total;
	return result;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_array(arena, size + 1, 1);
	return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	AUTO(free) char *text = NULL;
	if (vasprintf(&text, format, arguments) < 0) {
		text = NULL;
		return NULL;
	}
	return arena_string(arena, text);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}
