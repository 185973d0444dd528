// Replaying the samples of the trace's chosen counter. A replay keeps its own caches and does not
// change the trace. Visitors stop it by returning an error; what they are lent dies with the call.
#pragma once

#include "base/vec.h"
#include "model/model.h"
#include "model/stacks.h"

// Which samples count, and for which frame. All zero, or NULL, keeps every one.
struct sample_filter {
	const bool *threads; // by thread index; NULL for all
	// By process index; NULL for all times. Each process's spans are sorted and disjoint.
	const struct span_list {
		const struct span *items;
		size_t count;
	} * spans;
	// By thread index, likewise: times that are left out, or with `only_apart` the only ones
	// kept.
	const struct span_list *apart;
	bool only_apart;
	// If set, samples from this time on may be passed over. A visitor may lower it as it goes.
	const int64_t *horizon_ns;
	// A stack loses the native frames above its nearest managed one. It stays whole if it has
	// no such frame, or if one between is unknown code, which may itself be managed.
	bool fold_native;
	bool leaves_only; // a stack loses all but its top frame, which saves reading it
};

struct sample {
	int64_t time_ns;
	const struct thread *thread;
	uint64_t weight; // a period or a duration, in the counter's weight_unit; 1 if it has none
	stack_id stack;
	bool external;
};

// A number of samples, and the sum of their weights.
struct sample_tally {
	uint64_t samples, external, weight;
};

static inline struct sample_tally tally_of(const struct sample *sample)
{
	return (struct sample_tally){1, sample->external, sample->weight};
}

static inline void add_weight(uint64_t *sum, uint64_t weight)
{
	*sum = add_saturating(*sum, weight);
}

static inline void tally_add(struct sample_tally *sum, struct sample_tally more)
{
	sum->samples += more.samples;
	sum->external += more.external;
	sum->weight = add_saturating(sum->weight, more.weight);
}

// The weight that all samples of the trace's counter have, or 0 if they differ. Only then does a
// weight say more than a count, and do views for people show it.
uint64_t trace_uniform_weight(const struct trace *trace);

// What trees, pages and exports measure by: the weight where weights vary, else the count.
static inline uint64_t shown_weight(const struct trace *trace, uint64_t samples, uint64_t weight)
{
	return trace_uniform_weight(trace) ? samples : weight;
}

// NULL if the trace has no samples, or if each weighs 1.
static inline const char *trace_weight_unit(const struct trace *trace)
{
	return trace->counter ? trace->counter->description.weight_unit : NULL;
}

// The unit of shown_weight(), or NULL for a count.
static inline const char *shown_weight_unit(const struct trace *trace)
{
	return trace_uniform_weight(trace) ? NULL : trace_weight_unit(trace);
}

// A stack as it resolved, leaf first. Depth 0 is a sample without a stack.
struct frames {
	const location_id *locations;
	uint32_t depth;
	uint64_t leaf_address;
	uint32_t kernel_depth; // so many frames at the top are the kernel's
	uint64_t user_address; // of the frame below those, if there is one
	bool cut; // the producer stopped at its limit, so the last frame is not the root
};

// Samples of one process that share a resolved stack.
struct stack_total {
	const struct process *process;
	stack_id stack;
	struct frames frames;
	struct sample_tally tally;
	struct span times; // from the first to just after the last
};

// The fast way: each distinct stack is resolved once, unless an address in it came to hold other
// code, and then it comes once for each sample. `by_thread` is NULL, or is added to by thread
// index.
MUST_USE struct clrtrace_error *
replay_stacks(const struct trace *trace, const struct sample_filter *filter,
	      struct sample_tally *by_thread,
	      struct clrtrace_error *(*visit)(void *context, const struct stack_total *total),
	      void *context);

struct replay;

// Every sample, in the order of the file. That is time order within a thread for EventPipe only.
MUST_USE struct clrtrace_error *
replay_samples(const struct trace *trace, const struct sample_filter *filter,
	       struct clrtrace_error *(*visit)(void *context, struct replay *replay,
					       const struct sample *sample),
	       void *context);

// The top frame of a sample that has a stack, as it was recorded. Cheap.
location_id replay_leaf(struct replay *replay, const struct sample *sample, uint64_t *address);

// The same, but after `fold_native`.
MUST_USE struct clrtrace_error *replay_charged_leaf(struct replay *replay,
						    const struct sample *sample, location_id *leaf);

// The frame that called the recorded one, or LOCATION_UNKNOWN if there is none. This reads the
// stack.
MUST_USE struct clrtrace_error *replay_caller(struct replay *replay, const struct sample *sample,
					      location_id *caller);

// A path is a resolved stack of one process. Path ids count up from 0 in order of first sight, and
// only then is `*frames` filled and `*is_new` set: keep what you derive from it, by id. Two paths
// may have the same locations.
MUST_USE struct clrtrace_error *replay_path(struct replay *replay, const struct sample *sample,
					    uint32_t *path, bool *is_new, struct frames *frames);

// The addresses, leaf first, lent until the next call.
MUST_USE struct clrtrace_error *replay_addresses(struct replay *replay, const struct sample *sample,
						 const struct address **addresses, uint32_t *depth);
