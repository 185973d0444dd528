#include "commands/export/export.h"

enum {
	GAP_INTERVALS = 3
};

#define LONGEST_SAMPLE_NS ((uint64_t)1 << 56)

struct cutting {
	slice_list *slices;
	VEC(size_t) open; // root first
	frame_list frames;
};

static void cutting_deinit(struct cutting *cutting)
{
	vec_free(&cutting->open);
	vec_free(&cutting->frames);
}

// Leaves `depth` slices open.
static void close_slices(struct cutting *cutting, size_t depth, int64_t time_ns)
{
	struct slice *all = cutting->slices->items;
	for (; cutting->open.count > depth; cutting->open.count--) {
		struct slice *slice = &all[*vec_last(&cutting->open)];
		slice->end_ns = time_ns;
		slice->samples += slice->self;
		if (slice->caller != SLICE_NONE)
			all[slice->caller].samples += slice->samples;
	}
}

static struct clrtrace_error *enter_frames(struct cutting *cutting, int64_t time_ns)
{
	const frame_list *frames = &cutting->frames;
	slice_list *slices = cutting->slices;
	size_t shared = 0;
	while (shared < MIN(frames->count, cutting->open.count) &&
	       frames->items[shared] == slices->items[cutting->open.items[shared]].frame)
		shared++;
	close_slices(cutting, shared, time_ns);
	for (size_t i = shared; i < frames->count; i++) {
		TRY(vec_push(slices,
			     (struct slice){.caller = i ? cutting->open.items[i - 1] : SLICE_NONE,
					    .frame = frames->items[i],
					    .start_ns = time_ns}));
		TRY(vec_push(&cutting->open, slices->count - 1));
	}
	return interrupt_check();
}

struct clrtrace_error *slices_cut(const struct sample_export *export,
				  const struct export_track *track, slice_list *slices)
{
	int64_t interval_ns = export_interval_ns(export);
	bool weighs_time = export_weighs_time(export);
	SCOPED(cutting_deinit) struct cutting cutting = {.slices = slices};
	const struct timed_sample *samples = track->samples.items;
	int64_t time_ns = TIME_DAWN;
	for (size_t i = 0; i < track->samples.count; i++) {
		time_ns = MAX(time_clamp(samples[i].time_ns), time_ns + 1);
		if (!cutting.open.count || samples[i].stack != samples[i - 1].stack) {
			TRY(stack_tree_frames(&export->tree, samples[i].stack, &cutting.frames));
			TRY(enter_frames(&cutting, time_ns));
		}
		slices->items[*vec_last(&cutting.open)].self++;
		int64_t length_ns = interval_ns, gap_ns = GAP_INTERVALS * interval_ns;
		if (weighs_time)
			gap_ns = length_ns = (int64_t)MAX(
				1, MIN(export_weight(export, &samples[i]), LONGEST_SAMPLE_NS));
		if (i + 1 == track->samples.count || samples[i + 1].time_ns > time_ns + gap_ns)
			close_slices(&cutting, 0, time_ns + length_ns);
	}
	return NULL;
}
