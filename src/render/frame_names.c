#include "render/frame_names.h"

#include "render/names.h"

#include <stdio.h>

const char *mark_label(frame_id mark)
{
	static const char *const labels[FRAME_MARKS] = {
		[FRAME_ALL] = "[all]",		 [FRAME_CUT] = "[stack cut]",
		[FRAME_NO_STACK] = "[no stack]", [FRAME_MERGED] = "[merged]",
		[FRAME_TRACING] = "[tracing]",	 [FRAME_MISSING] = "[missing frame]",
	};
	return labels[mark];
}

void text_add_unresolved_frame(struct text *text, const struct module *module,
			       enum unresolved_reason reason, enum area area)
{
	text_add_char(text, '[');
	text_add_unresolved(text, module, reason, area);
	text_add_char(text, ']');
}

void text_add_frame(struct text *text, const struct trace *trace, frame_id frame)
{
	const struct location *location = frame_location(trace, frame);
	if (!location)
		text_add(text, mark_label(frame));
	else if (location->version)
		text_add_method(text, location->version->method);
	else
		text_add_unresolved_frame(text, location->module, location->reason, location->area);
}

struct brief weight_text(const struct trace *trace, uint64_t weight)
{
	const char *unit = shown_weight_unit(trace);
	if (!unit)
		return counted(weight, "sample");
	if (same_text(unit, "ns"))
		return duration((double)weight);
	// ETW's unit is the name of the counter, which can be long, and is in the page's header.
	struct brief brief;
	snprintf(brief.text, sizeof(brief.text), "%.26s %.16s", commas(weight).text,
		 strlen(unit) <= 16 ? unit : "events");
	return brief;
}

struct brief weight_cell(const struct trace *trace, uint64_t weight)
{
	return shown_weight_unit(trace) ? weight_text(trace, weight) : (struct brief){""};
}
