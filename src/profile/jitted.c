#include "profile/jitted.h"

#include "parsers/r2r/image_names.h"

// ---- What tracing made the runtime compile ----
// With a session on, the runtime describes its event sources before it loads the program. For that
// it reads their attributes by reflection, and formats text.

static bool reads_event_attribute(const struct method *method)
{
	return method->dynamic && method->name.method &&
	       starts_with(method->name.method, "InvokeStub_EventAttribute.");
}

// When the first module after the core library came, if the event sources were set up before.
static int64_t setup_end_ns(const struct jitted_list *list, const struct process *process)
{
	int64_t end_ns = TIME_NEVER;
	vec_each(module, &process->modules) {
		if ((*module)->load_seen && !(*module)->dynamic &&
		    !same_text((*module)->name, CORE_LIBRARY))
			end_ns = MIN(end_ns, (*module)->live.from_ns);
	}
	vec_each(jitted, &list->methods) {
		int64_t load_ns = jitted->version->load_ns;
		if (reads_event_attribute(jitted->method) && load_ns != TIME_UNKNOWN &&
		    load_ns < end_ns && end_ns != TIME_NEVER)
			return end_ns;
	}
	return TIME_DAWN;
}

static bool is_before(const struct jitted_method *jitted, int64_t time_ns)
{
	return jitted->version->load_ns != TIME_UNKNOWN && jitted->version->load_ns < time_ns;
}

static bool searches_text(const struct method *method)
{
	const char *type = method->name.type ? method->name.type : "";
	return starts_with(type, "System.Buffers.") && strstr(type, "Search");
}

static void mark_tracing(struct jitted_list *list, const struct process *process)
{
	int64_t end_ns = setup_end_ns(list, process);
	// The set-up is only the first to search text, if the program goes on to compile more of
	// that.
	bool program_searches = false;
	vec_each(jitted, &list->methods)
		program_searches |= !is_before(jitted, end_ns) && searches_text(jitted->method);
	vec_each(jitted, &list->methods)
		jitted->from_tracing = reads_event_attribute(jitted->method) ||
				       (is_before(jitted, end_ns) && !program_searches &&
					searches_text(jitted->method));
	bool module_loads = false;
	vec_each(module, &process->modules)
		module_loads |= (*module)->load_seen;
	vec_each(jitted, &list->methods)
		jitted->tracing_unknown =
			!(list->complete && module_loads) &&
			(searches_text(jitted->method) || !jitted->method->name.method);
}

static bool saw_load_of(const struct process *process, const char *name)
{
	vec_each(module, &process->modules) {
		if ((*module)->load_seen && same_text((*module)->name, name))
			return true;
	}
	return false;
}

// .NET Core 3.1 starts a session after its core library has run, and jitted some methods. Only a
// rundown lists those.
static bool lacks_earliest(const struct process *process)
{
	return !process->coverage.rundown_complete && !process->runtime.framework &&
	       saw_load_of(process, "System.Runtime") && !saw_load_of(process, CORE_LIBRARY);
}

struct clrtrace_error *jitted_list_init(struct jitted_list *list, const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	*list = (struct jitted_list){.complete = coverage->method_loads && coverage->lossless &&
						 coverage->from_start && !coverage->loads_missed &&
						 !lacks_earliest(process)};
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		if (version_is_first_jitted(method->versions))
			TRY(vec_push(&list->methods,
				     (struct jitted_method){method, method->versions, method->cause,
							    method->cause_detail, false, false}));
	}
	mark_tracing(list, process);
	return NULL;
}

void jitted_list_deinit(struct jitted_list *list)
{
	vec_free(&list->methods);
}
