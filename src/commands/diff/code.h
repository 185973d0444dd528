// Whether a method's instructions changed, from the fingerprints of its sampled bodies in all runs.
// docs/reference/code-diff.md has the rules.
#pragma once

#include "commands/diff/table.h"

// Sets the method's `code`, each side's `body`, and its `listing` if the runs have listings.
MUST_USE struct clrtrace_error *compare_code(const struct diff_table *table,
					     const struct diff_row *row, struct arena *arena,
					     struct method_diff *method);
