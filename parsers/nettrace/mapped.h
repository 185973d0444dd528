// The mappings of the Universal providers, for the events that refer to one by its id. They are
// told last, once it is known which of them a process only inherited.
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "model/facts.h"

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
	struct arena paths;
};

void mapped_table_deinit(struct mapped_table *table);

// `pid` is that of the event, even for a mapping of the kernel. The identity's paths are borrowed.
MUST_USE struct clrtrace_error *mapped_add(struct mapped_table *table, uint32_t pid, uint64_t id,
					   const struct mapping_fact *mapping);

// NULL if there is none. Lent until the table changes.
struct mapped *mapped_find(const struct mapped_table *table, uint32_t pid, uint64_t id);

// The recorder gives a forked child all of its parent's mappings, and takes none away at an exec.
MUST_USE struct clrtrace_error *mapped_note_exec(struct mapped_table *table, uint32_t pid);

// Leaves out the copies that an exec ended. What is told as an exec may only be a running process
// being listed, so of those that share a mapping, the first to have one keeps it.
MUST_USE struct clrtrace_error *mapped_emit_all(const struct mapped_table *table,
						struct facts *facts);

// A mapping ends with its last byte. Until then its unloaded parts hold no code to be sampled.
void mapped_unload(struct mapped *mapped, struct facts *facts, int64_t time_ns, uint64_t start,
		   uint64_t size);
