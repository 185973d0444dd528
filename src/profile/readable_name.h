// A method's name as people read it, and may type it back.
#pragma once

#include "base/text.h"
#include "model/model.h"

// "N.Cache<int>.Find<string>(long, ReadOnlySpan<char>)": C#'s words for types, the parameters
// without namespaces, no return type. `type_arguments` and the parts of `name` may be NULL.
void text_add_readable_name(struct text *text, const struct method_name *name,
			    const char *type_arguments);

// The same for a method of the model, named or not.
void text_add_method(struct text *text, const struct method *method);
