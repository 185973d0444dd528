// The samples of a recording, by source: the timer, or one hardware counter. All zero is empty.
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "base/pool.h"
#include "base/vec.h"
#include "model/facts.h"
#include "os/spill.h"

// ---- sorter.c ----
// Puts any number of rows in time order within bounded memory: it sorts runs, spills them, and
// merges them as they are read. A file is in order only for each processor, and not even so if it
// is a circular log or one file of several.

// Only `order` counts here. keys.c and join.c give the rest its meaning.
struct sorter_row {
	uint64_t order;
	int64_t other_ns;
	uint64_t value;
	uint32_t thread, pid;
	uint64_t kind;
};

// All zero is an empty sorter that goes upwards, and keeps equal rows in the order added.
struct sorter {
	bool backward; // the exact reverse of that
	VEC(struct sorter_row) unsorted;
	struct spill spill;
	VEC(struct sorter_run *) runs; // while they are merged, a heap
};

void sorter_deinit(struct sorter *sorter);

MUST_USE struct clrtrace_error *sorter_add(struct sorter *sorter, const struct sorter_row *row);

typedef struct clrtrace_error *row_visitor(void *context, const struct sorter_row *row);

// Visits every row in order, and leaves the sorter empty.
MUST_USE struct clrtrace_error *sorter_drain(struct sorter *sorter, row_visitor *visit,
					     void *context);

// ---- parts.c ----
// The frames of stack parts, kept in a spill until the samples that they belong to are known.
// All zero is an empty store.

// A handle on a kernel part or a user part of a stack. Equal frames mostly get equal handles.
union part {
	struct {
		uint64_t offset : 48;
		uint64_t depth : 14; // a record holds no more
		uint64_t user : 1;   // its root is in user space
		uint64_t by_key : 1;
	};
	uint64_t bits; // 0 for no part at all
};

// A part that exists, but whose frames are not to be had.
static inline union part part_unknown(bool user)
{
	return (union part){.user = user, .by_key = true};
}

static inline bool part_is_unknown(union part part)
{
	return part.bits && part.depth == 0;
}

struct parts {
	struct spill frames;
	struct spill_reader reader;
	VEC(struct recent_part) recent;
	struct idmap by_hash;
};

void parts_deinit(struct parts *parts);

// Frees what serves to find equal frames. Handles stay good; later parts only take more room.
void parts_forget(struct parts *parts);

// `frames` is what is left of a record: addresses from leaf to root, at least one.
MUST_USE struct clrtrace_error *parts_add(struct parts *parts, struct cursor frames,
					  unsigned pointer_size, union part *part);

// Copies the part's frames as little-endian 64-bit addresses. Nothing may be added afterwards.
MUST_USE struct clrtrace_error *parts_read(struct parts *parts, union part part, uint64_t *frames);

// `pointer_size` is the kernel's.
static inline bool in_kernel_space(uint64_t address, unsigned pointer_size)
{
	return address >> (8 * pointer_size - 1);
}

// ---- join.c ----
// Joins samples with their stacks. A stack comes in records of its own, as a kernel part and a user
// part that name the sample only by its time and thread, and that may lie anywhere in the
// recording. So all are noted first and then swept in time order. All zero is an empty join.

// The event that a stack was taken for.
struct stack_owner {
	int64_t time_ns;
	uint32_t thread; // from join_thread()
	uint32_t pid;	 // or PID_UNKNOWN
};

// Thread 0 runs on all processors at once, so it gets a number for each.
uint32_t join_thread(uint32_t tid, uint16_t processor);
bool join_thread_is_idle(uint32_t thread);

struct join {
	struct parts parts;
	struct sorter timeline;
	bool has_samples;
	bool files_overlap; // in time, so that two may hold the same sample
	uint64_t repeated;  // samples that join_run() left out for that reason
	bool doubt_keys;    // a key may stand for the wrong frames
};

void join_deinit(struct join *join);

struct sample_origin {
	uint32_t source; // is the caller's, and comes back with the sample
	uint32_t file;	 // of the recording
	bool in_dpc;	 // or in an interrupt
};

MUST_USE struct clrtrace_error *join_add_sample(struct join *join, struct stack_owner sample,
						uint64_t address, struct sample_origin origin);

// `written_ns` is the time of the part's own record.
MUST_USE struct clrtrace_error *join_add_part(struct join *join, struct stack_owner owner,
					      int64_t written_ns, union part part);

enum stack_fate {
	STACK_JOINED,
	STACK_MISSING,	  // no record names the sample
	STACK_UNRESOLVED, // a part's frames are unknown or in doubt
	STACK_ELSEWHERE,  // it does not start at the sampled address
	STACK_FATES
};

struct joined_sample {
	struct origin at;
	uint32_t source;
	stack_id stack; // only the sampled address, unless it was joined
	enum stack_fate fate;
};

typedef void joined_visitor(void *context, const struct joined_sample *sample);

// Visits every sample once. Nothing may be added afterwards.
MUST_USE struct clrtrace_error *join_run(struct join *join, struct facts *facts,
					 joined_visitor *visit, void *context);

// ---- keys.c ----
// Stack keys. With stack compression on, Windows writes a key in place of a part's frames, and the
// frames only when the key leaves its cache or the session ends. Keys are reused, so each use takes
// the next definition in time: a sweep backward meets that one last. All zero is empty.

struct keys {
	struct sorter timeline;
	bool run_down; // the session listed the keys that were left at its end
};

// Times are those of the records themselves.
MUST_USE struct clrtrace_error *keys_use(struct keys *keys, int64_t time_ns, uint64_t key,
					 bool user, struct stack_owner owner);
MUST_USE struct clrtrace_error *keys_define(struct keys *keys, int64_t time_ns, uint64_t key,
					    union part part);

// Adds the part of every use to `join`.
MUST_USE struct clrtrace_error *keys_resolve(struct keys *keys, struct join *join);

// ---- sampling.c ----

struct etl_sampling {
	struct join join;
	struct keys keys;
	struct idmap by_number;
	VEC(struct sample_source) sources;
	VEC(struct sample_interval) intervals;
	struct pool names;
	uint32_t files_ended;
	struct idmap
		without_pid; // once emitted: the threads of samples that no stack gave a process
};

void sampling_deinit(struct etl_sampling *sampling);

struct raw_sample {
	enum sampler sampler;
	uint16_t number; // of the source; the timer's is 0
	struct stack_owner taken;
	uint64_t address;
	bool in_dpc; // or in an interrupt
};

MUST_USE struct clrtrace_error *sampling_add(struct etl_sampling *sampling,
					     const struct raw_sample *sample);

// From `time_ns` on, the source samples every `interval` events; the timer's are 100 ns each.
// `name` may be empty.
MUST_USE struct clrtrace_error *sampling_set_interval(struct etl_sampling *sampling,
						      int64_t time_ns, uint32_t number,
						      uint32_t interval, const char *name);

void sampling_end_file(struct etl_sampling *sampling);

// Emits the counters, the samples with their stacks, and the stacks that were dropped.
MUST_USE struct clrtrace_error *sampling_emit(struct etl_sampling *sampling, struct facts *facts);
