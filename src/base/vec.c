#include "base/vec.h"

// Each of very many processes has several short lists.
enum {
	FIRST_BYTES = 40
};

struct clrtrace_error *vec_grow(void *items, size_t *capacity, size_t count, size_t more,
				size_t item_size)
{
	if (more > SIZE_MAX / 2 - count)
		return error_no_memory();
	size_t wanted = MAX(count + more, MAX(*capacity * 2, FIRST_BYTES / item_size));
	void *old;
	memcpy(&old, items, sizeof(old));
	void *grown = reallocarray(old, wanted, item_size);
	TRY_ALLOC(grown);
	memcpy(items, &grown, sizeof(grown));
	*capacity = wanted;
	return NULL;
}
