// Named ranges of addresses: append, sort once, then search. All zero is an empty table.
#pragma once

#include "base/vec.h"

struct symbol {
	uint64_t start, size;
	const char *name; // borrowed
	uint32_t rank;	  // orders the names for one address
	uint32_t tag;	  // the caller's own
};

typedef VEC(struct symbol) symbol_table;

// By start, then rank.
void symbol_table_sort(symbol_table *table);

// The same, keeping for each start the symbol of the lowest rank.
void symbol_table_settle(symbol_table *table);

// The last symbol in that order that covers `address`, which is the innermost; or NULL.
const struct symbol *symbol_table_find(const symbol_table *table, uint64_t address);

// The next one that covers it, after `found`.
const struct symbol *symbol_table_next(const symbol_table *table, uint64_t address,
				       const struct symbol *found);
