#include "parsers/elf/symbol_table.h"

// How many short symbols may lie between an address and the start of the one around them.
enum {
	NESTED_TRIED = 16
};

static int compare_symbols(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;
	ORDER_BY(a->start, b->start);
	ORDER_BY(a->rank, b->rank);
	ORDER_BY(strcmp(a->name, b->name), 0);
	ORDER_BY(a->size, b->size);
	return COMPARE(a->tag, b->tag);
}

void symbol_table_sort(symbol_table *table)
{
	vec_sort(table, compare_symbols);
}

void symbol_table_settle(symbol_table *table)
{
	symbol_table_sort(table);
	size_t kept = 0;
	vec_each(symbol, table) {
		if (!kept || table->items[kept - 1].start != symbol->start)
			table->items[kept++] = *symbol;
	}
	table->count = kept;
}

static const struct symbol *find_among(const symbol_table *table, size_t begun, uint64_t address)
{
	for (size_t i = begun; i-- > 0 && begun - i <= NESTED_TRIED;) {
		if (address - table->items[i].start < table->items[i].size)
			return &table->items[i];
	}
	return NULL;
}

const struct symbol *symbol_table_find(const symbol_table *table, uint64_t address)
{
	return find_among(table, vec_partition(table, symbol, symbol->start <= address), address);
}

const struct symbol *symbol_table_next(const symbol_table *table, uint64_t address,
				       const struct symbol *found)
{
	return find_among(table, (size_t)(found - table->items), address);
}
