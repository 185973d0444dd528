#include "symbolize/unresolved.h"

// The JIT's heap is mapped anew each time it grows.
enum {
	TURNS_VISITED = 256
};

struct clrtrace_error *
each_unnamed(const struct symbolizer *symbolizer, const struct process *process,
	     struct clrtrace_error *(*visit)(void *context, const struct unnamed *unnamed),
	     void *context)
{
	vec_each(observed, &symbolizer->survey.by_process[process->index]) {
		int64_t time_ns = observed->first_ns;
		for (unsigned turn = 0;
		     observed->sampled && time_ns <= observed->last_ns && turn < TURNS_VISITED;
		     turn++) {
			struct unnamed unnamed = {observed, NULL, SPAN_ALWAYS};
			struct span nameless = SPAN_ALWAYS;
			if (code_map_find(&process->code, observed->address, time_ns, &nameless) ==
			    ID_NONE) {
				uint32_t index = code_map_find(&process->mapped, observed->address,
							       time_ns, &unnamed.live);
				if (index != ID_NONE)
					unnamed.mapping = process->mappings.items[index];
				TRY(visit(context, &unnamed));
			}
			time_ns = MIN(nameless.until_ns, unnamed.live.until_ns);
		}
	}
	return interrupt_check();
}

static bool locations_alike(const struct mapping *a, const struct mapping *b)
{
	return a->module == b->module && a->start - a->file_offset == b->start - b->file_offset;
}

int64_t unnamed_since(const struct process *process, const struct unnamed *unnamed)
{
	if (!unnamed->mapping || !unnamed->mapping->module)
		return TIME_DAWN;
	int64_t since_ns = unnamed->live.from_ns;
	for (unsigned turn = 0; since_ns != TIME_DAWN && turn < TURNS_VISITED; turn++) {
		struct span before = SPAN_ALWAYS;
		uint32_t index = code_map_find(&process->mapped, unnamed->observed->address,
					       since_ns - 1, &before);
		if (index == ID_NONE ||
		    !locations_alike(process->mappings.items[index], unnamed->mapping))
			break;
		since_ns = before.from_ns;
	}
	return since_ns;
}
