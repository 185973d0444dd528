#include "profile/jitted.h"

static bool is_first_body(const struct version *version)
{
	if (!tier_is_jitted(version->tier))
		return false;
	if (version->rejit_id != REJIT_ID_UNKNOWN)
		return version->rejit_id == 0;
	return version->tier < TIER_1_OSR || version->tier == TIER_JIT;
}

static bool is_interop_stub(const struct method *method)
{
	const char *name = method->name.method;
	return name && (strstr(name, "IL_STUB_PInvoke") || strstr(name, "IL_STUB_ReversePInvoke"));
}

static void decide(struct jitted_method *jitted)
{
	const struct method *method = jitted->method;
	const struct module *module = method->module;
	if (method->dynamic)
		jitted->cause = is_interop_stub(method) ? CAUSE_INTEROP_STUB : CAUSE_DYNAMIC;
	else if (module && module->dynamic)
		jitted->cause = CAUSE_DYNAMIC;
}

struct clrtrace_error *jitted_list_init(struct jitted_list *list, const struct trace *trace,
					const struct process *process)
{
	(void)trace;
	const struct coverage *coverage = &process->coverage;
	*list = (struct jitted_list){.complete = coverage->method_loads && coverage->lossless &&
						 coverage->from_start && !coverage->loads_missed};
	vec_each(method, &process->methods) {
		if (!is_first_body((*method)->versions))
			continue;
		struct jitted_method jitted = {.method = *method, .version = (*method)->versions};
		decide(&jitted);
		TRY(vec_push(&list->methods, jitted));
	}
	return NULL;
}

void jitted_list_deinit(struct jitted_list *list)
{
	vec_free(&list->methods);
	arena_deinit(&list->arena);
}
