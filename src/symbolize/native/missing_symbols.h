#pragma once

#include "symbolize/symbolize.h"

// Adds a finding if samples of a .NET process lie in ELF files that no symbol table has named.
MUST_USE struct clrtrace_error *emit_missing_symbols(struct symbolizer *symbolizer,
						     struct process *process);
