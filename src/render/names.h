// Names as people read them.
#pragma once

#include "profile/readable_name.h"

// "ReadyToRun -> Tier1".
void text_add_sequence(struct text *text, const struct method *method);

// "libc.so.6: native code without a symbol".
void text_add_unresolved(struct text *text, const struct module *module,
			 enum unresolved_reason reason, enum area area);

// "dotnet (pid 71)".
void text_add_process(struct text *text, const struct process *process);

// The text with each control character, bad byte and direction mark as an escape such as "\x1b".
void text_add_printable(struct text *text, const char *untrusted);
