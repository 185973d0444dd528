// speedscope's own format: a sampled profile for each thread, in time order. A weight is a count of
// samples, and a run of equal stacks is one entry.
#include "commands/export/export.h"
#include "render/json.h"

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
static size_t run_length(const struct track *track, size_t first)
{
	size_t end = first + 1;
	while (end < track->samples.count &&
	       track->samples.items[end].stack == track->samples.items[first].stack)
		end++;
	return end - first;
}

static struct clrtrace_error *write_samples(struct json *json, const struct sample_export *export,
					    const struct track *track)
{
	AUTO_VEC frame_list frames = {0};
	json_begin_list(json, "samples");
	for (size_t i = 0; i < track->samples.count; i += run_length(track, i)) {
		TRY(interrupt_check());
		TRY(sample_tree_frames(&export->tree, track->samples.items[i].stack, &frames));
		json_begin_list(json, NULL);
		vec_each(frame, &frames)
			json_uint(json, NULL, export->frames.frames.items[*frame].function);
		json_end_list(json);
	}
	json_end_list(json);
	json_begin_list(json, "weights");
	for (size_t i = 0; i < track->samples.count; i += run_length(track, i))
		json_uint(json, NULL, run_length(track, i));
	json_end_list(json);
	return NULL;
}

static struct clrtrace_error *write_profile(struct json *json, const struct sample_export *export,
					    size_t index)
{
	const struct track *track = &export->tree.tracks.items[index];
	const struct track_label *label = &export->labels.items[index];
	SCOPED(text_deinit) struct text name = {0};
	text_printf(&name, "%s: %s", label->process, label->thread);
	TRY(text_check(&name));
	json_begin_object(json, NULL);
	json_text(json, "type", "sampled");
	json_text(json, "name", text_string(&name));
	json_text(json, "unit", "none");
	json_uint(json, "startValue", 0);
	json_uint(json, "endValue", track->total);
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
	for (size_t i = 0; i < export->tree.tracks.count; i++)
		TRY(write_profile(&json, export, i));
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
