#include "commands/export/export.h"

#include "render/names.h"

enum {
	FIRST_MADE_UP_ID = 1 << 30,
	LONGEST_INTERVAL_MS = 60000,
};

const struct export_format *const export_formats[] = {
	&speedscope_export, &folded_export, &pprof_export, &firefox_export, &chromium_export, NULL,
};

// Viewers key their tracks by id, so no two may share one.
static struct clrtrace_error *choose_id(struct idmap *taken, uint64_t wanted, uint32_t *id)
{
	bool usable = wanted && wanted < FIRST_MADE_UP_ID && idmap_get(taken, wanted) == ID_NONE;
	*id = (uint32_t)(usable ? wanted : FIRST_MADE_UP_ID + taken->count);
	return idmap_put(taken, *id, 0);
}

static struct clrtrace_error *name_track(struct pool *strings, const struct thread *thread,
					 struct track_label *label)
{
	SCOPED(text_deinit) struct text name = {0};
	text_add_process(&name, thread->process);
	label->process = pool_add(strings, text_string(&name));
	text_cut(&name, 0);
	if (thread->name)
		text_printf(&name, "%s (tid %" PRIu64 ")", thread->name, thread->tid);
	else
		text_printf(&name, "Thread %" PRIu64, thread->tid);
	label->thread = pool_add(strings, text_string(&name));
	TRY_ALLOC(label->process && label->thread);
	return text_check(&name);
}

static struct clrtrace_error *label_tracks(struct sample_export *export)
{
	SCOPED(idmap_deinit) struct idmap pids = {0};
	SCOPED(idmap_deinit) struct idmap tids = {0};
	const struct process *process = NULL;
	struct track_label label = {0};
	vec_each(track, &export->tree.tracks) {
		label.opens_process = !process || track->thread->process != process;
		process = track->thread->process;
		if (label.opens_process)
			TRY(choose_id(&pids, process->pid, &label.pid));
		TRY(choose_id(&tids, track->thread->tid, &label.tid));
		TRY(name_track(&export->frames.strings, track->thread, &label));
		TRY(vec_push(&export->labels, label));
	}
	export->process_count = pids.count;
	return NULL;
}

static bool is_busier(const struct track *a, const struct track *b)
{
	bool managed = a->thread->process->runtime.present;
	return managed == b->thread->process->runtime.present ? a->running > b->running : managed;
}

struct clrtrace_error *sample_export_init(struct sample_export *export,
					  const struct selection *selection,
					  const struct export_format *format, bool by_version)
{
	const struct trace *trace = selection->trace;
	export->trace = trace;
	export->selection = selection;
	export->title = trace->path ? path_base(trace->path) : "";
	export->frames = (struct frame_table){
		.trace = trace, .by_version = by_version, .names_only = format->names_only};
	struct frame_source source = frame_table_source(&export->frames);
	TRY(sample_tree_init(&export->tree, selection, format->detail, &source));
	const struct track *tracks = export->tree.tracks.items;
	for (size_t i = 0; i < export->tree.tracks.count; i++) {
		if (is_busier(&tracks[i], &tracks[export->busiest]))
			export->busiest = i;
	}
	return label_tracks(export);
}

void sample_export_deinit(struct sample_export *export)
{
	frame_table_deinit(&export->frames);
	sample_tree_deinit(&export->tree);
	vec_free(&export->labels);
}

int64_t export_interval_ns(const struct sample_export *export)
{
	double interval_ms = export->trace->counter->description.interval_ms;
	bool usable = interval_ms >= 1e-6 && interval_ms <= LONGEST_INTERVAL_MS;
	return (int64_t)((usable ? interval_ms : 1) * 1e6);
}
