// What the shared filters select. Processes, threads, times and benchmarks choose samples.
// Method and module patterns, and tiers, choose which methods are listed, and leave the totals
// alone.
#pragma once

#include "model/replay.h"
#include "profile/benchmark_case.h"
#include "profile/method_pattern.h"

// All zero selects everything.
struct selection_options {
	struct pattern *method, *module, *process;
	bool has_pid, has_tid, has_from, has_to;
	uint32_t pid;
	uint64_t tid;
	const char *thread_name; // with `has_tid`: if not NULL, it stands in for `tid`
	double from_ms, to_ms;
	bool benchmark;
	// With `benchmark`: only the cases that match, and only this one. Each may be NULL.
	struct pattern *benchmark_case;
	const struct benchmark_case *only_case;
	bool fold_native;  // see struct sample_filter
	bool only_sampled; // a profile lists no method that is in no stack
	uint32_t tiers;	   // a bit for each that --tier names
};

static inline bool selection_has_tier(const struct selection_options *options, enum tier tier)
{
	return !options->tiers || options->tiers >> tier & 1;
}

static inline bool selection_has_case(const struct selection_options *options,
				      struct benchmark_case measured)
{
	return case_matches(options->benchmark_case, measured) &&
	       (!options->only_case || !benchmark_case_order(*options->only_case, measured));
}

static inline bool selection_narrows_methods(const struct selection_options *options)
{
	return options->method || options->module || options->tiers;
}

// Frees the patterns.
void selection_options_deinit(struct selection_options *options);

// One of BenchmarkDotNet's WorkloadActual intervals.
struct iteration {
	struct span span;
	uint64_t operations;
};

struct selected_process {
	bool selected;
	// With --benchmark: the whole iterations within --from and --to, in time order.
	struct benchmark_case measured;
	VEC(struct iteration) iterations;
	VEC(struct span) spans;
};

struct selection {
	const struct trace *trace;
	const struct selection_options *options; // borrowed
	struct sample_filter filter;		 // for a replay
	struct selected_process *processes;	 // by process index
	enum pattern_reading method_reading;
	struct arena arena;
};

// --from and --to, for a trace that starts at `start_ns`.
struct span selection_window(const struct selection_options *options, int64_t start_ns);

// A process or thread that the trace lacks is a usage error that says what it has. So is
// --benchmark without intervals.
MUST_USE struct clrtrace_error *selection_init(struct selection *selection,
					       const struct trace *trace,
					       const struct selection_options *options);
void selection_deinit(struct selection *selection);

static inline bool selection_has_process(const struct selection *selection,
					 const struct process *process)
{
	return selection->processes[process->index].selected;
}

static inline bool selection_names_thread(const struct selection_options *options,
					  const struct thread *thread)
{
	return options->thread_name ? same_text(thread->name, options->thread_name)
				    : thread->tid == options->tid;
}

// The first reading in which `pattern` matches a method of the selected processes.
enum pattern_reading selection_reading(const struct selection *selection, struct pattern *pattern);

// After the last of these, selection_check() reports a pattern that ran into its limit.
bool selection_has_method(const struct selection *selection, const struct method *method);
MUST_USE struct clrtrace_error *selection_check(const struct selection *selection);
