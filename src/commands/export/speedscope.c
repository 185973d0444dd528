// speedscope's own format: a sampled profile for each thread, in time order. A run of equal
// stacks is one entry.
#include "commands/export/export.h"

static void write_frames(struct json *json, const struct frame_table *table)
{
	json_begin_object(json, "shared");
	json_begin_list(json, "frames");
	vec_each(function, &table->functions) {
		json_begin_object(json, NULL);
		json_text(json, "name", function->name);
		if (function->module)
			json_text(json, "file", function->module);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

// How many samples from `first` on have its stack.
static size_t run_length(const struct export_track *track, size_t first)
{
	size_t end = first + 1;
	while (end < track->samples.count &&
	       track->samples.items[end].stack == track->samples.items[first].stack)
		end++;
	return end - first;
}

static struct clrtrace_error *write_samples(struct json *json, const struct sample_export *export,
					    const struct export_track *track)
{
	AUTO_VEC frame_list frames = {0};
	json_begin_list(json, "samples");
	for (size_t i = 0; i < track->samples.count; i += run_length(track, i)) {
		TRY(interrupt_check());
		TRY(stack_tree_frames(&export->tree, track->samples.items[i].stack, &frames));
		json_begin_list(json, NULL);
		vec_each(frame, &frames)
			json_uint(json, NULL, export->frames.frames.items[*frame].function);
		json_end_list(json);
	}
	json_end_list(json);
	json_begin_list(json, "weights");
	for (size_t i = 0; i < track->samples.count;) {
		uint64_t weight = 0;
		for (size_t end = i + run_length(track, i); i < end; i++)
			add_weight(&weight, export_weight(export, &track->samples.items[i]));
		json_uint(json, NULL, weight);
	}
	json_end_list(json);
	return NULL;
}

static struct clrtrace_error *write_profile(struct json *json, const struct sample_export *export,
					    const struct export_track *track)
{
	SCOPED(text_deinit) struct text name = {0};
	text_printf(&name, "%s: %s", track->process_label, track->thread_label);
	TRY(text_check(&name));
	json_begin_object(json, NULL);
	json_text(json, "type", "sampled");
	json_text(json, "name", text_string(&name));
	json_text(json, "unit", export_weighs_time(export) ? "nanoseconds" : "none");
	json_uint(json, "startValue", 0);
	json_uint(json, "endValue", track->weight);
	TRY(write_samples(json, export, track));
	json_end_object(json);
	return NULL;
}

static struct clrtrace_error *write_speedscope(struct out *out, struct sample_export *export)
{
	struct json json = {.out = out, .line_depth = 3};
	json_begin_object(&json, NULL);
	json_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_text(&json, "exporter", "clrtrace@" CLRTRACE_VERSION);
	json_text(&json, "name", export->title);
	json_uint(&json, "activeProfileIndex", export->busiest);
	write_frames(&json, &export->frames);
	json_begin_list(&json, "profiles");
	vec_each(track, &export->tracks)
		TRY(write_profile(&json, export, track));
	json_end_list(&json);
	json_end_object(&json);
	return NULL;
}

const struct export_format speedscope_export = {
	.name = "speedscope",
	.suffixes = {".speedscope.json", ".speedscope"},
	.detail = SAMPLES_TIMED,
	.write = write_speedscope,
};
