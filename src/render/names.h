// Names as people read them.
#pragma once

#include "base/text.h"
#include "model/model.h"

// "N.Cache<int>.Find<string>(long, ReadOnlySpan<char>)": C#'s words for types, the parameters
// without namespaces, no return type. `type_arguments` and the parts of `name` may be NULL.
void text_add_readable_name(struct text *text, const struct method_name *name,
			    const char *type_arguments);

// The same for a method of the model, named or not.
void text_add_method(struct text *text, const struct method *method);

// "ReadyToRun -> Tier1".
void text_add_sequence(struct text *text, const struct method *method);

// "libc.so.6: native code without a symbol".
void text_add_unresolved(struct text *text, const struct module *module,
			 enum unresolved_reason reason, enum area area);

// "dotnet (pid 71)".
void text_add_process(struct text *text, const struct process *process);

// The text with each control character, bad byte and direction mark as an escape such as "\x1b".
void text_add_printable(struct text *text, const char *untrusted);
