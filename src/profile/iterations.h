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

// One launch of a case.
struct measured_case {
	struct benchmark_case id;
	const struct process *process;
	struct span span; // of its iterations; all time if none of them is left whole
	size_t iterations;
	double ns, operations; // of those
};

// NaN without operations.
double measured_case_ns_per_op(const struct measured_case *launch);

typedef VEC(struct measured_case) case_list;

// These add the cases that were measured, by process and then by time. Their texts are the trace's,
// or in `arena`.
MUST_USE struct clrtrace_error *process_cases(const struct process *process, struct arena *arena,
					      case_list *cases);
MUST_USE struct clrtrace_error *trace_cases(const struct trace *trace, struct arena *arena,
					    case_list *cases);

// Whether the trace has cases and `pattern`, which may be NULL, matches none. Among the traces of a
// run, one such is passed over.
MUST_USE struct clrtrace_error *
trace_has_only_other_cases(const struct trace *trace, struct pattern *pattern, bool *only_others);

// Orders two of `struct measured_case` by their ids.
int measured_case_order(const void *first, const void *second);

// Fills in the selected case of `process` and its whole iterations in `window`, or deselects it.
// Iterations of several cases are a usage error, since their costs cannot be added.
MUST_USE struct clrtrace_error *iterations_find(struct selection *selection,
						const struct process *process, struct span window,
						struct selected_process *selected);
