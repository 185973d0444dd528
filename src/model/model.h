// The model: processes, each with its threads, modules, methods and versions.
// model/link.h builds it from facts, the symbolizers add to it through model/build.h, and after
// trace_seal() it is only read. Its pointers are const, so that only src/model can change it.
// Everything lives as long as the trace. Strings are pooled, valid UTF-8 (equal texts have equal
// pointers) and NULL when unknown. Each kind of thing has a dense `index` over the whole trace, so
// an analysis keeps its counts in plain arrays.
#pragma once

#include "base/pool.h"
#include "base/text.h"
#include "model/code_map.h"
#include "model/event_tally.h"
#include "model/facts.h"

// Where an address can fall: a version, or a named reason for having none.
typedef uint32_t location_id;
enum {
	LOCATION_UNKNOWN,
	LOCATION_KERNEL, // a kernel address in no mapping
};

struct location {
	const struct version *version; // NULL exactly when `reason` is not RESOLVED
	const struct module *module;   // or NULL
	enum unresolved_reason reason;
	enum area area;
};

// The image that names a module's precompiled code.
struct module_image {
	const char *file;
	uint64_t base; // 0 if the trace has only file offsets
	enum placed_by placed_by;
	double score; // with PLACED_BY_VOTE
};

// A runtime module for its lifetime, a mapped file, or both.
struct module {
	uint32_t index;
	const char *name; // the file's name without .dll or .exe
	const char *path, *native_path;
	const char *assembly_name; // with version and culture
	uint64_t module_id;	   // 0 unless the runtime reported it
	enum area area;
	struct span live;
	struct file_identity identity;
	bool described;	   // a module event was seen, so the flags below are known
	bool ready_to_run; // the runtime uses its precompiled code
	bool dynamic;
	enum maybe collectible;
	bool load_seen; // it was loaded while the trace ran
	struct module_image image;
	const struct module *namesake; // the process's previous module with this file name
};

struct mapping {
	uint64_t start, end;
	uint64_t file_offset;
	bool whole_image, made_up; // as in struct mapping_fact
	struct span live;
	const struct module *module;   // NULL for memory without a file
	enum unresolved_reason reason; // what an address here is, if it is in no version
	location_id location;
};

// Why a body that can be freed is not live for as long as its own events suggest: its addresses may
// have been another's.
enum withheld {
	NOT_WITHHELD,
	WITHHELD_NO_UNLOADS, // they were not being recorded
	WITHHELD_BY_GAP,
	WITHHELD_UNTRACED, // perf sampled before or after the runtime's events
	WITHHELD_CAUSES
};

// One body of a method. A size of 0 is unknown, and so is an address of 0.
struct version {
	const struct version *next; // in the method's sequence
	const struct method *method;
	enum tier tier;
	enum evidence evidence;
	uint64_t address, cold_address;
	uint32_t size, cold_size;	    // `size` is the hot part's
	uint64_t rejit_id;		    // or REJIT_ID_UNKNOWN
	int64_t load_ns, unload_ns, jit_ns; // or TIME_UNKNOWN; `jit_ns` is a duration
	struct span live;		    // when its addresses are its own
	struct span listed;		    // from the first rundown that has it to the last
	enum withheld withheld;
	location_id location;
	bool made_up;	 // `address` serves look-ups only, and is not reported
	bool in_rundown; // a rundown lists it, whatever its evidence
	bool unverified; // only an image says where it lies, and that may not be the build that ran
	enum rejection rejection : 8;	       // only a load says so
	const struct version_details *details; // or NULL
};

// What only some traces say about a version.
struct version_details {
	uint64_t compiler_tid;
	uint32_t il_size;
	uint32_t inlining_count, il_map_count;
	const struct inlining *inlinings; // with the refusals, as the JIT reported them
	const struct il_mapping *il_map;  // by native offset
	// These three only with `facts_options.startup`.
	stack_id caller_stack; // for version_callers(), or STACK_NONE
	bool lookup_missed;    // the runtime looked for precompiled code, and had none to use
	const struct il_stub *il_stub; // or NULL
};

// One MethodID for its lifetime, or one symbol.
struct method {
	uint32_t index;
	uint32_t token; // or 0
	// "type.method"; the bare method without a type; "module!token" when neither is known.
	const char *full_name; // not pooled, as nearly all differ
	struct method_name name;
	const char *type_arguments; // the method's own: "System.Int32,System.__Canon"
	const struct instantiation *instantiation;     // see model/types.h; or NULL
	const struct module *module;		       // or NULL
	uint64_t method_id;			       // or 0
	bool dynamic, generic, shared;		       // as in struct code_fact
	const struct version *versions, *last_version; // once sealed, in sequence order
	// Its other bodies may be listed under a namesake, as nothing says which belong together.
	bool unpaired;
	// Only events give `cause`. Metadata or IL could show another, which would then come first.
	bool cause_is_tentative;
	// It is the runtime's code around a runtime-async method: a thunk or a resumption stub.
	enum maybe thunk;
	// Why its first body was jitted, if that was asked: see profile/jitted.h.
	enum jit_cause cause;
	const char *cause_detail;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a new name.
#define method_each_version(item, method) \
	for (const struct version *item = (method)->versions; (item); (item) = (item)->next)
// NOLINTEND(bugprone-macro-parentheses)

struct thread {
	uint32_t index;
	uint64_t tid;
	const char *name;
	struct span live;
	const struct process *process;
};

struct runtime {
	bool present; // any sign that the process ran .NET
	bool framework;
	const char *version, *arch, *os, *library_path;
};

// What the trace holds about a process, and so what an absence proves.
struct coverage {
	bool method_loads;     // JIT loads were being recorded
	bool entry_points;     // R2RGetEntryPoint events were
	bool inlining;	       // inlining events were
	bool il_maps;	       // loads came with their IL maps
	bool from_start;       // recording began before the runtime did
	bool rundown;	       // some rundown of methods
	bool rundown_complete; // a rundown at the end, whole
	bool exit_unloads;     // the runtime listed its jitted code as it exited
	bool loads_missed;     // a jitted body has no load, though a later one of its method has
	bool lossless;	       // no loss that could hide an event
	bool only_cut;	       // no such loss, but that a file ends early
	bool iterations_lost;  // a gap may have taken measured iterations, or their marks
	bool outlasted;	       // perf went on sampling after the runtime's events had ended
};

// One process id for its lifetime.
struct process {
	uint32_t index;
	uint32_t pid; // PID_UNKNOWN holds the samples of threads whose process is unknown
	const char *name, *command_line;
	struct span live;
	const struct process *parent; // that forked it, or NULL
	struct span inherited;	      // with a parent: from the fork to the first exec
	struct runtime runtime;
	struct coverage coverage;
	VEC(const struct thread *) threads;
	VEC(const struct module *) modules;
	VEC(const struct mapping *) mappings;
	VEC(const struct method *) methods; // once sealed, in order of first load
	struct {
		const struct method *const *items;
		size_t count;
	} timed_methods; // once sealed: the last of `methods`, of which some body has a `load_ns`
	VEC(struct marker) markers;		// in time order
	VEC(const struct runtime_type *) types; // all that the methods' instantiations lead to
	VEC(struct interval) intervals;		// see model/startup.h
	VEC(struct symbol_fact) symbols;	// in the order emitted; for the symbolizers only
	const struct gap_index *gaps;		// see model/gaps.h; NULL without any
	// Where the samples go that a body's `withheld` keeps from it; 0 if there is no such body.
	location_id withheld[WITHHELD_CAUSES];
	struct idmap last_module_by_file; // by pool_id() of the name in lower case, into `modules`
	struct code_map code, mapped;	  // see process_refresh()
	bool code_changed, mappings_changed;
	bool kernel_at_2_gib; // as on 32-bit Windows
};

struct counter {
	enum sampler sampler;
	uint64_t number;
	struct counter_fact description;
	uint64_t samples, idle_samples;
	struct sample_log *log;
};

enum {
	LOSS_CAUSES_KEPT = 3
};

struct loss_tally {
	uint64_t count, reports;
	const char *causes[LOSS_CAUSES_KEPT]; // "FILE: at offset N: CAUSE"
};

// The stack of an event that is no sample, and the first and last time that it was seen.
struct event_stack {
	uint32_t pid;
	stack_id stack;
	int64_t first_ns, last_ns;
};

struct settings {
	const struct settings *next;
	uint32_t pid;
	const struct setting *items;
	size_t count;
};

struct trace {
	const char *path;
	const struct format_traits *format;
	enum recorder recorder;
	bool rundown_omitted;		 // see facts_rundown_omitted()
	const struct settings *settings; // a list, for process_settings()
	uint32_t format_version;	 // or 0
	unsigned pointer_size;		 // or 0
	int64_t start_ns, end_ns;	 // reports count from `start_ns`
	int64_t start_unix_ms;		 // or TIME_UNKNOWN
	struct event_tally event_counts; // sorted
	VEC(struct part_fact) parts;
	struct loss_tally losses[LOSS_KINDS];
	finding_list findings; // those of readers and symbolizers
	VEC(struct file *) attachments;

	VEC(struct counter) counters;
	const struct counter *counter; // the one that is replayed, or NULL without samples

	VEC(const struct process *) processes; // by pid, then time
	struct idmap pid_aliases;	       // see facts_pid_alias()
	// The kernel's mappings and symbols. It is no member of `processes`: a process that needs
	// one of its mappings gets a copy.
	struct process kernel;
	VEC(struct location) locations;
	uint32_t *method_of; // once sealed, by location: the index of its version's method, or
			     // ID_NONE
	uint32_t thread_count, module_count, method_count;

	struct pool strings;
	struct arena arena;
	struct stacks *stacks;
	VEC(struct event_stack) event_stacks;
	size_t mapping_count;
	struct text scratch;
};

void trace_destroy(struct trace *trace);
DEFINE_AUTO(trace_destroy, struct trace)

// Milliseconds from the start of the trace.
static inline double trace_ms(const struct trace *trace, int64_t time_ns)
{
	return ns_to_ms(time_ns - trace->start_ns);
}

// The lifetime of `pid` at that time, or NULL if the trace never mentions it.
const struct process *trace_process_at(const struct trace *trace, uint32_t pid, int64_t time_ns);

// NULL if the recording does not say.
const struct settings *process_settings(const struct trace *trace, const struct process *process);

// "NAME=VALUE NAME=VALUE", or "none".
void text_add_settings(struct text *text, const struct settings *settings);

// False if a file was cut or damaged. Events that the recorder dropped do not count.
bool trace_is_complete(const struct trace *trace);

// Whether the samples are EventPipe's, which takes every thread at a safe point, running or not.
static inline bool trace_samples_all_threads(const struct trace *trace)
{
	return trace->counter && trace->counter->sampler == SAMPLER_EVENTPIPE;
}

// Events and records that the recorder dropped.
uint64_t trace_events_lost(const struct trace *trace);

// Whether the finding is about the whole trace or about `process`. If that is NULL, every one is.
static inline bool finding_concerns(const struct finding *finding, const struct process *process)
{
	return !process || finding->pid == PID_UNKNOWN || finding->pid == process->pid;
}

static inline bool is_ngen_path(const char *path)
{
	return ends_with_nocase(path, ".ni.dll") || ends_with_nocase(path, ".ni.exe");
}

// Hot and cold parts together.
static inline uint64_t version_size(const struct version *version)
{
	return (uint64_t)version->size + version->cold_size;
}

// What is reported of a version: 0 where it is unknown or made up.
static inline uint64_t reported_address(const struct version *version)
{
	return version->made_up ? 0 : version->address;
}

static inline uint64_t reported_size(const struct version *version)
{
	return version->made_up ? 0 : version_size(version);
}

// Whether the version comes from a list of only those bodies that samples fell in: the symbols of
// nettrace 6, or the names that perf script printed.
static inline bool version_listed_for_samples(const struct version *version)
{
	bool side_file =
		version->evidence == EVIDENCE_PERF_MAP || version->evidence == EVIDENCE_JITDUMP;
	return version->evidence == EVIDENCE_SYMBOLS || (side_file && version->made_up);
}

// The runtime's own files list every body that it compiled.
static inline bool version_listed_with_all(const struct version *version)
{
	return (version->evidence == EVIDENCE_PERF_MAP || version->evidence == EVIDENCE_JITDUMP) &&
	       !version->made_up;
}

static inline bool version_timed_by_jitdump(const struct version *version)
{
	return version->evidence == EVIDENCE_JITDUMP && version->load_ns != TIME_UNKNOWN;
}

// Whether it came from the JIT, and replaced no other.
static inline bool version_is_first_jitted(const struct version *version)
{
	if (version->rejit_id != REJIT_ID_UNKNOWN)
		return tier_is_jitted(version->tier) && !version->rejit_id;
	return version->tier >= TIER_MIN_OPTS &&
	       (version->tier < TIER_1_OSR || version->tier == TIER_JIT);
}

static inline bool process_has_version(const struct process *process,
				       bool (*wanted)(const struct version *version))
{
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			if (wanted(version))
				return true;
		}
	}
	return false;
}

static inline bool method_has_tier(const struct method *method, enum tier tier)
{
	method_each_version(version, method) {
		if (version->tier == tier)
			return true;
	}
	return false;
}

// False for a stub, a thunk and a native symbol, though they may carry a managed method's name.
static inline bool method_is_managed(const struct method *method)
{
	return method->versions->tier != TIER_NATIVE && method->versions->tier != TIER_STUB &&
	       method->thunk != MAYBE_YES;
}

// Whether `details` lists all that was inlined into this body; without details that is nothing.
static inline bool version_inlinings_known(const struct process *process,
					   const struct version *version)
{
	return process->coverage.inlining && tier_is_jitted(version->tier) &&
	       version->jit_ns != TIME_UNKNOWN;
}

// What all sources spell alike: a symbol does not always show that its method is generic.
const char *bare_signature(const struct method_name *name);

// "type.method", or the bare method without a type.
void text_add_full_name(struct text *text, const struct method_name *name);

// Whether the trace holds the load of every body that the JIT made for `method`.
bool process_saw_every_load(const struct process *process, const struct method *method);

// Whether the method began as precompiled code for which there is no event.
bool method_implies_body(const struct process *process, const struct method *method);

// What covered `address` at `time_ns`: code first, else a mapping. The caller steps a return
// address back. Narrows `*stable`, which may be NULL, as code_map_find() does.
location_id process_find(const struct process *process, uint64_t address, int64_t time_ns,
			 struct span *stable);

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}
