// Gives each inlining event to the compilation that was under way on its thread. The events carry
// no MethodID, and compilations nest when the JIT runs a static constructor.
#include "base/sort.h"
#include "model/link/store.h"

struct compilation {
	struct origin began;
	const struct version *version;
};

typedef VEC(struct compilation) compilation_list;

static int compare_origins(const struct origin *a, const struct origin *b)
{
	ORDER_BY(a->pid, b->pid);
	ORDER_BY(a->tid, b->tid);
	return COMPARE(a->time_ns, b->time_ns);
}

static int compare_compilations(const void *first, const void *second)
{
	const struct compilation *a = first, *b = second;
	ORDER_BY(compare_origins(&a->began, &b->began), 0);
	return COMPARE(b->version->load_ns, a->version->load_ns);
}

static int compare_notes(const void *first, const void *second)
{
	const struct inlined_note *a = first, *b = second;
	ORDER_BY(compare_origins(&a->at, &b->at), 0);
	return COMPARE(a->arrival, b->arrival);
}

static struct clrtrace_error *list_compilations(const struct process *process,
						compilation_list *list)
{
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			if (version->jit_ns == TIME_UNKNOWN)
				continue;
			struct origin began = {version->load_ns - version->jit_ns, process->pid,
					       version->details->compiler_tid};
			TRY(vec_push(list, (struct compilation){began, version}));
		}
	}
	return NULL;
}

static bool is_under_way(const struct compilation *compilation, struct origin at)
{
	return compilation->began.pid == at.pid && compilation->began.tid == at.tid &&
	       at.time_ns <= compilation->version->load_ns;
}

// Keys each note by the location of its version, and returns how many have one. The front of
// `compilations` serves as the stack of those that are open.
static size_t find_owners(const struct facts *facts, compilation_list *compilations,
			  struct keyed *owned)
{
	struct compilation *all = compilations->items;
	size_t next = 0, open = 0, count = 0;
	for (uint32_t i = 0; i < facts->inlined.count; i++) {
		struct origin at = facts->inlined.items[i].at;
		while (next < compilations->count && compare_origins(&all[next].began, &at) <= 0)
			all[open++] = all[next++];
		while (open && !is_under_way(&all[open - 1], at))
			open--;
		if (open)
			owned[count++] = (struct keyed){all[open - 1].version->location, i};
		process_of(facts, at)->coverage.inlining = true;
	}
	return count;
}

struct clrtrace_error *link_inlinings(struct facts *facts)
{
	if (!facts->inlined.count)
		return NULL;
	AUTO_VEC compilation_list compilations = {0};
	vec_each(process, &facts->trace->processes)
		TRY(list_compilations(*process, &compilations));
	vec_sort(&compilations, compare_compilations);
	vec_sort(&facts->inlined, compare_notes);
	AUTO(free) struct keyed *owned = new_array(facts->inlined.count, sizeof(*owned));
	struct inlining *all =
		arena_array(&facts->trace->arena, facts->inlined.count, sizeof(*all));
	TRY_ALLOC(owned && all);
	size_t count = find_owners(facts, &compilations, owned);
	TRY(sort_keyed(owned, count));
	for (size_t i = 0; i < count; i++) {
		const struct version *version = facts->trace->locations.items[owned[i].key].version;
		all[i] = facts->inlined.items[owned[i].index].inlining;
		if (!WRITABLE(version->details)->inlining_count++)
			WRITABLE(version->details)->inlinings = &all[i];
	}
	vec_free(&facts->inlined);
	return NULL;
}
