// Room for a table that is used all over, in no order.
#pragma once

#include "base/common.h"

// The one system call outside src/os, which lies above src/base. It is a hint: a port may drop it.
#include <sys/mman.h>

// As new_array(). A large one asks for huge pages: with small ones, page faults and misses in the
// processor's page cache cost more than the work on the table.
static inline void *new_table(size_t count, size_t size)
{
	const size_t huge = (size_t)2 << 20;
	char *table = new_array(count, size);
	if (table && count * size >= 2 * huge) {
		size_t lead = -(uintptr_t)table % huge;
		madvise(table + lead, (count * size - lead) / huge * huge, MADV_HUGEPAGE);
	}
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
	const size_t page = (size_t)64 << 10; // the largest in use
	size_t lead = -(uintptr_t)part % page;
	if (size >= lead + page)
		madvise((char *)part + lead, (size - lead) / page * page, MADV_DONTNEED);
}
