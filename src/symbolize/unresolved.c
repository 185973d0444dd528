#include "symbolize/unresolved.h"

// The JIT's heap is mapped anew each time it grows.
enum {
	TURNS_VISITED = 256
};

struct clrtrace_error *
each_unnamed(const struct resolving *resolving, const struct process *process,
	     struct clrtrace_error *(*visit)(void *context, const struct unnamed *unnamed),
	     void *context)
{
	vec_each(sighting, &resolving->survey.by_process[process->index]) {
		int64_t time_ns = sighting->first_ns;
		for (unsigned turn = 0;
		     sighting->sampled && time_ns <= sighting->last_ns && turn < TURNS_VISITED;
		     turn++) {
			struct unnamed unnamed = {sighting, NULL, SPAN_ALWAYS};
			struct span nameless = SPAN_ALWAYS;
			if (code_map_find(&process->code, sighting->address, time_ns, &nameless) ==
			    ID_NONE) {
				uint32_t index = code_map_find(&process->mapped, sighting->address,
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

static bool places_alike(const struct mapping *a, const struct mapping *b)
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
		uint32_t index = code_map_find(&process->mapped, unnamed->sighting->address,
					       since_ns - 1, &before);
		if (index == ID_NONE ||
		    !places_alike(process->mappings.items[index], unnamed->mapping))
			break;
		since_ns = before.from_ns;
	}
	return since_ns;
}
