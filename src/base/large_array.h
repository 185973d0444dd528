// Room for a table that is used all over, in no order.
#pragma once

#include "base/common.h"

// The one system call outside src/os, which lies above src/base. It is a hint: a port may drop it.
#include <sys/mman.h>

enum {
	LARGEST_PAGE = 64 << 10, // of the ordinary ones in use
	HUGE_PAGE = 2 << 20
};

// Applies to the whole pages within the range.
static inline void advise_pages(void *start, size_t size, size_t page, int advice)
{
	size_t lead = -(uintptr_t)start % page;
	if (size >= lead + page)
		madvise((char *)start + lead, (size - lead) / page * page, advice);
}

// As new_array(). Page faults, one by one, cost more than the work on a table. So a large one asks
// for huge pages, and any other for all its pages at once.
static inline void *new_table(size_t count, size_t size)
{
	char *table = new_array(count, size);
	if (table && count * size / HUGE_PAGE >= 2)
		advise_pages(table, count * size, HUGE_PAGE, MADV_HUGEPAGE);
	else if (table)
		advise_pages(table, count * size, LARGEST_PAGE, MADV_POPULATE_WRITE);
	return table;
}

// Returns the items in such a table, and frees them; or, without memory, as they are.
static inline void *move_to_table(void *items, size_t count, size_t size)
{
	void *table = count ? new_table(count, size) : NULL;
	if (!table)
		return items;
	memcpy(table, items, count * size);
	free(items);
	return table;
}

// The same for a vector that has stopped growing.
#define vec_move_to_table(vec) \
	((vec)->capacity = (vec)->count, \
	 (vec)->items = move_to_table((vec)->items, (vec)->count, sizeof(*(vec)->items)))

// Gives the whole pages of a part of a table back to the system. They must not be read again.
static inline void table_release(void *part, size_t size)
{
	advise_pages(part, size, LARGEST_PAGE, MADV_DONTNEED);
}
