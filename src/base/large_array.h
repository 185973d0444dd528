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

// Gives the whole pages of a part of a table back to the system. They must not be read again.
static inline void table_release(void *part, size_t size)
{
	const size_t page = (size_t)64 << 10; // the largest in use
	size_t lead = -(uintptr_t)part % page;
	if (size >= lead + page)
		madvise((char *)part + lead, (size - lead) / page * page, MADV_DONTNEED);
}
