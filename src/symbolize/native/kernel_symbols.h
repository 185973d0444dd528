// The running kernel's symbols, for a trace that was recorded under the same build of it.
#pragma once

#include "model/model.h"
#include "parsers/elf/symbol_table.h"

// All zero is not yet loaded.
struct kernel_symbols {
	bool loaded;
	symbol_table table; // at the addresses that they had in the trace
	struct arena names;
};

void kernel_symbols_deinit(struct kernel_symbols *symbols);

// `mapping` is perf's "[kernel.kallsyms]". The table stays empty if this is another kernel, or one
// that hides its addresses.
MUST_USE struct clrtrace_error *kernel_symbols_load(struct kernel_symbols *symbols,
						    const struct mapping *mapping);
