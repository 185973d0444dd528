// `clrtrace events`: one JSON line for each record, or clrtrace.events/1.
#pragma once

#include "model/model.h"
#include "render/json.h"

// `named` is the whole trace, which names the frames of the stack; or NULL.
void write_event_line(struct out *out, const struct event *event, int64_t start_ns,
		      const struct trace *named);

void write_event_counts(struct out *out, const struct event_tally *tally);
