// What a diff needs of one process in one trace. It owns all it holds, so that the trace can be
// freed, and it is the same whether it comes from the trace or from its stored report.
#pragma once

#include "profile/analysis.h"
#include "profile/code_listing.h"

// A version that has samples and a fingerprint.
struct run_body {
	enum tier tier;
	uint64_t variant; // see run_body_variant()
	uint64_t self;
	struct code_fingerprint fingerprint;
	struct code_listing listing; // only from a trace, and with --asm
};

// Bodies of one name and tier are compared only if this is equal too. `step` is the version's index
// in its sequence, and `type_arguments` may be NULL.
uint64_t run_body_variant(const char *type_arguments, enum tier tier, size_t step);

// A call that the JIT did not inline.
struct run_refusal {
	const char *name, *reason;
};

typedef VEC(struct run_refusal) refusal_list;

int run_refusal_order(const void *first, const void *second);

struct run_tally {
	double samples;
	double weight; // run_finish() makes it weighted samples; see run_method
};

// A method as traces are matched: by module, name and signature. Those that share all three are
// added up, and the code is that of the one with the most samples.
struct run_method {
	uint64_t id;	    // in its report
	const char *module; // or NULL
	const char *full_name;
	struct method_name name;
	bool waiting, safepoint; // see profile/leaves.h
	bool in_kernel;
	uint64_t self, external, by_tier[TIER_COUNT];
	double weight;	  // of `self`, in the run's weight_unit; or 0
	double weighted;  // that over the run's mean weight, or `self` without weights
	double ns_per_op; // or 0
	// With all that it calls. Give the weight only where weights vary.
	struct run_tally inclusive;

	struct run_code {
		uint64_t self;
		bool has_namesakes;
		const enum tier *sequence;
		size_t steps;
		uint64_t size;		     // of the last version, or 0
		const char *const *inlinees; // of the same, sorted; NULL without inlining events
		size_t inlinee_count;
		struct run_refusal
			*refusals; // of the same, one for each call site; in run_refusal_order()
		size_t refusal_count;
	} code;

	struct run_body *bodies; // of its namesakes too, the hottest first
	size_t body_count;
};

// A run lists native code only if a stack touched it, so that its absence says nothing.
static inline bool run_method_is_native(const struct run_method *method)
{
	return method->code.steps && method->code.sequence[0] == TIER_NATIVE;
}

struct run_iteration {
	double ns, operations;
};

// Samples without a method name that were not waiting.
struct run_unnamed {
	enum unresolved_reason reason;
	enum area area;
	struct run_tally self; // give the weight only where weights vary
};

struct run {
	const char *path;					      // of the trace
	const char *runtime_version, *sample_source, *benchmark_name; // or NULL
	const char *benchmark_job;				      // or NULL
	const char *process_name, *command_line;		      // or NULL
	uint32_t pid;						      // or PID_UNKNOWN
	const char *counter, *weight_unit;			      // or NULL
	const char *settings;	   // as text_add_settings() has them, or NULL
	double weight;		   // of `total`; 0 without a weight_unit
	double sample_interval_ms; // or 0
	bool has_losses, not_final_tier;
	bool iterations_lost, measured_samples_lost; // the findings of --benchmark
	double lost;	    // the most samples that its trace can have lost; may be infinite
	bool partial;	    // a stored report that was cut by --top, --method or --module
	bool folded_native; // by --fold-native
	size_t benchmarks;  // how many processes of its trace were measured
	uint64_t total, named, waiting;
	uint64_t unnamed_waiting; // the part of `waiting` that is not in `named`
	// Of the other unnamed samples, those that may be in managed methods. run_finish() weights
	// them.
	double hidden;
	VEC(struct run_iteration) iterations; // none without --benchmark
	VEC(struct run_method) methods;	      // in run_method_order()
	VEC(struct run_unnamed) unnamed;

	struct pool strings;
	struct arena arena;
};

// Of the primary process. The analysis must list every method: no --method, no --module.
MUST_USE struct clrtrace_error *run_from_analysis(const struct analysis *analysis,
						  struct run **run);
// The same of any of its processes.
MUST_USE struct clrtrace_error *run_from_process(const struct analysis *analysis,
						 const struct process_profile *profile,
						 struct run **run);
void run_destroy(struct run *run);
DEFINE_AUTO(run_destroy, struct run)

// It owns its runs. One may be NULL.
typedef VEC(struct run *) run_list;
void run_list_deinit(run_list *runs);

// Adds a run for each process of an analysis with --benchmark, and else for the primary one.
MUST_USE struct clrtrace_error *runs_from_analysis(const struct analysis *analysis, run_list *runs);

static inline struct benchmark_case run_case(const struct run *run)
{
	return (struct benchmark_case){run->benchmark_name, run->benchmark_job};
}

// To build one, fill a zeroed run with these and `iterations` and `unnamed`, and finish it.
// The texts are copied. Each may be NULL.
MUST_USE struct clrtrace_error *run_keep_text(struct run *run, const char **text);
MUST_USE struct clrtrace_error *run_keep_settings(struct run *run, const struct settings *settings);

// Copies all that `method` points to. Its inlinees and refusals may repeat, in any order.
MUST_USE struct clrtrace_error *run_add_method(struct run *run, struct run_method method);
void run_add_finding(struct run *run, const char *code);
MUST_USE struct clrtrace_error *run_finish(struct run *run);

// For a finished run of EventPipe's from a stored report, whose writer may have known fewer of the
// methods that wait or are safepoint frames.
void run_mark_known_calls(struct run *run);

int run_method_order(const struct run_method *a, const struct run_method *b);

// The mean weight of a sample, or 0 without weights.
double run_mean_weight(const struct run *run);

// Samples that were not in a known blocking call.
uint64_t run_working_samples(const struct run *run);

// The most samples that are missing from what it compares; may be infinite.
double run_lost_samples(const struct run *run);

// What one sample adds to the time of an operation, in nanoseconds; 1 without samples.
double run_sample_cost(const struct run *run);

// The time of an operation by the clock; NaN without operations.
double run_ns_per_op(const struct run *run);

// Whether its samples are taken only of threads that run. EventPipe's are not.
bool run_samples_cpu(const struct run *run);

// The CPU time of an operation, over all threads; NaN unless the samples measure it.
double run_cpu_ns_per_op(const struct run *run);

// Whether that is clearly less than its time by the clock.
bool run_was_off_cpu(const struct run *run);

// The time between EventPipe's samples of a benchmark, over its interval; NaN for other runs.
double run_sampler_delay(const struct run *run);

// As on a busy machine. The delay is about 1.3 on an idle one.
static inline bool run_sampler_fell_behind(const struct run *run)
{
	return run_sampler_delay(run) > 2.5;
}
