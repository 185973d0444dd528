// The frames that stacks are shown with: a few marks, and then the locations of a trace.
#pragma once

#include "profile/profile.h"

typedef uint32_t frame_id;
typedef VEC(frame_id) frame_list;

enum {
	FRAME_ALL,	// the root of a whole profile
	FRAME_CUT,	// the root of stacks that lost theirs
	FRAME_NO_STACK, // all that a sample without a stack has
	FRAME_MERGED,	// the callees or callers that a pruned tree shows as one
	FRAME_TRACING,	// in an export, the root of the recorder's own samples
	FRAME_MISSING,	// a caller that the walk of the stack skipped
	FRAME_MARKS
};

static inline frame_id frame_of_location(location_id location)
{
	return FRAME_MARKS + location;
}

static inline size_t frame_count(const struct trace *trace)
{
	return FRAME_MARKS + trace->locations.count;
}

// NULL for a mark.
static inline const struct location *frame_location(const struct trace *trace, frame_id frame)
{
	return frame < FRAME_MARKS ? NULL : &trace->locations.items[frame - FRAME_MARKS];
}

// NULL for a mark or an unresolved location.
static inline const struct method *frame_method(const struct trace *trace, frame_id frame)
{
	const struct location *location = frame_location(trace, frame);
	return location && location->version ? location->version->method : NULL;
}

struct frame_traits {
	// The one frame that stands for all versions of a method, or for all locations of a module
	// that are unresolved for the same reason.
	frame_id subject;
	bool named, waiting; // the latter as in its method_row
};

// By frame. Free it.
MUST_USE struct clrtrace_error *frame_traits_create(const struct trace *trace,
						    struct frame_traits **traits);

// Sets `waiting`, for a view that sets waits apart.
void frame_traits_mark_waits(struct frame_traits *traits, const struct profile *profile);

// Whether the samples with this stack are those that a profile counts as waiting.
bool stack_waits(const struct trace *trace, const struct frame_traits *traits,
		 const struct frames *stack);

static inline frame_id method_subject(const struct frame_traits *traits,
				      const struct method *method)
{
	return traits[frame_of_location(method->versions->location)].subject;
}

// Which frames give way to their subject. A run of frames with that subject is then one frame.
enum frame_folding {
	FOLD_NOTHING,
	FOLD_UNRESOLVED,
	FOLD_ALL
};

// Replaces `frames` with those of `stack`, root first. There is at least one.
MUST_USE struct clrtrace_error *frames_of_stack(const struct frames *stack,
						const struct frame_traits *traits,
						enum frame_folding folding, frame_list *frames);
