// What `clrtrace record` says of its recording.
#include "model/link/store.h"

void facts_rundown_omitted(struct facts *facts)
{
	facts->trace->rundown_omitted = true;
}

static struct clrtrace_error *keep_settings(struct trace *trace, uint32_t pid,
					    const struct setting *given, size_t count)
{
	struct settings *settings = arena_new(&trace->arena, struct settings);
	struct setting *items = arena_array(&trace->arena, count + 1, sizeof(struct setting));
	TRY_ALLOC(settings && items);
	for (size_t i = 0; i < count; i++) {
		items[i] = given[i];
		TRY(trace_intern(trace, &items[i].name));
		TRY(trace_intern(trace, &items[i].value));
	}
	*settings = (struct settings){trace->settings, pid, items, count};
	trace->settings = settings;
	return NULL;
}

void facts_settings(struct facts *facts, uint32_t pid, const struct setting *settings, size_t count)
{
	facts_fail(facts, keep_settings(facts->trace, pid, settings, count));
}

const struct settings *process_settings(const struct trace *trace, const struct process *process)
{
	const struct settings *inherited = NULL;
	if (!process->runtime.present)
		return NULL;
	for (const struct settings *each = trace->settings; each; each = each->next) {
		if (each->pid == process->pid)
			return each;
		if (each->pid == PID_UNKNOWN)
			inherited = each;
	}
	return inherited;
}

void text_add_settings(struct text *text, const struct settings *settings)
{
	for (size_t i = 0; i < settings->count; i++)
		text_printf(text, "%s%s=%s", i ? " " : "", settings->items[i].name,
			    settings->items[i].value);
	text_add(text, settings->count ? "" : "none");
}
