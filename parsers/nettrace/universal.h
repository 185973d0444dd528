// The Universal providers, in which `dotnet-trace collect-linux` writes what it gets from the
// kernel: processes, mappings, symbols and samples. Their events are known by name, as their ids
// vary.
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "parsers/nettrace/file.h"

// ---- mapped.c ----
// The mappings of the Universal providers, for the events that refer to one by its id. They are
// emitted last, once it is known which of them a process only inherited.

struct mapped {
	struct mapping_fact fact;
	uint64_t origin;	       // the same in the copies that a fork makes
	uint64_t left_start, left_end; // what no unload has taken from its ends
};

// All zero is empty.
struct mapped_table {
	VEC(struct mapped) list;
	struct idmap by_id;
	struct idmap count_at_exec; // by pid: how many mappings there were then
	VEC(struct file_identity) identities;
	struct id_table identity_by_id;
	struct arena paths;
};

void mapped_table_deinit(struct mapped_table *table);

// What cannot be understood stays unknown.
MUST_USE struct clrtrace_error *mapped_define_identity(struct mapped_table *table, uint64_t id,
						       struct cursor json);

// `pid` is that of the event, even for a mapping of the kernel.
MUST_USE struct clrtrace_error *mapped_add(struct mapped_table *table, uint32_t pid, uint64_t id,
					   uint64_t identity_id,
					   const struct mapping_fact *mapping);

// NULL if there is none. Lent until the table changes.
struct mapped *mapped_find(const struct mapped_table *table, uint32_t pid, uint64_t id);

// The recorder gives a forked child all of its parent's mappings, and takes none away at an exec.
MUST_USE struct clrtrace_error *mapped_note_exec(struct mapped_table *table, uint32_t pid);

// Leaves out the copies that an exec ended. What is logged as an exec may only be a running
// process being listed, so of those that share a mapping, the first to have one keeps it.
MUST_USE struct clrtrace_error *mapped_emit_all(const struct mapped_table *table,
						struct facts *facts);

// A mapping ends with its last byte. Until then its unloaded parts hold no code to be sampled.
void mapped_unload(struct mapped *mapped, struct facts *facts, int64_t time_ns, uint64_t start,
		   uint64_t size);

// ---- universal.c ----

// Start one with only `file` set.
struct universal {
	const struct nettrace_file *file;
	struct mapped_table mapped;
	struct idmap exited; // by pid: 1 from an exit until the id is used again
	bool maps_end_late;
	struct symbol_fact held_symbol; // unless its size is 0
	struct text held_name, text;
	struct {
		bool known;
		counter_id id;
	} counters[2];
};

// A row with its ids looked up.
struct universal_event {
	struct origin at;
	stack_id stack;
	struct cursor payload;
};

// Emits the facts of one event. A bad payload fails its cursor.
typedef struct clrtrace_error *universal_decoder(struct universal *universal,
						 struct universal_event *event);

void universal_deinit(struct universal *universal);

bool universal_provides(const char *provider);

// NULL for an event that is of no use.
universal_decoder *universal_decoder_for(const char *provider, const char *name);

// Emits what was held back. Call it after the last event.
void universal_finish(struct universal *universal);
