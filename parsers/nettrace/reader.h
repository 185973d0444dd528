// The reader of EventPipe's files: netperf 3 and nettrace 4 to 6. A file is a header and a sequence
// of blocks. Event blocks refer by id to the types, stacks and threads that earlier blocks defined.
//
// The formats are specified in microsoft/perfview, in src/TraceEvent/EventPipe/Net*Format*.md.
#pragma once

#include "base/idmap.h"
#include "base/text.h"
#include "parsers/nettrace/types.h"

// ---- drops.c ----
// Counts dropped events. Each thread numbers the events that it tries to write, from 1, so a gap in
// the numbers is a loss. Sequence points give each thread's last number, and so reveal the losses
// that no event follows. A loss lies between the thread's last good number and the one that shows
// it.

struct drop_counter {
	uint32_t last;
	uint64_t thread, ticks; // when it had that number
	unsigned damages;	// of the file by then
	bool from_checkpoint;	// `last` comes from a sequence point, and no event has confirmed it
};

// A gap waits for the end of the file, when it is known whether its thread writes samples.
struct thread_gap {
	uint64_t thread;
	struct gap_fact fact;
};

// All zero is the state at the start of a file.
struct drops {
	VEC(struct thread_gap) gaps;
	struct idmap samplers; // the threads that wrote samples
	uint64_t last_sampler;
	bool universal; // the file is collect-linux's, whose buffers are the processors'
	// Threads are written out in batches. All that came before this time has been read.
	uint64_t sorted_ticks, checkpoint_ticks;
	bool unnumbered_gap; // is open: since `checkpoint_ticks`, and no thread's numbers will show
			     // it
	unsigned damages;    // a jump in the numbers across one is no count of dropped events

	struct idmap by_thread;
	VEC(struct drop_counter) counters;
	// The thread of the last event. Its counter is brought up to date when another takes over.
	bool running;
	uint64_t thread;
	uint32_t counter, last;
	uint64_t ticks;
};

struct nettrace_reader;

// A thread's number at some time, and where the file says so.
struct sequence_mark {
	uint64_t thread;
	uint32_t number;
	uint64_t ticks, offset;
};

void drops_deinit(struct drops *drops);

void drops_forget_threads(struct drops *drops);

// Bytes were skipped, which may have held any events.
void drops_damage(struct nettrace_reader *reader);

// Ends a sequence point, after its threads' numbers.
void drops_sequence_point(struct nettrace_reader *reader, uint64_t ticks);

// Emits the gaps.
void drops_finish(struct nettrace_reader *reader, bool cut);

static inline void drops_sample(struct drops *drops, struct facts *facts, uint64_t thread)
{
	if (UNLIKELY(drops->last_sampler != thread + 1))
		facts_fail(facts, idmap_put(&drops->samplers, thread, 0));
	drops->last_sampler = thread + 1;
}

// Notes an event if it simply follows the last one. If not, pass it to drops_event().
static inline bool drops_follows(struct drops *drops, uint64_t thread, uint32_t number,
				 uint64_t ticks)
{
	if (!drops->running || thread != drops->thread || number != drops->last + 1)
		return false;
	drops->last = number;
	drops->ticks = ticks;
	return true;
}

void drops_event(struct nettrace_reader *reader, struct sequence_mark event);

// The thread has written or dropped at least `mark.number` events.
void drops_checkpoint(struct nettrace_reader *reader, struct sequence_mark mark);

// ---- stacks.c ----
// The stacks that events refer to by id. Ids are handed out anew after each sequence point, so when
// in doubt the table is emptied: a sample without a stack is better than one with another's.

struct nettrace_stacks {
	struct id_table interned; // the model's stack ids
	// Only while events are listed: each stack as the file has it, and where it lies in
	// `copies`.
	struct text copies;
	struct id_table copy_offsets;
};

void nettrace_stacks_deinit(struct nettrace_stacks *stacks);
void nettrace_stacks_clear(struct nettrace_stacks *stacks);

// Takes in a stack block. One that is damaged defines nothing, and is counted as a loss.
MUST_USE struct clrtrace_error *nettrace_stacks_read(struct nettrace_stacks *stacks,
						     const struct nettrace_file *file,
						     struct cursor block);

// The frames of a stack, while events are listed. Lent until the table changes.
struct cursor nettrace_stacks_frames(const struct nettrace_stacks *stacks, uint32_t id);

// A stack as the file has it: a 32-bit size, then the frames.
static inline struct cursor nettrace_frames(struct cursor *c)
{
	return cursor_take(c, cursor_u32(c));
}

static inline stack_id nettrace_intern(const struct nettrace_file *file, struct cursor frames)
{
	return facts_stack(file->facts, frames.at, cursor_left(&frames) / file->pointer_size,
			   file->pointer_size);
}

// ---- threads.c ----
// The threads and the labels that the events of version 6 refer to by index.

struct nettrace_thread {
	uint32_t pid;
	uint64_t tid;
	uint32_t name; // its offset in `names`, until it is emitted; else ID_NONE
};

// All zero is empty.
struct nettrace_threads {
	VEC(struct nettrace_thread) list;
	struct id_table by_index;
	struct text names;
};

void nettrace_threads_deinit(struct nettrace_threads *threads);
void nettrace_threads_clear(struct nettrace_threads *threads);

// Takes in a thread block. Damage fails the cursor.
MUST_USE struct clrtrace_error *nettrace_threads_read(struct nettrace_threads *threads,
						      const struct nettrace_file *file,
						      struct cursor *block);

// Fills in the process and thread of `at`, whose time is set. False if the index is not defined.
bool nettrace_threads_locate(struct nettrace_threads *threads, struct facts *facts, uint64_t index,
			     struct origin *at);

// Takes in a block of label lists, and keeps the event version that each gives, if any. Damage
// fails the cursor.
MUST_USE struct clrtrace_error *nettrace_labels_read(struct id_table *versions,
						     struct cursor *block);

// ---- reader.c ----

struct nettrace_reader {
	struct nettrace_file file;
	struct event_types types;
	struct nettrace_stacks stacks;
	struct nettrace_threads threads;
	struct id_table label_versions;
	struct drops drops;
	struct clr_decoder *decoder;
	struct universal universal;
	struct fields fields;
	uint32_t flush_flags; // of all sequence points so far
	bool has_sampler;
	counter_id sampler;
	uint64_t sampler_thread; // that wrote the last sample
	uint64_t last_ticks;	 // of the latest event
};

// Each reads the rows of one block. A row that cannot be read fails the cursor.
MUST_USE struct clrtrace_error *nettrace_read_events(struct nettrace_reader *reader,
						     struct cursor *block);
MUST_USE struct clrtrace_error *nettrace_read_metadata(struct nettrace_reader *reader,
						       struct cursor *block);
