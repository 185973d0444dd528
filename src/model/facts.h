// Facts: what a trace says, free of its format. This is all that a reader knows of the model.
//
// Facts may come in any order. Strings are borrowed for the call, may be NULL when unknown, and
// need not be valid UTF-8. No call returns an error: the first failure sticks and later facts are
// dropped, so a reader calls facts_check() once a block and stops when it fails.
#pragma once

#include "base/clock.h"
#include "findings/loss.h"
#include "model/event.h"
#include "model/terms.h"
#include "os/file.h"

struct facts;

// The first failure, or a request to stop.
MUST_USE struct clrtrace_error *facts_check(struct facts *facts);

// Fails the reading with `error`, unless that is NULL.
void facts_fail(struct facts *facts, struct clrtrace_error *error);

// ---- The recording ----

// What a format can show. Nothing above the readers knows a format in any other way.
struct format_traits {
	const char *name; // as in JSON: "nettrace", "etl", ...
	enum recorder recorder;
	bool windows;		// so native code has PDBs, and a 32-bit kernel lies at 2 GiB
	bool samples_only;	// it has no events of the runtime
	bool ends_with_session; // the runtime's events were recorded up to its end, and no further
	// A recording may be split into files that cover the same time, or lie this far apart.
	int64_t split_within_ns;
};

// One file of the recording, emitted once it is read. Side files such as maps are no parts.
// The parts must meet in time, or the model refuses them as different recordings.
struct part_fact {
	const char *name;
	const struct format_traits *format; // static
	uint32_t format_version;	    // 0 if it has none
	unsigned pointer_size;		    // 0 if unknown
	int64_t start_ns, end_ns;	    // TIME_UNKNOWN if it holds no time
	int64_t start_unix_ms;		    // the wall clock at start_ns, or TIME_UNKNOWN
	const char *arch;		    // "x64", "x86", "arm64", "arm"
	uint32_t runtime_pid;		    // of the one runtime that wrote all of it, or 0
	uint64_t losses[LOSS_KINDS];	    // left to the model: what was reported under its name
};

void facts_part(struct facts *facts, const struct part_fact *part);

size_t facts_part_count(const struct facts *facts);

// The file `name` states that those beside and below it are one recording. `format`, if not NULL,
// is reported in place of theirs.
void facts_wrapper(struct facts *facts, const char *name, const struct format_traits *format);

// Who made the recording, where its format does not tell.
void facts_recorder(struct facts *facts, enum recorder recorder);

// The recorder had loads and entry points on, and so asked for no rundown.
void facts_rundown_omitted(struct facts *facts);

// An environment variable that shapes code generation.
struct setting {
	const char *name, *value;
};

// All that a process had. Those of PID_UNKNOWN go for each .NET process without its own.
void facts_settings(struct facts *facts, uint32_t pid, const struct setting *settings,
		    size_t count);

// A file that came with the trace and may name code: a PDB, an image, debug symbols. It is known
// by `file->name`. Takes over `file`.
void facts_attachment(struct facts *facts, struct file *file);

#define OFFSET_NONE UINT64_MAX

// Raises a loss counter. The first few causes of each kind are kept, with file and offset.
PRINTF_LIKE(6, 7)
void facts_loss(struct facts *facts, enum loss kind, uint64_t count, const char *file,
		uint64_t offset, const char *cause, ...);

// What a gap may have taken.
enum {
	GAP_EVENTS = 0x1, // of the runtime and of event sources
	GAP_EVENTPIPE_SAMPLES = 0x2,
	GAP_SYSTEM_SAMPLES = 0x4, // perf's and ETW's
	GAP_EVERYTHING = 0x7,
};

#define TID_ANY TID_UNKNOWN

// When a loss happened. A reader that cannot tell gives the widest span and the most threads that
// are possible. A cut is a gap that never ends.
struct gap_fact {
	unsigned hides;
	struct span span; // both ends included
	uint32_t pid;	  // PID_UNKNOWN for all processes
	uint64_t tid;	  // whose events they were, or TID_ANY
};

// Goes with each facts_loss() that may have taken events or samples.
void facts_gap(struct facts *facts, struct gap_fact gap);

static inline struct gap_fact gap_in_all(unsigned hides, struct span span)
{
	return (struct gap_fact){hides, span, PID_UNKNOWN, TID_ANY};
}

// For one event that could not be read.
static inline struct gap_fact gap_at(unsigned hides, struct origin at)
{
	return (struct gap_fact){hides, {at.time_ns, at.time_ns}, at.pid, at.tid};
}

// Raises a FINDING() about the whole trace.
PRINTF_LIKE(3, 4)
void facts_raise(struct facts *facts, enum finding_id id, const char *message, ...);

// Every record is counted, under a key such as "provider/id". Readers add up and emit the sums.
void facts_count_events(struct facts *facts, const char *key, uint64_t count);

// Whether someone wants each record. If so, pass every one to facts_list_event(), after
// facts_list_start() has said when the file begins.
bool facts_listing(const struct facts *facts);
void facts_list_start(struct facts *facts, int64_t start_ns);
void facts_list_event(struct facts *facts, const struct event *event);

// ---- Processes, threads and what the system mapped ----

// The system reuses ids, so each begin opens a new lifetime. SEEN only says that it was alive.
enum life {
	LIFE_BEGAN,
	LIFE_SEEN,
	LIFE_ENDED
};

struct process_fact {
	enum life life;
	int64_t time_ns;
	uint32_t pid;
	uint32_t forked_from; // with LIFE_BEGAN: inherits that process's name and mappings; or 0
	bool exec;	      // its mappings end here
	const char *name, *command_line, *arch; // the latest known value of each wins
};

void facts_process(struct facts *facts, const struct process_fact *process);

struct thread_fact {
	enum life life;
	struct origin at;
	const char *name;
};

void facts_thread(struct facts *facts, const struct thread_fact *thread);

// The process that the sampler knows as `outer` calls itself `inner`, as in a container.
// Runtime facts and symbols of `inner` go to `outer`.
void facts_pid_alias(struct facts *facts, uint32_t inner, uint32_t outer);

struct pdb_identity {
	struct guid guid;
	uint32_t age;
	const char *path;
};

// What tells one build of a file from another. Zeros are unknown.
struct file_identity {
	struct pdb_identity native_pdb, il_pdb;
	uint32_t pe_timestamp, pe_size;
	uint64_t inode; // on the machine that recorded
	uint8_t build_id_size;
	uint8_t build_id[32];
};

// Fills in what `identity` lacks.
void identity_fill(struct file_identity *identity, const struct file_identity *more);

// Executable memory. A mapping that is SEEN or ENDED without having BEGUN was there from the
// start. Facts with one pid, start and path are merged. A later mapping hides an earlier one.
struct mapping_fact {
	enum life life;
	int64_t time_ns;
	uint32_t pid; // or PID_KERNEL
	uint64_t start, size;
	uint64_t file_offset; // or OFFSET_NONE
	bool whole_image;     // `start` is the image's base, and `file_offset` means nothing
	bool made_up;	      // the reader chose the addresses, for a format that gives only names
	const char *path;     // NULL for memory without a file, such as the JIT's
	struct file_identity identity;
};

void facts_mapping(struct facts *facts, const struct mapping_fact *mapping);

// A named range from outside the runtime's events: a jitdump, a perf map, a symbol table.
struct symbol_fact {
	enum evidence evidence;
	// When the code appeared, or TIME_UNKNOWN. With EVIDENCE_SYMBOLS: a time at which its file
	// was mapped there. Other files that come at the address then do not get the name.
	int64_t time_ns;
	uint32_t pid; // or PID_KERNEL
	uint64_t start, size;
	const char *name; // as the producer spelled it
	bool partial; // the range is only what was seen of the code, as in the text of perf script
	uint16_t machine;    // of `code`, as in ELF
	const uint8_t *code; // its `size` bytes, or NULL; only if facts_want_code()
};

void facts_symbol(struct facts *facts, const struct symbol_fact *symbol);

// ---- Samples ----

// A source of samples: EventPipe's sampler, a timer, one hardware counter, one perf event.
// A report shows one counter at a time.
struct counter_fact {
	const char *name;	 // what --counter calls it
	double interval_ms;	 // 0 if unknown, or if it does not count time
	uint64_t interval;	 // events between samples, for a counter that does not count time
	const char *weight_unit; // NULL if its samples have no weight
	uint32_t depth_limit;	 // where the producer cuts stacks, or 0
	bool frame_pointers;	 // its stacks are known to be walks of frame pointers
	bool measures_cpu;	 // CPU time or cycles: shown by default
};

typedef uint32_t counter_id;
typedef uint32_t stack_id;
#define STACK_NONE 0

// The same sampler and `number` give the same counter.
counter_id facts_counter(struct facts *facts, enum sampler sampler, uint64_t number);

// May come at any time. The last one holds.
void facts_describe_counter(struct facts *facts, counter_id counter,
			    const struct counter_fact *description);

// Interns a stack of little-endian addresses, leaf first, which need not be aligned. One that is
// deeper than LIMIT_STACK_DEPTH loses its root. An empty one is STACK_NONE.
stack_id facts_stack(struct facts *facts, const void *frames, size_t depth, unsigned pointer_size);

struct raw_stack {
	const void *frames;
	size_t depth;
};

// The same for several, which is faster.
void facts_stacks(struct facts *facts, const struct raw_stack *stacks, size_t count,
		  unsigned pointer_size, stack_id *ids);

struct sample_fact {
	struct origin at; // the pid may be PID_UNKNOWN
	counter_id counter;
	stack_id stack;	 // with only the sampled address, if that is all there is
	uint64_t weight; // used if the counter has a weight_unit
	bool external;	 // EventPipe: the thread was outside managed code
};

void facts_sample(struct facts *facts, const struct sample_fact *sample);

// Samples of the idle thread, which belong to no process.
void facts_idle_samples(struct facts *facts, counter_id counter, uint64_t count);

// The stack of an event that is no sample. All its frames are return addresses: they show which
// code ran, and help to find the load addresses of images. It comes right after the facts of its
// event, and with the same origin.
void facts_event_stack(struct facts *facts, struct origin at, stack_id stack);

// ---- The runtime. Only parsers/clr emits these. ----

enum event_kind {
	EVENT_LOAD,
	EVENT_UNLOAD,
	EVENT_RUNDOWN,
	EVENT_ENTRY_POINT
};

struct method_name {
	const char *type, *method, *signature;
};

static inline bool same_method_name(const struct method_name *a, const struct method_name *b)
{
	return !compare_text(a->method, b->method) && !compare_text(a->type, b->type) &&
	       !compare_text(a->signature, b->signature);
}

// Why a body was jitted although a precompiled one exists.
enum rejection {
	NOT_REJECTED,
	REJECTED_BY_RUNTIME, // one of its fix-ups failed
	REJECTED_BY_PROFILER,
};

struct code_fact {
	struct origin at;
	enum event_kind kind;
	enum tier tier;
	uint64_t method_id, module_id, rejit_id;
	uint64_t start;
	uint32_t size, token;
	bool dynamic, generic;
	bool shared; // one body serves all reference types: System.__Canon is among its arguments
	bool cold;   // the split-off part of a body
	enum rejection rejection;
	struct method_name name;
};

void facts_code(struct facts *facts, const struct code_fact *code);

void facts_compile_began(struct facts *facts, struct origin at, uint64_t method_id,
			 uint32_t il_size);

// What the JIT decided about one call site.
struct inlining {
	struct method_name inliner, inlinee;
	const char *refusal; // the JIT's reason, or NULL if it inlined the call
	bool nested;	     // the inliner is not the method that is being compiled
};

// For the compilation under way on this thread.
void facts_inlining(struct facts *facts, struct origin at, const struct inlining *inlining);

enum {
	IL_NO_MAPPING = -1,
	IL_PROLOG = -2,
	IL_EPILOG = -3
};

struct il_mapping {
	uint32_t native_offset;
	int32_t il_offset;
};

// IL maps are large, and are kept only when asked for.
bool facts_want_il_maps(const struct facts *facts);
bool facts_want_code(const struct facts *facts);

// The map of the body that this thread reported last, or with `comes_first` of its next.
// The map's own ReJITID cannot say which: before .NET 7 it is always 0.
void facts_il_map(struct facts *facts, struct origin at, uint64_t method_id, bool comes_first,
		  const struct il_mapping *entries, size_t count);

// The facts of start-up are many, and are kept only when asked for: see model/startup.h.
bool facts_want_startup(const struct facts *facts);

enum interval_kind {
	INTERVAL_LOOKUP, // for a method's ReadyToRun code, with the fix-ups that it needs
	INTERVAL_TYPE_LOAD,
	INTERVAL_ASSEMBLY_LOAD,
};

// The start or the stop of a struct interval.
struct interval_fact {
	struct origin at;
	enum interval_kind kind;
	bool stop, succeeded;
	uint64_t id; // the MethodID, or the number of a type load. An assembly goes by `name`.
	const char *name, *path;
};

void facts_interval(struct facts *facts, const struct interval_fact *interval);

enum {
	IL_STUB_REVERSE = 0x1, // native code calls managed code
	IL_STUB_COM = 0x2,
	IL_STUB_DELEGATE = 0x8,
	IL_STUB_VARARG = 0x10,
	IL_STUB_UNMANAGED_CALLI = 0x20,
	IL_STUB_STRUCT_MARSHAL = 0x40,
};

// What an interop stub was made for. Later P/Invokes with the same signature may share it.
struct il_stub {
	uint32_t flags;
	uint32_t token; // of `target`, or 0
	uint64_t module_id;
	struct method_name target; // the P/Invoke or the delegate's Invoke; `method` may be NULL
};

void facts_il_stub(struct facts *facts, struct origin at, uint64_t method_id,
		   const struct il_stub *stub);

// TypeIDs of 8 bytes each, little-endian, which need not be aligned.
struct type_ids {
	const void *ids;
	uint32_t count;
};

struct type_fact {
	struct origin at;
	uint64_t type_id, module_id;
	uint32_t token;
	uint8_t element;  // of ECMA-335. An enum has that of its values.
	const char *name; // with its arguments, but without the types around it
	struct type_ids arguments;
};

void facts_type(struct facts *facts, const struct type_fact *type);

// `name` is whole, with its arguments in angle brackets.
void facts_type_loaded(struct facts *facts, struct origin at, uint64_t type_id, const char *name);

// It comes before each event about the method's code.
struct instantiation_fact {
	struct origin at;
	uint64_t method_id, type_id;
	uint32_t token;
	struct type_ids arguments; // the method's own
};

void facts_instantiation(struct facts *facts, const struct instantiation_fact *method);

struct module_fact {
	struct origin at;
	enum event_kind kind;
	uint64_t module_id, assembly_id;
	bool dynamic, ready_to_run;
	const char *path, *native_path;
	struct pdb_identity il_pdb, native_pdb;
};

void facts_module(struct facts *facts, const struct module_fact *module);

struct assembly_fact {
	struct origin at;
	uint64_t assembly_id;
	bool collectible;
	const char *full_name;
};

void facts_assembly(struct facts *facts, const struct assembly_fact *assembly);

struct runtime_fact {
	struct origin at;
	bool at_startup; // and not in a rundown
	bool framework;	 // .NET Framework
	const char *version, *library_path, *command_line, *os, *arch;
};

void facts_runtime(struct facts *facts, const struct runtime_fact *runtime);

enum marker_kind {
	MARKER_TIERING_SETTINGS, // value: SETTING_* flags
	MARKER_TIERING_PAUSE,
	MARKER_TIERING_RESUME, // value: new methods
	MARKER_BATCH_START,    // value: methods pending
	MARKER_BATCH_STOP,     // value: methods compiled
	MARKER_RUNDOWN_BEGIN,  // of the rundown at the end
	MARKER_RUNDOWN_END,
	MARKER_SAMPLER_THREAD,	// this thread takes EventPipe's samples
	MARKER_EXITING,		// the core library was unloaded; the model adds these
	MARKER_BENCHMARK_START, // name
	MARKER_BENCHMARK_STOP,	// name
	MARKER_ITERATION_START, // BenchmarkDotNet's WorkloadActual; value: operations
	MARKER_ITERATION_STOP,	// the same
};

enum {
	SETTING_QUICK_JIT = 0x1,
	SETTING_QUICK_JIT_FOR_LOOPS = 0x2,
	SETTING_TIERED_PGO = 0x4,
	SETTING_READY_TO_RUN = 0x8,
};

struct marker {
	struct origin at;
	enum marker_kind kind;
	uint64_t value;
	const char *name;
	// The model sets it on the stop of a pause, a batch or an iteration, if the last start
	// before it is surely its own.
	bool paired;
};

void facts_marker(struct facts *facts, const struct marker *marker);
