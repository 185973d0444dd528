#include "profile/frames.h"

#include "base/idmap.h"
#include "profile/leaves.h"

static uint64_t subject_key(const struct location *location)
{
	if (location->version)
		return idmap_pair(0, location->version->method->index);
	return idmap_pair(1 + (uint32_t)location->reason * AREA_COUNT + location->area,
			  location->module ? location->module->index : ID_NONE);
}

struct clrtrace_error *frame_traits_create(const struct trace *trace, struct frame_traits **traits)
{
	AUTO(free) struct frame_traits *all = new_array(frame_count(trace), sizeof(*all));
	TRY_ALLOC(all);
	SCOPED(idmap_deinit) struct idmap subjects = {0};
	for (frame_id frame = 0; frame < frame_count(trace); frame++) {
		all[frame].subject = frame;
		if (frame < FRAME_MARKS)
			continue;
		uint64_t key = subject_key(frame_location(trace, frame));
		frame_id subject = idmap_get(&subjects, key);
		if (subject != ID_NONE) {
			all[frame] = all[subject];
			continue;
		}
		TRY(idmap_put(&subjects, key, frame));
		all[frame].named = frame_method(trace, frame);
	}
	*traits = TAKE(all);
	return NULL;
}

void frame_traits_mark_waits(struct frame_traits *traits, const struct trace *trace,
			     const struct profile *profile)
{
	for (frame_id frame = 0; profile->all_threads && frame < frame_count(trace); frame++) {
		const struct method *method = frame_method(trace, frame);
		frame_id subject = traits[frame].subject;
		traits[frame].waiting = subject < frame
						? traits[subject].waiting
						: method && profile_row(profile, method).waiting;
	}
}

bool stack_waits(const struct trace *trace, const struct frame_traits *traits,
		 const struct frames *stack)
{
	if (!stack->depth)
		return false;
	const struct frame_traits *leaf = &traits[frame_of_location(stack->locations[0])];
	return leaf->named ? leaf->waiting : unnamed_leaf_waits(trace, stack);
}

struct clrtrace_error *frames_of_stack(const struct frames *stack,
				       const struct frame_traits *traits,
				       enum frame_folding folding, frame_list *frames)
{
	frames->count = 0;
	TRY(vec_reserve(frames, stack->depth + 1));
	if (stack->cut || !stack->depth)
		frames->items[frames->count++] = stack->cut ? FRAME_CUT : FRAME_NO_STACK;
	for (uint32_t i = stack->depth; i--;) {
		frame_id frame = frame_of_location(stack->locations[i]);
		if (folding == FOLD_ALL || (folding == FOLD_UNRESOLVED && !traits[frame].named)) {
			frame = traits[frame].subject;
			if (frames->count && *vec_last(frames) == frame)
				continue;
		}
		frames->items[frames->count++] = frame;
	}
	return NULL;
}
