#include "render/frame_names.h"

#include "render/names.h"

const char *mark_label(frame_id mark)
{
	static const char *const labels[FRAME_MARKS] = {
		[FRAME_ALL] = "[all]",
		[FRAME_CUT] = "[stack cut]",
		[FRAME_NO_STACK] = "[no stack]",
		[FRAME_MERGED] = "[merged]",
	};
	return labels[mark];
}

void text_add_gap_frame(struct text *text, const struct module *module, enum gap gap,
			enum area area)
{
	text_add_char(text, '[');
	text_add_gap(text, module, gap, area);
	text_add_char(text, ']');
}

void text_add_frame(struct text *text, const struct trace *trace, frame_id frame)
{
	const struct place *place = frame_place(trace, frame);
	if (!place)
		text_add(text, mark_label(frame));
	else if (place->version)
		text_add_method(text, place->version->method);
	else
		text_add_gap_frame(text, place->module, place->gap, place->area);
}
