// Pairs BenchmarkDotNet's markers into measured iterations, within a process and not a thread.
#pragma once

#include "profile/selection.h"

bool process_has_iterations(const struct process *process);

// The name of the first one that began, or NULL.
const char *process_first_benchmark(const struct process *process);

// Offer it a process's markers in order, with `*start` NULL at first. True if this one ends an
// iteration.
bool iteration_ends_at(const struct marker *marker, const struct marker **start,
		       struct iteration *iteration);

// Fills in the whole iterations of `process` that lie in `window`, and the benchmark's name.
// Iterations of several benchmarks are a usage error, since their costs cannot be added.
MUST_USE struct clrtrace_error *iterations_find(struct selection *selection,
						const struct process *process, struct span window,
						struct selected_process *selected);
