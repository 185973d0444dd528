// The frames and weights of call trees, for people. A frame that is no method stands in brackets.
#pragma once

#include "base/brief.h"
#include "profile/frames.h"

// "[stack cut]".
const char *mark_label(frame_id mark);

// "[libc.so.6: native code without a symbol]".
void text_add_unresolved_frame(struct text *text, const struct module *module,
			       enum unresolved_reason reason, enum area area);

// Either of those, or a method's readable name.
void text_add_frame(struct text *text, const struct trace *trace, frame_id frame);

// A shown_weight() with its unit: "5.00 s", "1,200 cycles", "12 samples".
struct brief weight_text(const struct trace *trace, uint64_t weight);

// The same, for a column beside the counts: empty unless weights vary.
struct brief weight_cell(const struct trace *trace, uint64_t weight);
