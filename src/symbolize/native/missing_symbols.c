#include "symbolize/native/missing_symbols.h"

#include "symbolize/unresolved.h"

enum {
	MODULES_LISTED = 3,
	// A file with all its symbols still has a few addresses outside them, in its PLT.
	FEWEST_ADDRESSES = 8,
};

struct lack {
	const struct module *module;
	size_t addresses;
};

struct tally {
	VEC(struct lack) lacks;
	struct idmap by_module;
};

static void tally_deinit(struct tally *tally)
{
	vec_free(&tally->lacks);
	idmap_deinit(&tally->by_module);
}

static struct clrtrace_error *count(void *context, const struct unnamed *unnamed)
{
	struct tally *tally = context;
	const struct module *module = unnamed->mapping ? unnamed->mapping->module : NULL;
	if (!module || !module->path || module->path[0] != '/' || module->area == AREA_MANAGED ||
	    !unnamed->observed->sampled_leaf)
		return NULL;
	if (idmap_get(&tally->by_module, module->index) == ID_NONE) {
		TRY(idmap_put(&tally->by_module, module->index, (uint32_t)tally->lacks.count));
		TRY(vec_push(&tally->lacks, (struct lack){module, 0}));
	}
	tally->lacks.items[idmap_get(&tally->by_module, module->index)].addresses++;
	return NULL;
}

static int most_first(const void *first, const void *second)
{
	const struct lack *a = first, *b = second;
	ORDER_BY(b->addresses, a->addresses);
	return COMPARE(a->module->index, b->module->index);
}

struct clrtrace_error *emit_missing_symbols(struct symbolizer *symbolizer, struct process *process)
{
	if (!process->runtime.present || !process->mappings.count || !symbolizer->finder)
		return NULL;
	SCOPED(tally_deinit) struct tally tally = {0};
	TRY(process_refresh(process));
	TRY(each_unnamed(symbolizer, process, count, &tally));
	vec_sort(&tally.lacks, most_first);
	size_t lacking = vec_partition(&tally.lacks, lack, lack->addresses >= FEWEST_ADDRESSES);
	if (!lacking)
		return NULL;
	SCOPED(text_deinit) struct text message = {0};
	for (size_t i = 0; i < MIN(lacking, MODULES_LISTED); i++)
		text_printf(&message, "%s %s", i ? "," : "", tally.lacks.items[i].module->name);
	if (lacking > MODULES_LISTED)
		text_printf(&message, " and %zu more", lacking - MODULES_LISTED);
	TRY(text_check(&message));
	return trace_raise(symbolizer->trace, process->pid,
			   FINDING(SYMBOLS_MISSING, message.bytes));
}
