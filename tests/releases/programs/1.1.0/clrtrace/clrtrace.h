// clrtrace: which method, in which compiled version, each sample of a .NET trace fell in.
//
// clrtrace_open() reads the whole trace. Every handle and string that comes from a trace is
// borrowed and lives until clrtrace_close(). Strings are UTF-8, and NULL when unknown. Times are
// milliseconds from the start of the trace, and NaN when unknown. An index past its count gives
// NULL.
//
// Threads: an open trace never changes, so any number of threads may read it. Reading an LTTng
// trace starts a child process and waits for it. The library neither prints nor exits, though
// libarchive may do both if one of its own allocations fails.
#ifndef CLRTRACE_CLRTRACE_H
#define CLRTRACE_CLRTRACE_H

#include <clrtrace/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct clrtrace;
struct clrtrace_finding;
struct clrtrace_process;
struct clrtrace_method;
struct clrtrace_version;
struct clrtrace_sample;
struct clrtrace_case;

// The version of the library that is running, such as "1.1.0".
CLRTRACE_API const char *clrtrace_library_version(void);

// ---- Traces ----

// Start one as `{.size = sizeof(struct clrtrace_options)}`. Later releases may add members.
struct clrtrace_options {
	size_t size;
	const char *const *with;   // other files of the same recording, ending with NULL; or NULL
	const char *const *images; // folders, bundles and packages with images, likewise
	const char *counter;	   // the source of samples; NULL picks the best for CPU time
	uint64_t flags;		   // any of the flags below, or 0
	// As --case: only the measured iterations of the benchmark cases that match this pattern
	// count, and only their processes are listed. "" matches all; NULL keeps the whole trace.
	const char *benchmark_case;
};

// Use no image or symbol file: only the trace names code.
#define CLRTRACE_NO_IMAGES UINT64_C(1)
// Find out why each method was jitted. That opens the images of modules without samples too.
#define CLRTRACE_JIT_CAUSES UINT64_C(2)

// `path` is a file, an archive, a folder, or "-" for standard input. `options` may be NULL. A cut
// or damaged trace opens, with findings. On failure `*trace` is NULL.
CLRTRACE_API struct clrtrace_error *
clrtrace_open(const char *path, const struct clrtrace_options *options, struct clrtrace **trace);

// Accepts NULL.
CLRTRACE_API void clrtrace_close(struct clrtrace *trace);

// "nettrace", "netperf", "etl", "ctf", "perf" or "perfcollect".
CLRTRACE_API const char *clrtrace_format(const struct clrtrace *trace);
CLRTRACE_API double clrtrace_duration_ms(const struct clrtrace *trace);

// False if a file was cut or damaged.
CLRTRACE_API bool clrtrace_is_complete(const struct clrtrace *trace);
CLRTRACE_API uint64_t clrtrace_events_lost(const struct clrtrace *trace);

// A sample weighs its period or its duration in this unit, such as "ns". If it is NULL, each weighs
// 1. Compare weights and not counts: with `perf record -F` or context switches, samples differ.
CLRTRACE_API const char *clrtrace_weight_unit(const struct clrtrace *trace);

// ---- Findings: what the trace cannot show, worst first ----

CLRTRACE_API size_t clrtrace_finding_count(const struct clrtrace *trace);
CLRTRACE_API const struct clrtrace_finding *clrtrace_finding_at(const struct clrtrace *trace,
								size_t index);

// Such as "no_rundown".
CLRTRACE_API const char *clrtrace_finding_code(const struct clrtrace_finding *finding);
// "error", "warning" or "info".
CLRTRACE_API const char *clrtrace_finding_severity(const struct clrtrace_finding *finding);
// -1 if it is about the whole trace.
CLRTRACE_API int64_t clrtrace_finding_pid(const struct clrtrace_finding *finding);
CLRTRACE_API const char *clrtrace_finding_message(const struct clrtrace_finding *finding);
CLRTRACE_API const char *clrtrace_finding_remedy(const struct clrtrace_finding *finding);

// ---- Processes, the heaviest first ----

CLRTRACE_API size_t clrtrace_process_count(const struct clrtrace *trace);
CLRTRACE_API const struct clrtrace_process *clrtrace_process_at(const struct clrtrace *trace,
								size_t index);

// -1 for the process that holds the samples of threads that the trace never placed.
CLRTRACE_API int64_t clrtrace_process_pid(const struct clrtrace_process *process);
CLRTRACE_API const char *clrtrace_process_name(const struct clrtrace_process *process);
CLRTRACE_API const char *clrtrace_process_command_line(const struct clrtrace_process *process);
CLRTRACE_API uint64_t clrtrace_process_samples(const struct clrtrace_process *process);
CLRTRACE_API uint64_t clrtrace_process_weight(const struct clrtrace_process *process);

// "enabled", "disabled" or "unknown".
CLRTRACE_API const char *clrtrace_process_tiering(const struct clrtrace_process *process);

// The version whose code covered `address` at that time, or NULL. For a return address, pass one
// less. Code that only an image or a symbol file names is known if a stack of the trace reaches it.
CLRTRACE_API const struct clrtrace_version *
clrtrace_process_resolve(const struct clrtrace_process *process, uint64_t address, double time_ms);

// ---- Methods, the greatest self weight first ----

CLRTRACE_API size_t clrtrace_method_count(const struct clrtrace_process *process);
CLRTRACE_API const struct clrtrace_method *
clrtrace_method_at(const struct clrtrace_process *process, size_t index);

// "Namespace.Type.Method". Overloads and instantiations share a name.
CLRTRACE_API const char *clrtrace_method_name(const struct clrtrace_method *method);
CLRTRACE_API const char *clrtrace_method_signature(const struct clrtrace_method *method);
CLRTRACE_API const char *clrtrace_method_type_arguments(const struct clrtrace_method *method);
CLRTRACE_API const char *clrtrace_method_module(const struct clrtrace_method *method);
CLRTRACE_API uint64_t clrtrace_method_self(const struct clrtrace_method *method);
CLRTRACE_API uint64_t clrtrace_method_inclusive(const struct clrtrace_method *method);
CLRTRACE_API uint64_t clrtrace_method_self_weight(const struct clrtrace_method *method);
CLRTRACE_API uint64_t clrtrace_method_inclusive_weight(const struct clrtrace_method *method);
// Its self time for one operation of its benchmark. NaN without the option `benchmark_case`.
CLRTRACE_API double clrtrace_method_ns_per_op(const struct clrtrace_method *method);
// A known blocking call: its samples are of threads that EventPipe found waiting.
CLRTRACE_API bool clrtrace_method_is_waiting(const struct clrtrace_method *method);
// Its other bodies may be listed under a namesake, so its versions need not be its whole sequence.
CLRTRACE_API bool clrtrace_method_is_unpaired(const struct clrtrace_method *method);

// Why its first body came from the JIT, in the words of `clrtrace startup`: "unknown", or a cause
// such as "generic_instantiation". NULL if the trace shows no such body, and for every method
// without CLRTRACE_JIT_CAUSES.
CLRTRACE_API const char *clrtrace_method_jit_cause(const struct clrtrace_method *method);
// A phrase for people that narrows the cause, or says what is missing to tell it.
CLRTRACE_API const char *clrtrace_method_jit_cause_detail(const struct clrtrace_method *method);

// ---- Versions: a method's bodies, in the order of its sequence ----

// A method has at least one. After the last comes NULL.
CLRTRACE_API const struct clrtrace_version *
clrtrace_version_first(const struct clrtrace_method *method);
CLRTRACE_API const struct clrtrace_version *
clrtrace_version_next(const struct clrtrace_version *version);
CLRTRACE_API const struct clrtrace_method *
clrtrace_version_method(const struct clrtrace_version *version);

// The words of the JSON reports, such as "Tier1" and "rundown". Later releases may add words.
CLRTRACE_API const char *clrtrace_version_tier(const struct clrtrace_version *version);
CLRTRACE_API const char *clrtrace_version_source(const struct clrtrace_version *version);

// Both are 0 when unknown. The size includes a cold part.
CLRTRACE_API uint64_t clrtrace_version_address(const struct clrtrace_version *version);
CLRTRACE_API uint64_t clrtrace_version_size(const struct clrtrace_version *version);
CLRTRACE_API double clrtrace_version_load_ms(const struct clrtrace_version *version);
CLRTRACE_API double clrtrace_version_jit_ms(const struct clrtrace_version *version);
CLRTRACE_API uint64_t clrtrace_version_self(const struct clrtrace_version *version);
CLRTRACE_API uint64_t clrtrace_version_self_weight(const struct clrtrace_version *version);

// ---- Benchmark cases: one for each launch that BenchmarkDotNet measured ----

CLRTRACE_API size_t clrtrace_case_count(const struct clrtrace *trace);
CLRTRACE_API const struct clrtrace_case *clrtrace_case_at(const struct clrtrace *trace,
							  size_t index);

// With its parameters: "App.Bench.Sum(N: 100)".
CLRTRACE_API const char *clrtrace_case_name(const struct clrtrace_case *measured);
CLRTRACE_API const char *clrtrace_case_job(const struct clrtrace_case *measured);
CLRTRACE_API const struct clrtrace_process *
clrtrace_case_process(const struct clrtrace_case *measured);
// The iterations that the trace has whole, and their wall time for one operation, or NaN.
CLRTRACE_API size_t clrtrace_case_iterations(const struct clrtrace_case *measured);
CLRTRACE_API double clrtrace_case_ns_per_op(const struct clrtrace_case *measured);

// ---- Samples ----

// Calls `visit` for each sample, in the order of the file, until it returns false. The sample lives
// only for the call.
CLRTRACE_API struct clrtrace_error *
clrtrace_each_sample(const struct clrtrace *trace,
		     bool (*visit)(void *context, const struct clrtrace_sample *sample),
		     void *context);

CLRTRACE_API const struct clrtrace_process *
clrtrace_sample_process(const struct clrtrace_sample *sample);
// UINT64_MAX if the trace does not say.
CLRTRACE_API uint64_t clrtrace_sample_tid(const struct clrtrace_sample *sample);
CLRTRACE_API double clrtrace_sample_time_ms(const struct clrtrace_sample *sample);
CLRTRACE_API uint64_t clrtrace_sample_weight(const struct clrtrace_sample *sample);

// Frame 0 is the leaf. Past the depth, the address is 0. The version is NULL for an unnamed frame.
CLRTRACE_API size_t clrtrace_sample_depth(const struct clrtrace_sample *sample);
CLRTRACE_API uint64_t clrtrace_sample_address(const struct clrtrace_sample *sample, size_t frame);
CLRTRACE_API const struct clrtrace_version *
clrtrace_sample_version(const struct clrtrace_sample *sample, size_t frame);

#ifdef __cplusplus
}
#endif

#endif
