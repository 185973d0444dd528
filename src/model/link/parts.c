// Checks that the files are one recording, and describes it.
#include "model/link/store.h"

// Two files of one boot agree on the wall clock, up to a step by the time service.
#define BOOT_SLACK_MS 60000.0

static int compare_parts(const void *first, const void *second)
{
	const struct part_fact *a = first, *b = second;
	ORDER_BY(a->start_ns, b->start_ns);
	ORDER_BY(a->end_ns, b->end_ns);
	return compare_text(a->name, b->name);
}

struct clrtrace_error *error_different_recordings(const struct part_fact *a,
						  const struct part_fact *b, const char *why)
{
	bool perf = a->format->samples_only != b->format->samples_only;
	return error_new(
		CLRTRACE_ERROR_INPUT, "%s and %s are not one recording: %s. %s", a->name, b->name,
		why,
		perf ? "Record both in one run, with `perf record -k 1` for the runtime's clock"
		     : "Name one of them, or convert each with `clrtrace batch`");
}

static double boot_unix_ms(const struct part_fact *part)
{
	return (double)part->start_unix_ms - ns_to_ms(part->start_ns);
}

// `latest` is the part that ends last among those that start before `next`.
static struct clrtrace_error *check_meeting(const struct part_fact *latest,
					    const struct part_fact *next)
{
	const struct format_traits *format = latest->format;
	if (format->windows != next->format->windows)
		return error_different_recordings(latest, next, "they come from different systems");
	if (format == next->format && !format->split_within_ns &&
	    latest->start_ns == next->start_ns && latest->end_ns == next->end_ns)
		return error_different_recordings(latest, next, "one is a copy of the other");
	if (next->start_ns - MAX(latest->end_ns, latest->start_ns) > format->split_within_ns)
		return error_different_recordings(
			latest, next,
			"their clocks do not meet, as one ends before the other begins");
	if (latest->start_unix_ms != TIME_UNKNOWN && next->start_unix_ms != TIME_UNKNOWN) {
		double apart_ms = boot_unix_ms(latest) - boot_unix_ms(next);
		if (apart_ms > BOOT_SLACK_MS || apart_ms < -BOOT_SLACK_MS)
			return error_different_recordings(
				latest, next,
				"their clocks do not meet, as they count from different boots");
	}
	return NULL;
}

typedef VEC(struct part_fact) part_list;

// Finds the innermost wrapper that holds the part.
static bool find_wrapper(const struct facts *facts, const struct part_fact *part, uint64_t *wrapper)
{
	const char *name = part->name ? part->name : "";
	for (size_t size = folder_size(name, strlen(name));; size = folder_size(name, size - 1)) {
		*wrapper = hash_bytes(name, size);
		bool found = idmap_get(&facts->wrappers, *wrapper) != ID_NONE;
		if (found || !size)
			return found;
	}
}

// The parts that have times, by start. Those of one wrapper count as one, of no format.
static struct clrtrace_error *list_timed(const struct facts *facts, part_list *timed)
{
	static const struct format_traits no_format;
	SCOPED(idmap_deinit) struct idmap positions = {0};
	vec_each(part, &facts->trace->parts) {
		if (part->start_ns == TIME_UNKNOWN)
			continue;
		uint64_t wrapper;
		bool wrapped = find_wrapper(facts, part, &wrapper);
		uint32_t position = wrapped ? idmap_get(&positions, wrapper) : ID_NONE;
		if (position != ID_NONE) {
			timed->items[position].end_ns =
				MAX(timed->items[position].end_ns, part->end_ns);
			continue;
		}
		TRY(vec_push(timed, *part));
		if (wrapped) {
			vec_last(timed)->format = &no_format;
			TRY(idmap_put(&positions, wrapper, (uint32_t)timed->count - 1));
		}
	}
	return NULL;
}

static struct clrtrace_error *check_times(const struct facts *facts)
{
	AUTO_VEC part_list timed = {0};
	TRY(list_timed(facts, &timed));
	const struct part_fact *latest = NULL;
	vec_each(part, &timed) {
		if (latest)
			TRY(check_meeting(latest, part));
		if (!latest || part->end_ns > latest->end_ns)
			latest = part;
	}
	return NULL;
}

static void describe(struct trace *trace)
{
	static const struct format_traits side_files = {.name = "perf", .recorder = RECORDER_PERF};
	trace->start_ns = trace->end_ns = trace->start_unix_ms = TIME_UNKNOWN;
	const struct part_fact *main = NULL;
	vec_each(part, &trace->parts) {
		if (trace->start_ns == TIME_UNKNOWN)
			trace->start_ns = part->start_ns;
		if (trace->start_unix_ms == TIME_UNKNOWN && part->start_unix_ms != TIME_UNKNOWN &&
		    part->start_ns != TIME_UNKNOWN)
			trace->start_unix_ms = time_clamp(part->start_unix_ms) -
					       (part->start_ns - trace->start_ns) / 1000000;
		trace->end_ns = MAX(trace->end_ns, part->end_ns);
		trace->pointer_size = MAX(trace->pointer_size, part->pointer_size);
		// perf's files only add samples to a trace that has another part.
		if (!main || (main->format->samples_only && !part->format->samples_only))
			main = part;
	}
	if (!trace->format) {
		trace->format = main ? main->format : &side_files;
		trace->format_version = main ? main->format_version : 0;
	}
	if (trace->recorder == RECORDER_EVENTPIPE) // no reader named another
		trace->recorder = trace->format->recorder;
}

// Side files alone have no part, and count from their first symbol.
static void find_times(const struct facts *facts)
{
	struct trace *trace = facts->trace;
	bool from_symbols = trace->start_ns == TIME_UNKNOWN;
	vec_each(symbol, &facts->symbols) {
		if (!from_symbols || symbol->time_ns == TIME_UNKNOWN)
			continue;
		if (trace->start_ns == TIME_UNKNOWN || symbol->time_ns < trace->start_ns)
			trace->start_ns = symbol->time_ns;
		trace->end_ns = MAX(trace->end_ns, symbol->time_ns);
	}
	if (trace->start_ns == TIME_UNKNOWN)
		trace->start_ns = 0;
	trace->end_ns = MAX(trace->end_ns, trace->start_ns);
}

struct clrtrace_error *link_parts(struct facts *facts)
{
	vec_sort(&facts->trace->parts, compare_parts);
	TRY(check_times(facts));
	describe(facts->trace);
	find_times(facts);
	return NULL;
}
