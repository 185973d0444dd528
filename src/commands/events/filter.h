// Chooses records as they are read, for `clrtrace events`.
#pragma once

#include "profile/selection.h"

struct event_filter {
	const struct selection_options *options; // its pid, thread and times apply
	struct pattern *event;			 // searched in the key and in the name; or NULL
};

bool event_filter_keeps_all(const struct event_filter *filter);
bool event_filter_keeps(const struct event_filter *filter, const struct event *event,
			int64_t start_ns);
