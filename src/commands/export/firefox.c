// The Firefox Profiler's processed format. The profiler upgrades old versions as it loads them;
// this is the first in which threads share their tables. Tiers are categories. The activities of a
// process are the markers of its first thread.
#include "commands/export/export.h"

#include <stdio.h>

enum {
	PROCESSED_VERSION = 60,
	GECKO_VERSION = 32,
	PHASE_INSTANT = 0,
	PHASE_INTERVAL = 1,
	RESOURCE_UNKNOWN_TYPE = 0,
	NO_INDEX = -1,
};

// Writes `count` items of a list, each by `statement`, an expression about `index`.
#define json_column(json, key, count, index, statement) \
	do { \
		json_begin_list(json, key); \
		for (size_t index = 0; (index) < (count); (index)++) /* NOLINT */ \
			(statement); \
		json_end_list(json); \
	} while (0)

// The profiler's index of a category. Its default is the first grey one, so "Other" leads.
static unsigned firefox_category(unsigned category)
{
	return (category + 1) % CATEGORY_COUNT;
}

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

static void write_samples(struct json *json, const struct sample_export *export,
			  const struct export_track *track)
{
	const struct timed_sample *samples = track->samples.items;
	size_t count = track->samples.count;
	json_begin_object(json, "samples");
	json_uint(json, "length", count);
	json_text(json, "weightType", export_weighs_time(export) ? "tracing-ms" : "samples");
	double unit = export_weighs_time(export) ? 1e6 : 1;
	if (export->weights.count)
		json_column(
			json, "weight", count, i,
			json_double(json, NULL, (double)export_weight(export, &samples[i]) / unit));
	else
		json_unknown(json, "weight");
	json_column(json, "stack", count, i, json_uint(json, NULL, samples[i].stack));
	json_column(json, "time", count, i,
		    json_ms(json, NULL, samples[i].time_ns - export->trace->start_ns));
	json_end_object(json);
}

static void write_marker_data(struct json *json, const struct export_activity *activity)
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

static bool is_instant(const struct export_activity *activity)
{
	return activity->start_ns == activity->end_ns;
}

static unsigned marker_category(const struct export_activity *activity)
{
	return firefox_category(activity->version ? activity->version->tier : CATEGORY_UNNAMED);
}

static void write_markers(struct json *json, const struct trace *trace,
			  const activity_list *activities)
{
	const struct export_activity *all = activities->items;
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
					   const struct export_track *track)
{
	AUTO_VEC activity_list activities = {0};
	if (track->opens_process)
		TRY(export_activities(export, track->thread->process, &activities));
	char pid[16];
	snprintf(pid, sizeof(pid), "%" PRIu32, track->pid);
	json_begin_object(json, NULL);
	json_text(json, "name", track->thread_label);
	json_text(json, "processName", track->process_label);
	json_text(json, "processType", "default");
	json_text(json, "pid", pid);
	json_uint(json, "tid", track->tid);
	json_bool(json, "isMainThread", track->opens_process);
	json_bool(json, "showMarkersInTimeline", track->opens_process);
	json_uint(json, "processStartupTime", 0);
	json_unknown(json, "processShutdownTime");
	json_uint(json, "registerTime", 0);
	json_unknown(json, "unregisterTime");
	json_begin_list(json, "pausedRanges");
	json_end_list(json);
	write_samples(json, export, track);
	write_markers(json, export->trace, &activities);
	json_end_object(json);
	return interrupt_check();
}

// ---- The tables that all threads share. Each is an object of parallel lists. ----

static void begin_table(struct json *json, const char *key, size_t count)
{
	json_begin_object(json, key);
	json_uint(json, "length", count);
}

// Closes the table, after the columns that hold only nulls. `columns` ends with NULL.
static void end_table(struct json *json, size_t count, const char *const *columns)
{
	for (; *columns; columns++)
		json_column(json, *columns, count, i, json_unknown(json, NULL));
	json_end_object(json);
}

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void write_stacks(struct json *json, const struct stack_tree *tree)
{
	size_t count = tree->nodes.count;
	begin_table(json, "stackTable", count);
	json_column(json, "frame", count, i, json_uint(json, NULL, node_frame(tree, (uint32_t)i)));
	json_column(json, "prefix", count, i,
		    json_uint_if(json, NULL, node_caller(tree, (uint32_t)i) != ID_NONE,
				 node_caller(tree, (uint32_t)i)));
	json_end_object(json);
}

static void write_frames(struct json *json, const struct frame_table *table)
{
	const struct export_frame *frames = table->frames.items;
	size_t count = table->frames.count;
	begin_table(json, "frameTable", count);
	json_column(json, "func", count, i, json_uint(json, NULL, frames[i].function));
	json_column(json, "category", count, i,
		    json_uint(json, NULL, firefox_category(frames[i].category)));
	json_column(json, "subcategory", count, i, json_uint(json, NULL, 0));
	json_column(json, "inlineDepth", count, i, json_uint(json, NULL, 0));
	json_column(json, "address", count, i, json_int(json, NULL, NO_INDEX));
	end_table(json, count, COLUMNS("nativeSymbol", "innerWindowID", "line", "column"));
}

// Managed code passes for JavaScript, so that the profiler's filter can hide native frames.
static void write_functions(struct json *json, const struct frame_table *table)
{
	const struct export_function *functions = table->functions.items;
	size_t count = table->functions.count;
	begin_table(json, "funcTable", count);
	json_column(json, "name", count, i, json_uint(json, NULL, pool_id(functions[i].name)));
	json_column(json, "isJS", count, i, json_bool(json, NULL, functions[i].managed));
	json_column(json, "relevantForJS", count, i, json_bool(json, NULL, false));
	json_column(json, "resource", count, i,
		    json_int(json, NULL,
			     functions[i].module ? (int64_t)functions[i].module_id : NO_INDEX));
	end_table(json, count, COLUMNS("source", "lineNumber", "columnNumber"));
}

// A module is a resource, which the profiler can fold into one frame.
static void write_resources(struct json *json, const struct frame_table *table)
{
	size_t count = table->modules.count;
	begin_table(json, "resourceTable", count);
	json_column(json, "name", count, i,
		    json_uint(json, NULL, pool_id(table->modules.items[i])));
	json_column(json, "type", count, i, json_uint(json, NULL, RESOURCE_UNKNOWN_TYPE));
	end_table(json, count, COLUMNS("lib", "host"));
}

// No string may be added to the export after this.
static void write_tables(struct json *json, const struct sample_export *export)
{
	const struct frame_table *table = &export->frames;
	json_begin_object(json, "shared");
	write_stacks(json, &export->tree);
	write_frames(json, table);
	write_functions(json, table);
	write_resources(json, table);
	begin_table(json, "nativeSymbols", 0);
	end_table(json, 0, COLUMNS("libIndex", "address", "name", "functionSize"));
	begin_table(json, "sources", 0);
	end_table(json, 0, COLUMNS("uuid", "filename"));
	json_column(json, "stringArray", table->strings.strings.count, i,
		    json_text(json, NULL, table->strings.strings.items[i]));
	json_end_object(json);
}

static struct clrtrace_error *write_firefox(struct out *out, struct sample_export *export)
{
	struct json json = {.out = out, .line_depth = 3};
	json_begin_object(&json, NULL);
	write_meta(&json, export);
	json_begin_list(&json, "libs");
	json_end_list(&json);
	json_begin_list(&json, "threads");
	vec_each(track, &export->tracks)
		TRY(write_thread(&json, export, track));
	json_end_list(&json);
	write_tables(&json, export);
	json_end_object(&json);
	return NULL;
}

const struct export_format firefox_export = {
	.name = "firefox",
	.suffixes = {".firefox.json"},
	.detail = SAMPLES_TIMED,
	.write = write_firefox,
};
