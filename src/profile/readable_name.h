// A method's name as people read it, and may type it back.
#pragma once

#include "base/text.h"
#include "model/model.h"

// "N.Cache<int>.Find<string>(long, ReadOnlySpan<char>)": C#'s words for types, the parameters
// without namespaces, no return type. For a signature's "!0" or "!!0" it has the argument, or else
// a letter such as T. `type_arguments` and the parts of `name` may be NULL.
void text_add_readable_name(struct text *text, const struct method_name *name,
			    const char *type_arguments);

// All that a method's names are made of, whether it comes from a trace, a report or an image.
struct spelled_method {
	const char *full_name; // in the runtime's spelling
	struct method_name name;
	const char *type_arguments, *native_module; // or NULL
};

struct spelled_method spelled_method_of(const struct method *method);

// The same for any method, named or not. Native code is "module!symbol".
void text_add_spelled_method(struct text *text, const struct spelled_method *method);
void text_add_method(struct text *text, const struct method *method);

// With `numbered` the parameters keep their "!0" and "!!0", as release 1.0.0 showed them.
void text_add_method_spelling(struct text *text, const struct spelled_method *method,
			      bool numbered);
