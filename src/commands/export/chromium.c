// Chromium's trace event format: a begin and an end event for each slice of a thread's samples.
#include "commands/export/export.h"

struct chromium_writer {
	struct json json;
	const struct sample_export *export;
	const struct export_track *track;
	uint64_t next_id;
};

static void begin_event(struct chromium_writer *writer, const char *phase, const char *name)
{
	json_begin_object(&writer->json, NULL);
	json_text(&writer->json, "ph", phase);
	json_text(&writer->json, "name", name);
	json_uint(&writer->json, "pid", writer->track->pid);
	json_uint(&writer->json, "tid", writer->track->tid);
}

static void begin_timed_event(struct chromium_writer *writer, const char *phase, const char *name,
			      const char *category, int64_t time_ns)
{
	// The unit is the microsecond.
	const int64_t furthest_ns = INT64_MAX / 1000;
	int64_t since_ns = time_clamp(time_ns) - writer->export->trace->start_ns;
	begin_event(writer, phase, name);
	json_text(&writer->json, "cat", category);
	json_ms(&writer->json, "ts", MAX(-furthest_ns, MIN(since_ns, furthest_ns)) * 1000);
}

static void write_name(struct chromium_writer *writer, const char *kind, const char *name)
{
	begin_event(writer, "M", kind);
	json_begin_object(&writer->json, "args");
	json_text(&writer->json, "name", name);
	json_end_object(&writer->json);
	json_end_object(&writer->json);
}

static void begin_frame_event(struct chromium_writer *writer, const char *phase, uint32_t frame,
			      int64_t time_ns)
{
	const struct frame_table *table = &writer->export->frames;
	begin_timed_event(writer, phase, frame_function(table, frame)->name,
			  category_name(table->frames.items[frame].category), time_ns);
}

static void begin_slice(struct chromium_writer *writer, const struct slice *slice)
{
	struct json *json = &writer->json;
	begin_frame_event(writer, "B", slice->frame, slice->start_ns);
	json_begin_object(json, "args");
	json_uint(json, "samples", slice->samples);
	json_uint(json, "self", slice->self);
	json_end_object(json);
	json_end_object(json);
}

// Ends `open` and its callers, up to the slice `kept`.
static void end_slices(struct chromium_writer *writer, const struct slice *all, size_t open,
		       size_t kept)
{
	for (; open != kept; open = all[open].caller) {
		begin_frame_event(writer, "E", all[open].frame, all[open].end_ns);
		json_end_object(&writer->json);
	}
}

static struct clrtrace_error *write_slices(struct chromium_writer *writer,
					   const struct export_track *track)
{
	const struct sample_export *export = writer->export;
	AUTO_VEC slice_list slices = {0};
	TRY(slices_cut(export, track, &slices));
	size_t open = SLICE_NONE;
	for (size_t i = 0; i < slices.count; open = i++) {
		TRY(interrupt_check());
		end_slices(writer, slices.items, open, slices.items[i].caller);
		begin_slice(writer, &slices.items[i]);
	}
	end_slices(writer, slices.items, open, SLICE_NONE);
	return NULL;
}

// Activities overlap, so they are asynchronous events of the process. Each name is a track.
static void write_activity(struct chromium_writer *writer, const struct export_activity *activity)
{
	struct json *json = &writer->json;
	bool instant = activity->start_ns == activity->end_ns;
	uint64_t id = ++writer->next_id;
	begin_timed_event(writer, instant ? "n" : "b", activity->name, "runtime",
			  activity->start_ns);
	json_hex(json, "id", id, 1);
	json_begin_object(json, "args");
	json_activity_details(json, activity);
	json_end_object(json);
	json_end_object(json);
	if (instant)
		return;
	begin_timed_event(writer, "e", activity->name, "runtime", activity->end_ns);
	json_hex(json, "id", id, 1);
	json_end_object(json);
}

static struct clrtrace_error *write_process(struct chromium_writer *writer,
					    struct sample_export *export,
					    const struct process *process)
{
	write_name(writer, "process_name", writer->track->process_label);
	AUTO_VEC activity_list activities = {0};
	TRY(export_activities(export, process, &activities));
	vec_each(activity, &activities)
		write_activity(writer, activity);
	return NULL;
}

static struct clrtrace_error *write_chromium(struct out *out, struct sample_export *export)
{
	struct chromium_writer writer = {.json = {.out = out, .line_depth = 2}, .export = export};
	json_begin_object(&writer.json, NULL);
	json_begin_list(&writer.json, "traceEvents");
	vec_each(track, &export->tracks) {
		writer.track = track;
		if (writer.track->opens_process)
			TRY(write_process(&writer, export, track->thread->process));
		write_name(&writer, "thread_name", writer.track->thread_label);
		TRY(write_slices(&writer, track));
	}
	json_end_list(&writer.json);
	json_text(&writer.json, "displayTimeUnit", "ms");
	json_end_object(&writer.json);
	return NULL;
}

const struct export_format chromium_export = {
	.name = "chromium",
	.suffixes = {".chromium.json", ".perfetto.json"},
	.detail = SAMPLES_TIMED,
	.write = write_chromium,
};
