// The facts as they are held between reading and linking. Samples, stacks and losses go straight
// into the trace; lifecycle facts wait here, with pooled strings, to be sorted.
#pragma once

#include "model/link.h"
#include "model/writable.h"

// All that events report of one MethodID, so that one sweep sees it in time order.
struct code_note {
	struct code_fact code; // for the other kinds, only `at`, `method_id` and `size`
	enum note_kind {
		NOTE_LOOKUP_MISSED,
		NOTE_IL_STUB,
		NOTE_COMPILE_BEGAN, // size: of the IL
		NOTE_IL_MAP_BEFORE, // size: entries
		NOTE_CODE,
		NOTE_IL_MAP_AFTER,
	} kind;
	union {
		const struct il_mapping *il_map;
		const struct il_stub *il_stub;
		stack_id stack; // on which the compilation began
	};
};

struct inlined_note {
	struct origin at;
	struct inlining inlining;
	size_t arrival; // orders those of one clock tick
};

// One meaning of a TypeID or a MethodID. An id gets another after its assembly is unloaded.
struct id_note {
	uint32_t pid;
	enum id_kind {
		ID_OF_TYPE,	   // home: its ModuleID
		ID_OF_LOADED_TYPE, // has only a name
		ID_OF_METHOD,	   // home: its TypeID
	} kind;
	uint64_t id, home;
	struct span seen; // from its first event to its last
	uint32_t token, count;
	const char *name;
	const uint64_t *arguments; // `count` TypeIDs
	uint8_t element;

	// For link_types().
	uint32_t parts;
	const struct process *linked_for;
	const struct runtime_type *type;
};

struct facts {
	struct trace *trace;
	struct facts_options options;
	struct clrtrace_error *error; // the first failure
	struct idmap wrappers;	      // the hashes of their folders
	int64_t list_start_ns;
	const char *lossy_file; // the last that had a loss, and all of its losses
	uint64_t file_losses[LOSS_KINDS];
	struct idmap event_stack_ids, pid_aliases;
	struct idmap first_mentions; // by pid, into `processes`; for link_processes()

	struct idmap id_notes; // by the hash of their content, into `ids`
	struct arena id_arguments;

	VEC(struct id_note) ids;
	VEC(struct process_fact) processes;
	VEC(struct thread_fact) threads;
	VEC(struct mapping_fact) mappings;
	VEC(struct symbol_fact) symbols;
	VEC(struct code_note) code;
	VEC(struct inlined_note) inlined;
	VEC(struct interval_fact) intervals;
	VEC(struct module_fact) modules;
	VEC(struct assembly_fact) assemblies;
	VEC(struct runtime_fact) runtimes;
	VEC(struct marker) markers;
	VEC(struct gap_fact) gaps;
};

// How many of the first `size` bytes of a file's name are its folder, or its archive: a member is
// called "ARCHIVE:PATH".
static inline size_t folder_size(const char *name, size_t size)
{
	while (size && name[size - 1] != '/' && name[size - 1] != ':')
		size--;
	return size;
}

// The stages of facts_link(), in order. Each relies on those before it.
MUST_USE struct clrtrace_error *link_parts(struct facts *facts);
MUST_USE struct clrtrace_error *link_perf(struct facts *facts);
MUST_USE struct clrtrace_error *link_processes(struct facts *facts);
MUST_USE struct clrtrace_error *link_threads(struct facts *facts);
MUST_USE struct clrtrace_error *link_runtimes(struct facts *facts);
MUST_USE struct clrtrace_error *link_gaps(struct facts *facts);
MUST_USE struct clrtrace_error *link_modules(struct facts *facts);
MUST_USE struct clrtrace_error *link_methods(struct facts *facts);
MUST_USE struct clrtrace_error *link_inlinings(struct facts *facts);
MUST_USE struct clrtrace_error *link_intervals(struct facts *facts);
MUST_USE struct clrtrace_error *link_lifetimes(struct facts *facts);
MUST_USE struct clrtrace_error *link_types(struct facts *facts);
MUST_USE struct clrtrace_error *link_mappings(struct facts *facts);
MUST_USE struct clrtrace_error *link_coverage(struct facts *facts);

// The first part that is perf's, or the first that is not; or NULL.
const struct part_fact *find_part(const struct trace *trace, bool perf);

// When the process's last rundown ended, or TIME_UNKNOWN. It needs link_runtimes().
int64_t rundown_end_ns(const struct process *process);

// Whether some loss, other than a file's early end, could hide an event.
bool events_may_be_lost(const struct trace *trace);

// The error for two parts that are not one recording.
RETURNS_ERROR struct clrtrace_error *
error_different_recordings(const struct part_fact *a, const struct part_fact *b, const char *why);

// link_processes() makes sure that every fact has one.
static inline struct process *process_of(const struct facts *facts, struct origin at)
{
	return at.pid == PID_KERNEL ? &facts->trace->kernel
				    : WRITABLE(trace_process_at(facts->trace, at.pid, at.time_ns));
}

// The runtime's module that had this id at that time, among the first `count` of the process's
// modules, which link_modules() leaves sorted by id and time. NULL if there is none.
const struct module *runtime_module_at(const struct process *process, size_t count,
				       uint64_t module_id, int64_t time_ns);

// The pid by which the sampler knows the process that calls itself `pid`.
static inline uint32_t outer_pid(const struct facts *facts, uint32_t pid)
{
	uint32_t outer = idmap_get(&facts->pid_aliases, pid);
	return outer == ID_NONE ? pid : outer;
}
