#include "commands/events/events.h"
#include "commands/request.h"
#include "os/path.h"

struct event_listing {
	struct out *out;
	const struct selection_options *options; // its pid, thread and times apply
	struct pattern *event;			 // searched in the key and in the name; or NULL
	struct idmap named_threads;		 // by thread_key(), with --thread NAME
	bool stats;
	size_t lines_left;
	struct event_tally tally;
	// Names come last in a trace, so it is read whole before the first stack is listed.
	struct load_options naming;
	bool names_sought;
	struct trace *named; // or NULL
};

static void listing_deinit(struct event_listing *listing)
{
	out_close(listing->out);
	pattern_free(listing->event);
	idmap_deinit(&listing->named_threads);
	event_tally_deinit(&listing->tally);
	trace_destroy(listing->named);
}

static bool keeps_all(const struct event_listing *listing)
{
	const struct selection_options *options = listing->options;
	return !listing->event && !options->has_pid && !options->has_tid && !options->has_from &&
	       !options->has_to;
}

static uint64_t thread_key(uint32_t pid, uint64_t tid)
{
	return idmap_pair(pid, (uint32_t)tid);
}

static bool keeps_thread(const struct event_listing *listing, struct origin at)
{
	if (!listing->options->thread_name)
		return at.tid == listing->options->tid;
	return idmap_get(&listing->named_threads, thread_key(at.pid, at.tid)) != ID_NONE;
}

static bool keeps(const struct event_listing *listing, const struct event *event, int64_t start_ns)
{
	const struct selection_options *options = listing->options;
	if ((options->has_pid && event->at.pid != options->pid) ||
	    (options->has_tid && !keeps_thread(listing, event->at)))
		return false;
	if ((options->has_from || options->has_to) &&
	    (event->at.time_ns == TIME_UNKNOWN ||
	     !span_holds(selection_window(options, start_ns), event->at.time_ns)))
		return false;
	return pattern_matches(listing->event, event->key) ||
	       pattern_matches(listing->event, event->name);
}

static bool can_be_read_twice(const char *path)
{
	return !same_text(path, "-") && path_status(path).kind != PATH_SPECIAL;
}

// If the trace fails to load, the listing goes on as far as it can, and then says why.
static struct clrtrace_error *load_names(struct event_listing *listing)
{
	listing->names_sought = true;
	const struct recording_input *input = &listing->naming.input;
	bool twice = can_be_read_twice(input->path);
	for (size_t i = 0; i < input->with_count; i++)
		twice = twice && can_be_read_twice(input->with[i]);
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = twice ? trace_load(&listing->naming, &listing->named) : NULL;
	return error && (error_is_fatal(error) || error->code == CLRTRACE_ERROR_USAGE) ? TAKE(error)
										       : NULL;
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
		if (event->depth && !listing->names_sought)
			TRY(load_names(listing));
		write_event_line(listing->out, event, start_ns, listing->named);
	}
	return listing->out->error ? out_commit(listing->out) : NULL;
}

// A thread may get its name after its events, so the trace is read once for the names.
static struct clrtrace_error *find_named_threads(struct request *request,
						 struct event_listing *listing)
{
	const char *path = request->invocation->operands.items[0];
	if (!can_be_read_twice(path))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"--thread NAME reads the trace twice: give a file, or the thread's number");
	AUTO(trace_destroy) struct trace *trace = NULL;
	TRY(request_trace(request, path, &trace));
	struct selection_options named = {.has_tid = true,
					  .thread_name = listing->options->thread_name};
	SCOPED(selection_deinit) struct selection selection = {0};
	TRY(selection_init(&selection, trace, &named));
	vec_each(process, &trace->processes) {
		vec_each(thread, &(*process)->threads) {
			if (!selection_names_thread(&named, *thread))
				continue;
			TRY(idmap_put(&listing->named_threads,
				      thread_key((*process)->pid, (*thread)->tid), 0));
			// Some records give only their thread.
			TRY(idmap_put(&listing->named_threads,
				      thread_key(PID_UNKNOWN, (*thread)->tid), 0));
		}
	}
	return NULL;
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

	listing.naming = request.load;
	listing.naming.input.path = invocation->operands.items[0];
	request.load.symbolize = (struct symbolize_options){.no_images = true};
	if (request.selection.thread_name)
		TRY(find_named_threads(&request, &listing));

	// The readers count every record anyway, and far faster than they list them.
	bool counted = listing.stats && keeps_all(&listing);
	request.load.facts = (struct facts_options){.list = counted ? NULL : list_event,
						    .list_context = &listing};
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
	{.name = "thread",
	 .value = "N|NAME",
	 .help = "only this thread's events, or those of threads so named"},
	{.name = "from", .value = "MS", .help = "only events from this time of the trace on"},
	{.name = "to", .value = "MS", .help = "only events before this time"},
	{.name = "top", .value = "N", .help = "list only the first N events"},
	{0},
};

const struct command events_command = {
	.name = "events",
	.operands = "TRACE",
	.summary = "decoded events as JSON lines, or their counts",
	.description = "Lists every record in the order of the file, which is not time order.\n"
		       "The frames of stacks are named, unless the trace comes through a pipe.\n"
		       "\n"
		       "  clrtrace events app.nettrace --stats\n"
		       "  clrtrace events app.nettrace --event MethodLoad --to 500\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_OUTPUT | SHARED_INPUT | SHARED_IMAGES,
	.formats = FORMAT_JSON,
	.options = options,
	.run = run_events,
};
