#include "commands/events/filter.h"

bool event_filter_keeps_all(const struct event_filter *filter)
{
	const struct selection_options *options = filter->options;
	return !filter->event && !options->has_pid && !options->has_tid && !options->has_from &&
	       !options->has_to;
}

bool event_filter_keeps(const struct event_filter *filter, const struct event *event,
			int64_t start_ns)
{
	const struct selection_options *options = filter->options;
	if ((options->has_pid && event->at.pid != options->pid) ||
	    (options->has_tid && event->at.tid != options->tid))
		return false;
	if ((options->has_from || options->has_to) &&
	    (event->at.time_ns == TIME_UNKNOWN ||
	     !span_holds(selection_window(options, start_ns), event->at.time_ns)))
		return false;
	return pattern_matches(filter->event, event->key) ||
	       pattern_matches(filter->event, event->name);
}
