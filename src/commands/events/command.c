#include "commands/events/events.h"
#include "commands/request.h"

struct event_listing {
	struct out *out;
	const struct selection_options *options; // its pid, thread and times apply
	struct pattern *event;			 // searched in the key and in the name; or NULL
	bool stats;
	size_t lines_left;
	struct event_tally tally;
};

static void listing_deinit(struct event_listing *listing)
{
	out_close(listing->out);
	pattern_free(listing->event);
	event_tally_deinit(&listing->tally);
}

static bool keeps_all(const struct event_listing *listing)
{
	const struct selection_options *options = listing->options;
	return !listing->event && !options->has_pid && !options->has_tid && !options->has_from &&
	       !options->has_to;
}

static bool keeps(const struct event_listing *listing, const struct event *event, int64_t start_ns)
{
	const struct selection_options *options = listing->options;
	if ((options->has_pid && event->at.pid != options->pid) ||
	    (options->has_tid && event->at.tid != options->tid))
		return false;
	if ((options->has_from || options->has_to) &&
	    (event->at.time_ns == TIME_UNKNOWN ||
	     !span_holds(selection_window(options, start_ns), event->at.time_ns)))
		return false;
	return pattern_matches(listing->event, event->key) ||
	       pattern_matches(listing->event, event->name);
}

static struct clrtrace_error *list_event(void *context, const struct event *event, int64_t start_ns)
{
	struct event_listing *listing = context;
	if (!keeps(listing, event, start_ns))
		return NULL;
	if (listing->stats)
		return event_tally_add(&listing->tally, event->key, 1);
	if (listing->lines_left) {
		listing->lines_left--;
		write_event_line(listing->out, event, start_ns);
	}
	return listing->out->error ? out_commit(listing->out) : NULL;
}

static struct clrtrace_error *run_events(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	SCOPED(listing_deinit)
	struct event_listing listing = {.options = &request.selection,
					.stats = option_given(invocation, "stats"),
					.lines_left = request.top};
	TRY(option_pattern(invocation, "--event", &listing.event));
	TRY(invocation_open_output(invocation, &listing.out));

	// The readers count every record anyway, and far faster than they list them.
	bool counted = listing.stats && keeps_all(&listing);
	request.load.facts = (struct facts_options){.list = counted ? NULL : list_event,
						    .list_context = &listing};
	request.load.symbolize = (struct symbolize_options){.no_images = true};
	struct trace *trace = NULL;
	TRY(request_trace(&request, invocation->operands.items[0], &trace));
	static const struct selection_options everything = {0};
	TRY(analysis_create(trace, &everything, &request.analysis));
	TRY(pattern_check(listing.event));
	request_warn_of_losses(&request);

	event_tally_sort(&listing.tally);
	if (listing.stats)
		write_event_counts(listing.out, counted ? &trace->event_counts : &listing.tally);
	return out_commit(listing.out);
}

static const struct cli_option options[] = {
	{.name = "stats", .help = "count the events of each kind"},
	{.name = "event", .value = "RE", .help = "only events whose key or name matches"},
	{.name = "pid", .value = "N", .help = "only this process's events"},
	{.name = "thread", .value = "N", .help = "only this thread's events"},
	{.name = "from", .value = "MS", .help = "only events from this time of the trace on"},
	{.name = "to", .value = "MS", .help = "only events before this time"},
	{.name = "top", .value = "N", .help = "list only the first N events"},
	{.name = "no-images", .help = "has no effect: events are listed without images"},
	{0},
};

const struct command events_command = {
	.name = "events",
	.operands = "TRACE",
	.summary = "decoded events as JSON lines, or their counts",
	.description = "Lists every record in the order of the file, which is not time order.\n"
		       "\n"
		       "  clrtrace events app.nettrace --stats\n"
		       "  clrtrace events app.nettrace --event MethodLoad --to 500\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_OUTPUT | SHARED_INPUT,
	.formats = FORMAT_JSON,
	.options = options,
	.run = run_events,
};
