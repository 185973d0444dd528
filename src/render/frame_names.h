// The names of frames in call trees. One that is no method stands in brackets.
#pragma once

#include "profile/stack_table.h"

// "[stack cut]".
const char *mark_label(frame_id mark);

// "[libc.so.6: native code without a symbol]".
void text_add_unresolved_frame(struct text *text, const struct module *module,
			       enum unresolved_reason reason, enum area area);

// Either of those, or a method's readable name.
void text_add_frame(struct text *text, const struct trace *trace, frame_id frame);
