#include "commands/export/export.h"

#include "render/names.h"

enum {
	FIRST_MADE_UP_ID = 1 << 30,
	LONGEST_INTERVAL_MS = 60000,
};

// What is known of a frame of the trace.
struct known_frame {
	uint32_t exported_plus_one;
	enum maybe matches;
};

struct known_path {
	uint32_t stack; // ID_NONE if the patterns reject it
	bool apart;	// it waits, or is the recorder's
};

struct export_filling {
	struct sample_export *export;
	enum sample_detail detail;
	bool tracing; // the recorder's own samples are being added
	struct frame_traits *traits;
	struct known_frame *known;
	VEC(struct known_path) paths; // by path id
	frame_list frames;	      // of the path at hand
};

static void filling_deinit(struct export_filling *filling)
{
	free(filling->traits);
	free(filling->known);
	vec_free(&filling->paths);
	vec_free(&filling->frames);
}

static bool location_matches(const struct selection *selection, const struct location *location)
{
	if (location->version)
		return selection_has_tier(selection->options, location->version->tier) &&
		       selection_has_method(selection, location->version->method);
	return !selection->options->method && !selection->options->tiers && location->module &&
	       pattern_matches(selection->options->module, location->module->name);
}

static bool is_wanted(struct export_filling *filling)
{
	const struct selection *selection = filling->export->selection;
	if (!selection_narrows_methods(selection->options))
		return true;
	vec_each(frame, &filling->frames) {
		const struct location *location = frame_location(selection->trace, *frame);
		enum maybe *matches = &filling->known[*frame].matches;
		if (*matches == MAYBE_UNKNOWN)
			*matches = maybe_from(location && location_matches(selection, location));
		if (*matches == MAYBE_YES)
			return true;
	}
	return false;
}

static struct clrtrace_error *add_path(struct export_filling *filling, const struct frames *stack)
{
	TRY(frames_of_stack(stack, filling->traits, FOLD_NOTHING, &filling->frames));
	if (filling->tracing) {
		frame_list *frames = &filling->frames;
		TRY(vec_push(frames, 0));
		memmove(frames->items + 1, frames->items, (frames->count - 1) * sizeof(frame_id));
		frames->items[0] = FRAME_TRACING;
	}
	struct known_path path = {ID_NONE, filling->tracing || stack_waits(filling->export->trace,
									   filling->traits, stack)};
	if (is_wanted(filling)) {
		vec_each(frame, &filling->frames) {
			struct known_frame *known = &filling->known[*frame];
			if (known->exported_plus_one)
				*frame = known->exported_plus_one - 1;
			else
				TRY(frame_table_add(&filling->export->frames, *frame, frame));
			known->exported_plus_one = *frame + 1;
		}
		TRY(stack_tree_intern(&filling->export->tree, &filling->frames, &path.stack));
	}
	return vec_push(&filling->paths, path);
}

static struct clrtrace_error *add_sample(void *context, struct replay *replay,
					 const struct sample *sample)
{
	struct export_filling *filling = context;
	struct sample_export *export = filling->export;
	uint32_t id;
	bool is_new;
	struct frames frames;
	TRY(replay_path(replay, sample, &id, &is_new, &frames));
	if (is_new)
		TRY(add_path(filling, &frames));
	struct known_path path = filling->paths.items[id];
	if (path.stack == ID_NONE)
		return NULL;
	struct export_track *track = &export->tracks.items[sample->thread->index];
	bool weights_vary = !trace_uniform_weight(export->trace);
	uint64_t weight = weights_vary ? sample->weight : 1;
	track->thread = sample->thread;
	add_weight(&track->weight, weight);
	add_weight(&track->running, path.apart ? 0 : weight);
	if (filling->detail == SAMPLES_TIMED) {
		TRY(vec_push(&track->samples,
			     (struct timed_sample){sample->time_ns, path.stack,
						   (uint32_t) export->weights.count}));
		return weights_vary ? vec_push(&export->weights, weight) : NULL;
	}
	uint32_t next = (uint32_t) export->tree.sums.count;
	TRY(stack_tree_add(&export->tree,
			   (struct stack_sum){path.stack, sample->thread->index & INT32_MAX,
					      SERIES_RUNNING, 1, sample->weight}));
	return export->tree.sums.count > next ? vec_push(&track->sums, next) : NULL;
}

static int compare_samples(const void *first, const void *second)
{
	const struct timed_sample *a = first, *b = second;
	ORDER_BY(a->time_ns, b->time_ns);
	return COMPARE(a->stack, b->stack);
}

static int compare_tracks(const void *first, const void *second)
{
	const struct thread *a = ((const struct export_track *)first)->thread;
	const struct thread *b = ((const struct export_track *)second)->thread;
	ORDER_BY(a->process->index, b->process->index);
	ORDER_BY(a->tid, b->tid);
	return COMPARE(a->index, b->index);
}

static bool is_in_order(const struct export_track *track)
{
	for (size_t i = 1; i < track->samples.count; i++) {
		if (track->samples.items[i].time_ns < track->samples.items[i - 1].time_ns)
			return false;
	}
	return true;
}

static struct clrtrace_error *fill_tracks(struct sample_export *export, enum sample_detail detail)
{
	const struct trace *trace = export->trace;
	SCOPED(filling_deinit) struct export_filling filling = {.export = export, .detail = detail};
	TRY(frame_traits_create(trace, &filling.traits));
	frame_traits_mark_waits(filling.traits, export->profile);
	TRY_ALLOC(filling.known = new_array(frame_count(trace), sizeof(*filling.known)));
	// While samples are added, the tracks stand by thread index.
	for (uint32_t i = 0; i < trace->thread_count; i++)
		TRY(vec_push(&export->tracks, (struct export_track){0}));
	struct sample_filter filter = export->selection->filter;
	TRY(replay_samples(trace, &filter, add_sample, &filling));
	filling.paths.count = 0;
	filter.only_apart = filling.tracing = true;
	if (filter.apart)
		TRY(replay_samples(trace, &filter, add_sample, &filling));
	size_t kept = 0;
	vec_each(track, &export->tracks) {
		if (!is_in_order(track))
			vec_sort(&track->samples, compare_samples);
		if (track->thread)
			export->tracks.items[kept++] = *track;
	}
	export->tracks.count = kept;
	vec_sort(&export->tracks, compare_tracks);
	return selection_check(export->selection);
}

// Viewers key their tracks by id, so no two may share one.
static struct clrtrace_error *choose_id(struct idmap *taken, uint64_t wanted, uint32_t *id)
{
	bool usable = wanted && wanted < FIRST_MADE_UP_ID && idmap_get(taken, wanted) == ID_NONE;
	*id = (uint32_t)(usable ? wanted : FIRST_MADE_UP_ID + taken->count);
	return idmap_put(taken, *id, 0);
}

static struct clrtrace_error *name_track(struct pool *strings, struct export_track *track)
{
	const struct thread *thread = track->thread;
	SCOPED(text_deinit) struct text name = {0};
	text_add_process(&name, thread->process);
	track->process_label = pool_add(strings, text_string(&name));
	text_cut(&name, 0);
	if (thread->name)
		text_printf(&name, "%s (tid %" PRIu64 ")", thread->name, thread->tid);
	else
		text_printf(&name, "Thread %" PRIu64, thread->tid);
	track->thread_label = pool_add(strings, text_string(&name));
	TRY_ALLOC(track->process_label && track->thread_label);
	return text_check(&name);
}

static struct clrtrace_error *label_tracks(struct sample_export *export)
{
	SCOPED(idmap_deinit) struct idmap pids = {0};
	SCOPED(idmap_deinit) struct idmap tids = {0};
	vec_each(track, &export->tracks) {
		const struct process *process = track->thread->process;
		track->opens_process =
			track == export->tracks.items || track[-1].thread->process != process;
		if (track->opens_process)
			TRY(choose_id(&pids, process->pid, &track->pid));
		else
			track->pid = track[-1].pid;
		TRY(choose_id(&tids, track->thread->tid, &track->tid));
		TRY(name_track(&export->frames.strings, track));
	}
	export->process_count = pids.count;
	return NULL;
}

static bool is_busier(const struct export_track *a, const struct export_track *b)
{
	bool managed = a->thread->process->runtime.present;
	return managed == b->thread->process->runtime.present ? a->running > b->running : managed;
}

struct clrtrace_error *sample_export_init(struct sample_export *export,
					  const struct analysis *analysis,
					  const struct export_format *format, bool by_version)
{
	const struct selection *selection = &analysis->selection;
	const struct trace *trace = selection->trace;
	export->profile = &analysis->profile;
	export->trace = trace;
	export->selection = selection;
	export->title = trace->path ? path_base(trace->path) : "";
	export->frames = (struct frame_table){
		.trace = trace, .by_version = by_version, .names_only = format->names_only};
	TRY(fill_tracks(export, format->detail));
	const struct export_track *tracks = export->tracks.items;
	for (size_t i = 0; i < export->tracks.count; i++) {
		if (is_busier(&tracks[i], &tracks[export->busiest]))
			export->busiest = i;
	}
	return label_tracks(export);
}

void sample_export_deinit(struct sample_export *export)
{
	frame_table_deinit(&export->frames);
	stack_tree_deinit(&export->tree);
	vec_each(track, &export->tracks) {
		vec_free(&track->samples);
		vec_free(&track->sums);
	}
	vec_free(&export->tracks);
	vec_free(&export->weights);
}

int64_t export_interval_ns(const struct sample_export *export)
{
	double interval_ms = export->trace->counter->description.interval_ms;
	bool usable = interval_ms >= 1e-6 && interval_ms <= LONGEST_INTERVAL_MS;
	return (int64_t)((usable ? interval_ms : 1) * 1e6);
}
