// clrtrace.trend/1, which is also the data of the HTML page.
#include "commands/trend/trend.h"

#include "render/html/shell.h"
#include "render/trace_json.h"

static const char *const mode_names[MODES] = {"fast", "slow"};

struct trend_writer {
	struct json *json;
	size_t top;
	bool for_people; // adds the sentences and the readable names
	struct text text;
};

// Only the page has it.
static void json_words(struct trend_writer *writer, const char *key, const char *words)
{
	if (writer->for_people)
		json_text(writer->json, key, words);
}

// The same of what is in `text`, which it empties.
static void json_sentence(struct trend_writer *writer, const char *key)
{
	out_fail(writer->json->out, text_check(&writer->text));
	json_words(writer, key, text_string(&writer->text));
	text_cut(&writer->text, 0);
}

static void json_differences(struct json *json, unsigned differences)
{
	json_begin_list(json, "differs");
	for (enum code_difference each = 0; each < CODE_DIFFERENCES; each++) {
		if (differences >> each & 1)
			json_text(json, NULL, code_difference_name(each));
	}
	json_end_list(json);
}

static void json_method_or_area(struct trend_writer *writer, const struct trend_method *method)
{
	struct json *json = writer->json;
	json_begin_object(json, NULL);
	json_text(json, "name", writer->for_people ? method->readable_name : method->name);
	json_text(json, "verdict", diff_verdict_name(method->verdict));
	json_double(json, "ratio", method->ratio);
	json_words(writer, "change", ratio_as_change(method->ratio).text);
	json_double(json, "base_share", method->shares[SIDE_BASE]);
	json_double(json, "compare_share", method->shares[SIDE_COMPARE]);
	if (!method->is_area) {
		json_text(json, "module", method->module);
		json_text(json, "code", code_change_name(method->code));
		json_differences(json, method->differences);
		json_text(json, "detail", method->code_changes);
	}
	json_end_object(json);
}

static void json_evidence(struct trend_writer *writer, const struct trend_evidence *evidence)
{
	struct json *json = writer->json;
	json_differences(json, evidence->differences);
	json_text(json, "error", evidence->error);
	for (int areas = 0; areas < 2; areas++) {
		size_t listed = 0;
		json_begin_list(json, areas ? "areas" : "methods");
		vec_each(method, &evidence->methods) {
			if (method->is_area == areas && listed++ < writer->top)
				json_method_or_area(writer, method);
		}
		json_end_list(json);
	}
}

// `index` is that of its run next to the change.
static void json_side(struct json *json, const char *key, const struct trend_series *series,
		      const struct segment *segment, size_t index)
{
	const struct trend_point *point = &series->points.items[index];
	json_begin_object(json, key);
	json_text(json, "path", point->path);
	json_text(json, "runtime", point->runtime);
	json_text(json, "settings", point->settings);
	json_uint(json, "runs", segment->runs);
	json_double(json, "mean", segment->level.mean);
	json_double(json, "variance", segment->level.variance * (double)segment->runs);
	json_end_object(json);
}

static void json_change(struct trend_writer *writer, const struct trend_series *series,
			const struct trend_change *change)
{
	struct json *json = writer->json;
	size_t index = change->after->first;
	json_begin_object(json, NULL);
	json_uint(json, "index", index);
	json_text(json, "verdict", diff_verdict_name(change->verdict));
	json_double(json, "ratio", change->ratio);
	json_double(json, "ratio_low", change->low);
	json_double(json, "ratio_high", change->high);
	json_double(json, "p_value", change->p_value);
	json_double(json, "t", change->t);
	json_bool(json, "gradual", change->after->gradual);
	json_side(json, "before", series, change->before, index - 1);
	json_side(json, "after", series, change->after, index);
	json_words(writer, "change", ratio_as_change(change->ratio).text);
	text_add_change_test(&writer->text, change);
	json_sentence(writer, "test");
	text_add_trend_change(&writer->text, series, change);
	json_sentence(writer, "text");
	json_evidence(writer, &change->evidence);
	json_end_object(json);
}

static void json_points(struct json *json, const struct trend_series *series)
{
	json_begin_list(json, "points");
	vec_each(segment, &series->levels.segments) {
		for (size_t i = segment->first; i < segment->end; i++) {
			const struct trend_point *point = &series->points.items[i];
			const struct measurement *item = &series->levels.items[i];
			json_begin_object(json, NULL);
			json_text(json, "path", point->path);
			json_text(json, "trace", point->trace);
			json_uint_if(json, "pid", point->pid != PID_UNKNOWN, point->pid);
			json_text(json, "runtime", point->runtime);
			json_text(json, "sample_source", point->sample_source);
			json_double(json, "ns_per_op", point->ns_per_op);
			json_double(json, "cpu_ns_per_op", point->cpu_ns_per_op);
			json_double(json, "value", item->value);
			json_bool(json, "outlier", item->outlier);
			json_text(json, "mode",
				  segment->modes > 1 && !item->outlier ? mode_names[item->mode]
								       : NULL);
			json_end_object(json);
		}
	}
	json_end_list(json);
}

static void json_segments(struct json *json, const struct trend_series *series)
{
	json_begin_list(json, "segments");
	vec_each(segment, &series->levels.segments) {
		json_begin_object(json, NULL);
		json_uint(json, "index", segment->first);
		json_uint(json, "count", segment->end - segment->first);
		json_double(json, "mean", segment->level.mean);
		json_begin_list(json, "medians");
		for (enum speed_mode mode = 0; mode < segment->modes; mode++)
			json_double(json, NULL, segment->by_mode[mode].median);
		json_end_list(json);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_modes(struct trend_writer *writer, const struct trend_series *series)
{
	struct json *json = writer->json;
	const struct segment *segment = series->two_speeds;
	json_uint(json, "modes", segment ? segment->modes : 1);
	if (!segment) {
		json_unknown(json, "between_modes");
		return;
	}
	json_begin_object(json, "between_modes");
	json_uint(json, "index", segment->first);
	for (enum speed_mode mode = 0; mode < MODES; mode++) {
		json_begin_object(json, mode_names[mode]);
		json_uint(json, "runs", segment->by_mode[mode].runs);
		json_double(json, "median", segment->by_mode[mode].median);
		json_end_object(json);
	}
	json_double(json, "ratio",
		    segment->by_mode[MODE_SLOW].median / segment->by_mode[MODE_FAST].median);
	text_add_series_modes(&writer->text, series);
	json_sentence(writer, "text");
	json_evidence(writer, &series->modes);
	json_end_object(json);
}

static void json_series(struct trend_writer *writer, const struct trend_series *series)
{
	struct json *json = writer->json;
	json_begin_object(json, NULL);
	json_text(json, "benchmark", series->benchmark.name);
	if (series->per_operation)
		json_case(json, series->benchmark);
	json_text(json, "name", series->name);
	json_text(json, "verdict", diff_verdict_name(series->verdict));
	json_double(json, "ratio", series_ratio(series));
	json_uint(json, "unconfirmed", series->unconfirmed);
	json_text(json, "measure", series_measure_name(series->measure));
	json_words(writer, "measure_note", series_measure_note(series->measure));
	json_text(json, "unit", series->unit);
	text_add_series_state(&writer->text, series);
	json_sentence(writer, "text");
	json_points(json, series);
	json_segments(json, series);
	json_modes(writer, series);
	json_begin_list(json, "changes");
	vec_each(change, &series->changes)
		json_change(writer, series, change);
	json_end_list(json);
	json_end_object(json);
}

static void json_trend(struct json *json, const struct trend *trend, bool for_people)
{
	struct trend_writer writer = {.json = json, .top = trend->top, .for_people = for_people};
	json_text(json, "verdict", diff_verdict_name(trend->verdict));
	json_double(json, "threshold", trend->threshold);
	text_add_trend_headline(&writer.text, trend);
	json_sentence(&writer, "text");
	json_begin_list(json, "series");
	vec_each(series, &trend->series)
		json_series(&writer, series);
	json_end_list(json);
	json_begin_list(json, "skipped");
	vec_each(skipped, &trend->inputs.skipped) {
		json_begin_object(json, NULL);
		json_text(json, "path", skipped->path);
		json_text(json, "reason", skipped->reason);
		json_end_object(json);
	}
	json_end_list(json);
	text_deinit(&writer.text);
}

void write_trend_json(struct out *out, const struct trend *trend)
{
	struct json json = json_begin_document(out, "clrtrace.trend/1", 4);
	json_trend(&json, trend, false);
	json_end_object(&json);
}

void write_trend_html(struct out *out, const struct trend *trend)
{
	struct json json = html_begin(out, "trend");
	json_trend(&json, trend, true);
	html_end(&json);
}
