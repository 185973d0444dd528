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
	bool sees_waits = trace_samples_all_threads(trace);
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
		const struct method *method = frame_method(trace, frame);
		all[frame].named = method;
		all[frame].waiting = sees_waits && method && is_waiting_call(&method->name);
	}
	*traits = TAKE(all);
	return NULL;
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
