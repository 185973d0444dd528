// The Firefox Profiler's processed format. The profiler upgrades old versions as it loads them;
// this is the first in which threads share their tables. Tiers are categories. The activities of a
// process are the markers of its first thread.
#include "commands/export/firefox_tables.h"
#include "commands/export/markers.h"

#include <stdio.h>

enum {
	PROCESSED_VERSION = 60,
	GECKO_VERSION = 32,
	PHASE_INSTANT = 0,
	PHASE_INTERVAL = 1,
};

// Warm colours for code that is still to be optimized, cool ones for the rest.
static const char *const colours[CATEGORY_COUNT] = {
	[TIER_READY_TO_RUN] = "lightblue",
	[TIER_NGEN] = "lightblue",
	[TIER_NATIVE_AOT] = "lightblue",
	[TIER_MIN_OPTS] = "red",
	[TIER_FULL_OPTS] = "green",
	[TIER_0] = "orange",
	[TIER_0_INSTRUMENTED] = "yellow",
	[TIER_1_OSR] = "purple",
	[TIER_1_INSTRUMENTED] = "magenta",
	[TIER_1] = "blue",
	[TIER_JIT] = "green",
	[TIER_STUB] = "darkgray",
	[TIER_NATIVE] = "brown",
	[TIER_UNSEEN] = "darkgray",
	[CATEGORY_UNNAMED] = "grey",
};

static void write_category(struct json *json, unsigned category)
{
	json_begin_object(json, NULL);
	json_text(json, "name", category_name(category));
	json_text(json, "color", colours[category]);
	json_column(json, "subcategories", 1, i, json_text(json, NULL, "Other"));
	json_end_object(json);
}

static void write_marker_schema(struct json *json)
{
	static const char *const locations[] = {"marker-chart", "marker-table",
						"timeline-overview"};
	static const char *const fields[][3] = {{"method", "Method", "string"},
						{"tier", "Tier", "string"},
						{"size", "Code size", "bytes"},
						{"thread", "Compiled on thread", "string"}};
	json_begin_object(json, NULL);
	json_text(json, "name", "Compilation");
	json_text(json, "chartLabel", "{marker.data.method}");
	json_text(json, "tableLabel", "{marker.data.method}");
	json_column(json, "display", COUNT_OF(locations), i, json_text(json, NULL, locations[i]));
	json_begin_list(json, "fields");
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		json_begin_object(json, NULL);
		json_text(json, "key", fields[i][0]);
		json_text(json, "label", fields[i][1]);
		json_text(json, "format", fields[i][2]);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

static void write_meta(struct json *json, const struct sample_export *export)
{
	const struct trace *trace = export->trace;
	json_begin_object(json, "meta");
	json_uint(json, "version", GECKO_VERSION);
	json_uint(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_text(json, "product", export->title);
	json_text(json, "importedFrom", "clrtrace " CLRTRACE_VERSION);
	json_ms(json, "interval", export_interval_ns(export));
	json_int(json, "startTime",
		 trace->start_unix_ms == TIME_UNKNOWN ? 0 : trace->start_unix_ms);
	json_uint(json, "processType", 0);
	json_uint(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_column(json, "initialSelectedThreads", 1, i, json_uint(json, NULL, export->busiest));
	json_begin_list(json, "categories");
	write_category(json, CATEGORY_UNNAMED);
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		write_category(json, tier);
	json_end_list(json);
	json_column(json, "markerSchema", 1, i, write_marker_schema(json));
	json_end_object(json);
}

static void write_samples(struct json *json, const struct trace *trace, const struct track *track)
{
	const struct timed_sample *samples = track->samples.items;
	size_t count = track->samples.count;
	json_begin_object(json, "samples");
	json_uint(json, "length", count);
	json_text(json, "weightType", "samples");
	json_unknown(json, "weight");
	json_column(json, "stack", count, i, json_uint(json, NULL, samples[i].stack));
	json_column(json, "time", count, i,
		    json_ms(json, NULL, samples[i].time_ns - trace->start_ns));
	json_end_object(json);
}

static void write_marker_data(struct json *json, const struct labelled_activity *activity)
{
	if (!activity->version) {
		json_unknown(json, NULL);
		return;
	}
	json_begin_object(json, NULL);
	json_text(json, "type", "Compilation");
	json_activity_details(json, activity);
	json_end_object(json);
}

static bool is_instant(const struct labelled_activity *activity)
{
	return activity->start_ns == activity->end_ns;
}

static unsigned marker_category(const struct labelled_activity *activity)
{
	return firefox_category(activity->version ? activity->version->tier : CATEGORY_UNNAMED);
}

static void write_markers(struct json *json, const struct trace *trace,
			  const labelled_activity_list *activities)
{
	const struct labelled_activity *all = activities->items;
	size_t count = activities->count;
	json_begin_object(json, "markers");
	json_uint(json, "length", count);
	json_column(json, "name", count, i, json_uint(json, NULL, pool_id(all[i].name)));
	json_column(json, "category", count, i, json_uint(json, NULL, marker_category(&all[i])));
	json_column(json, "phase", count, i,
		    json_uint(json, NULL, is_instant(&all[i]) ? PHASE_INSTANT : PHASE_INTERVAL));
	json_column(json, "startTime", count, i,
		    json_ms(json, NULL, all[i].start_ns - trace->start_ns));
	json_column(json, "endTime", count, i,
		    json_ms(json, NULL,
			    is_instant(&all[i]) ? TIME_UNKNOWN : all[i].end_ns - trace->start_ns));
	json_column(json, "data", count, i, write_marker_data(json, &all[i]));
	json_end_object(json);
}

static struct clrtrace_error *write_thread(struct json *json, struct sample_export *export,
					   size_t index)
{
	const struct track *track = &export->tree.tracks.items[index];
	const struct track_label *label = &export->labels.items[index];
	AUTO_VEC labelled_activity_list activities = {0};
	if (label->opens_process)
		TRY(export_activities(export, track->thread->process, &activities));
	char pid[16];
	snprintf(pid, sizeof(pid), "%" PRIu32, label->pid);
	json_begin_object(json, NULL);
	json_text(json, "name", label->thread);
	json_text(json, "processName", label->process);
	json_text(json, "processType", "default");
	json_text(json, "pid", pid);
	json_uint(json, "tid", label->tid);
	json_bool(json, "isMainThread", label->opens_process);
	json_bool(json, "showMarkersInTimeline", label->opens_process);
	json_uint(json, "processStartupTime", 0);
	json_unknown(json, "processShutdownTime");
	json_uint(json, "registerTime", 0);
	json_unknown(json, "unregisterTime");
	json_begin_list(json, "pausedRanges");
	json_end_list(json);
	write_samples(json, export->trace, track);
	write_markers(json, export->trace, &activities);
	json_end_object(json);
	return interrupt_check();
}

static struct clrtrace_error *write_firefox(struct out *out, struct sample_export *export)
{
	struct json json = {.out = out, .line_depth = 3};
	json_begin_object(&json, NULL);
	write_meta(&json, export);
	json_begin_list(&json, "libs");
	json_end_list(&json);
	json_begin_list(&json, "threads");
	for (size_t i = 0; i < export->tree.tracks.count; i++)
		TRY(write_thread(&json, export, i));
	json_end_list(&json);
	TRY(firefox_write_tables(&json, export));
	json_end_object(&json);
	return NULL;
}

const struct export_format firefox_export = {
	.name = "firefox",
	.suffixes = {".firefox.json"},
	.detail = SAMPLES_TIMED,
	.write = write_firefox,
};
