#include "profile/frames.h"

#include "base/idmap.h"
#include "profile/leaves.h"

static struct clrtrace_error *find_unresolved_subject(struct idmap *subjects,
						      const struct location *location,
						      frame_id frame, frame_id *subject)
{
	uint64_t key = idmap_pair((uint32_t)location->reason * AREA_COUNT + location->area,
				  location->module ? location->module->index : ID_NONE);
	return idmap_intern(subjects, key, frame, subject);
}

struct clrtrace_error *frame_traits_create(const struct trace *trace, struct frame_traits **traits)
{
	AUTO(free) struct frame_traits *all = new_array(frame_count(trace), sizeof(*all));
	AUTO(free) frame_id *by_method = new_array(trace->method_count, sizeof(*by_method));
	TRY_ALLOC(all && by_method);
	for (frame_id mark = 0; mark < FRAME_MARKS; mark++)
		all[mark].subject = mark;
	SCOPED(idmap_deinit) struct idmap unresolved = {0};
	for (location_id location = 0; location < trace->locations.count; location++) {
		frame_id frame = frame_of_location(location);
		uint32_t method = trace->method_of[location];
		if (method == ID_NONE) {
			TRY(find_unresolved_subject(&unresolved, frame_location(trace, frame),
						    frame, &all[frame].subject));
			continue;
		}
		if (!by_method[method])
			by_method[method] = frame;
		all[frame] = (struct frame_traits){.subject = by_method[method], .named = true};
	}
	*traits = TAKE(all);
	return NULL;
}

void frame_traits_mark_waits(struct frame_traits *traits, const struct profile *profile)
{
	vec_each(process, &profile->processes) {
		vec_each(method, &process->sampled_methods) {
			bool waiting = profile_row(profile, *method).waiting;
			method_each_version(version, *method)
				traits[frame_of_location(version->location)].waiting = waiting;
		}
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
