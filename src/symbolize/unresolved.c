#include "symbolize/unresolved.h"

struct clrtrace_error *visit_unresolved(const struct symbolizer *symbolizer,
					const struct process *process, unsigned limit,
					unresolved_visitor *visit, void *context)
{
	vec_each(observed, &symbolizer->survey.by_process[process->index]) {
		int64_t time_ns = observed->first_ns;
		for (unsigned spans = 0;
		     observed->sampled && time_ns <= observed->last_ns && spans < limit; spans++) {
			struct unresolved_span span = {observed, NULL, SPAN_ALWAYS};
			struct span no_code = SPAN_ALWAYS;
			if (code_map_find(&process->code, observed->address, time_ns, &no_code) ==
			    ID_NONE) {
				uint32_t index = code_map_find(&process->mapped, observed->address,
							       time_ns, &span.live);
				if (index != ID_NONE)
					span.mapping = process->mappings.items[index];
				TRY(visit(context, &span));
			}
			time_ns = MIN(no_code.until_ns, span.live.until_ns);
		}
		TRY(interrupt_check());
	}
	return NULL;
}

static bool same_load(const struct mapping *a, const struct mapping *b)
{
	return a->module == b->module && a->start - a->file_offset == b->start - b->file_offset;
}

int64_t file_loaded_ns(const struct process *process, const struct unresolved_span *span)
{
	if (!span->mapping || !span->mapping->module)
		return TIME_DAWN;
	int64_t since_ns = span->live.from_ns;
	for (unsigned spans = 0; since_ns != TIME_DAWN && spans < SPANS_VISITED; spans++) {
		struct span before = SPAN_ALWAYS;
		uint32_t index = code_map_find(&process->mapped, span->observed->address,
					       since_ns - 1, &before);
		if (index == ID_NONE || !same_load(process->mappings.items[index], span->mapping))
			break;
		since_ns = before.from_ns;
	}
	return since_ns;
}

void module_tally_deinit(struct module_tally *tally)
{
	vec_free(&tally->counts);
	idmap_deinit(&tally->by_module);
}

struct clrtrace_error *module_tally_add(struct module_tally *tally, const struct module *module)
{
	uint32_t position = idmap_get(&tally->by_module, module->index);
	if (position != ID_NONE) {
		tally->counts.items[position].addresses++;
		return NULL;
	}
	TRY(idmap_put(&tally->by_module, module->index, (uint32_t)tally->counts.count));
	return vec_push(&tally->counts, (struct module_count){module, 1});
}

static int most_addresses_first(const void *first, const void *second)
{
	const struct module_count *a = first, *b = second;
	ORDER_BY(b->addresses, a->addresses);
	return COMPARE(a->module->index, b->module->index);
}

void text_add_modules(struct text *text, struct module_tally *tally, size_t fewest, size_t listed)
{
	vec_sort(&tally->counts, most_addresses_first);
	size_t count = vec_partition(&tally->counts, item, item->addresses >= fewest);
	for (size_t i = 0; i < MIN(count, listed); i++)
		text_printf(text, "%s %s", i ? "," : "", tally->counts.items[i].module->name);
	if (count > listed)
		text_printf(text, " and %zu more", count - listed);
}
