// What the symbolizers find out about the halves of a runtime-async method.
#include "model/writable.h"

void method_set_thunk(const struct method *method, bool thunk)
{
	WRITABLE(method)->thunk = maybe_from(thunk);
}

void method_mark_unpaired(const struct method *method)
{
	WRITABLE(method)->unpaired = true;
}

struct clrtrace_error *method_name_thunk(struct trace *trace, const struct method *method,
					 const char *suffix)
{
	SCOPED(text_deinit) struct text text = {0};
	text_printf(&text, "%s%s", method->name.method, suffix);
	TRY(text_check(&text));
	struct method_name name = method->name;
	name.method = text_string(&text);
	TRY(trace_intern(trace, &name.method));
	method_set_thunk(method, true);
	return method_take_name(trace, WRITABLE(method), &name);
}
