#include "profile/jitted_window.h"

#include "model/gaps.h"

static bool shows_every_first_use(const struct process *process, int64_t until_ns)
{
	const struct coverage *coverage = &process->coverage;
	bool precompiled = false;
	vec_each(module, &process->modules)
		precompiled |= (*module)->ready_to_run || (*module)->native_path;
	return coverage->from_start && coverage->method_loads && !coverage->loads_missed &&
	       (coverage->entry_points || (!precompiled && process->modules.count)) &&
	       !events_lost_in(process, TID_ANY, (struct span){TIME_DAWN, until_ns});
}

struct clrtrace_error *jitted_window_init(struct jitted_window *window,
					  const struct selection *selection,
					  const struct process *process, struct pattern *until)
{
	*window = (struct jitted_window){
		.selection = selection,
		.process = process,
		.span = selection_window(selection->options, selection->trace->start_ns)};
	if (!until)
		return NULL;
	enum pattern_reading reading = selection_reading(selection, until);
	int64_t first_ns = TIME_NEVER;
	vec_each(method, &process->methods) {
		if (!method_is_managed(*method) || !method_matches(until, reading, *method))
			continue;
		int64_t used_ns = (*method)->versions->load_ns;
		window->untimed_match |= used_ns == TIME_UNKNOWN;
		if (used_ns != TIME_UNKNOWN && used_ns < first_ns) {
			first_ns = used_ns;
			window->until = *method;
		}
	}
	if (window->until)
		window->span.until_ns = MIN(window->span.until_ns, first_ns + 1);
	window->may_end_late =
		!window->until || !shows_every_first_use(process, window->span.until_ns);
	return pattern_check(until);
}

static enum maybe holds_time(const struct jitted_window *window, int64_t time_ns)
{
	bool benchmark = window->selection->options->benchmark;
	if (!benchmark && window->span.from_ns == TIME_DAWN && window->span.until_ns == TIME_NEVER)
		return MAYBE_YES;
	if (time_ns == TIME_UNKNOWN)
		return MAYBE_UNKNOWN;
	if (!benchmark || !span_holds(window->span, time_ns))
		return maybe_from(span_holds(window->span, time_ns));
	const struct selected_process *selected =
		&window->selection->processes[window->process->index];
	size_t next = vec_partition(&selected->spans, span, span->from_ns <= time_ns);
	return maybe_from(next && span_holds(selected->spans.items[next - 1], time_ns));
}

static enum maybe holds_thread(const struct jitted_window *window, const struct version *version)
{
	const struct selection_options *options = window->selection->options;
	if (!options->has_tid)
		return MAYBE_YES;
	if (!version->details || !version->details->compiler_tid)
		return MAYBE_UNKNOWN;
	vec_each(thread, &window->process->threads) {
		if ((*thread)->tid == version->details->compiler_tid &&
		    selection_names_thread(options, *thread))
			return MAYBE_YES;
	}
	return MAYBE_NO;
}

enum maybe jitted_window_holds(const struct jitted_window *window, const struct version *version)
{
	enum maybe time = holds_time(window, version->load_ns);
	enum maybe thread = time == MAYBE_NO ? MAYBE_NO : holds_thread(window, version);
	return thread == MAYBE_YES ? time : thread;
}

const char *why_jitted_may_be_missing(const struct jitted_window *window,
				      const struct jitted_list *list)
{
	const struct coverage *coverage = &window->process->coverage;
	if (!coverage->method_loads)
		return "no method load was recorded";
	if (!coverage->from_start)
		return "recording began after the runtime had started";
	if (coverage->only_cut)
		return "the trace is cut short";
	if (!coverage->lossless)
		return "events were lost";
	if (!list->complete)
		return "the trace lacks the loads of some bodies";
	if (coverage->outlasted && (!window->until || window->may_end_late))
		return "the samples go on after the runtime's events";
	vec_each(jitted, &list->methods) {
		if (jitted_window_holds(window, jitted->version) == MAYBE_UNKNOWN)
			return "the trace does not say when or on which thread some were compiled";
	}
	return NULL;
}
