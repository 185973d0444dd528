// Tells the runtime's stubs from unknown code.
//
// The runtime reserves one range of addresses at its start, and puts its images, its jitted code
// and its stubs there. No event reports a stub. So where the trace has every JIT load, executable
// memory of that range that has no file and is in no body holds stubs.
#include "symbolize/unresolved.h"

// The range is reached by 32-bit distances. Heaps of stubs lie just before its first image, and
// may follow the last code.
#define RANGE_BYTES_MAX (UINT64_C(1) << 32)
#define BEFORE_BYTES (UINT64_C(1) << 20)
#define AFTER_BYTES (UINT64_C(8) << 20)

struct stub_search {
	const struct process *process;
	uint64_t low, high;    // of the managed code
	struct idmap doubtful; // the locations of mappings that may hold a method
	struct idmap mapped;   // the indexes of modules with a mapping
};

static void stub_search_deinit(struct stub_search *search)
{
	idmap_deinit(&search->doubtful);
	idmap_deinit(&search->mapped);
}

static bool knows_every_load(const struct coverage *coverage)
{
	return coverage->from_start && coverage->method_loads && coverage->lossless &&
	       !coverage->loads_missed && !coverage->outlasted;
}

// `record -p` has loads on before its first sample, be there any or not, and its rundown lists the
// bodies from before. Of another recorder's late session, the first is not known.
static bool knows_every_sampled_body(const struct trace *trace, const struct coverage *coverage)
{
	return knows_every_load(coverage) ||
	       (trace->recorder == RECORDER_CLRTRACE && !coverage->from_start &&
		coverage->rundown_complete && coverage->lossless && !coverage->outlasted);
}

static void widen(struct stub_search *search, uint64_t start, uint64_t end)
{
	search->low = MIN(search->low, start);
	search->high = MAX(search->high, end);
}

static struct clrtrace_error *note_version(struct stub_search *search,
					   const struct version *version)
{
	if (!reported_address(version))
		return NULL;
	if (tier_is_jitted(version->tier))
		widen(search, version->address, add_saturating(version->address, version->size));
	if (version->tier != TIER_READY_TO_RUN)
		return NULL;
	// A compressed single-file application unpacks its images into memory without a file.
	const struct mapping *home =
		process_mapping_at(search->process, version->address, TIME_MAX);
	return home ? idmap_put(&search->doubtful, home->location, 0) : NULL;
}

// An address that a body has at another time may be that body's, if the clocks disagree.
static struct clrtrace_error *note_address(void *context, const struct unresolved_span *span)
{
	struct stub_search *search = context;
	if (!span->mapping || span->mapping->module)
		return NULL;
	struct span empty = SPAN_ALWAYS;
	uint32_t code = code_map_find(&search->process->code, span->observed->address,
				      span->observed->first_ns, &empty);
	bool never_code =
		code == ID_NONE && empty.from_ns == TIME_DAWN && empty.until_ns == TIME_NEVER;
	return never_code ? NULL : idmap_put(&search->doubtful, span->mapping->location, 0);
}

// Whether memory without a file could hold precompiled code of which the trace shows no sign.
static bool may_hide_an_image(const struct stub_search *search)
{
	const struct process *process = search->process;
	if (process->coverage.entry_points || process->coverage.rundown_complete)
		return false;
	vec_each(module, &process->modules) {
		if ((*module)->ready_to_run && !(*module)->image.placed_by &&
		    idmap_get(&search->mapped, (*module)->index) == ID_NONE)
			return true;
	}
	return false;
}

static struct clrtrace_error *mark_process(const struct symbolizer *symbolizer,
					   const struct process *process)
{
	SCOPED(stub_search_deinit)
	struct stub_search search = {.process = process, .low = UINT64_MAX};
	vec_each(method, &process->methods) {
		method_each_version(version, *method)
			TRY(note_version(&search, version));
	}
	uint64_t jitted = search.low;
	vec_each(item, &process->mappings) {
		const struct mapping *mapping = *item;
		if (!mapping->module || mapping->module->area != AREA_MANAGED || mapping->made_up)
			continue;
		TRY(idmap_put(&search.mapped, mapping->module->index, 0));
		if (MAX(jitted, mapping->start) - MIN(jitted, mapping->start) < RANGE_BYTES_MAX / 2)
			widen(&search, mapping->start, mapping->end);
	}
	if (search.high - search.low > RANGE_BYTES_MAX || !search.high ||
	    may_hide_an_image(&search))
		return NULL;
	TRY(visit_unresolved(symbolizer, process, SPANS_VISITED, note_address, &search));
	vec_each(item, &process->mappings) {
		const struct mapping *mapping = *item;
		if (!mapping->module && !mapping->made_up &&
		    add_saturating(mapping->end, BEFORE_BYTES) > search.low &&
		    mapping->start < add_saturating(search.high, AFTER_BYTES) &&
		    idmap_get(&search.doubtful, mapping->location) == ID_NONE)
			mapping_mark_stubs(mapping);
	}
	return NULL;
}

struct clrtrace_error *symbolize_stub_heaps(struct symbolizer *symbolizer)
{
	vec_each(process, &symbolizer->trace->processes) {
		if ((*process)->mappings.count &&
		    knows_every_sampled_body(symbolizer->trace, &(*process)->coverage))
			TRY(mark_process(symbolizer, *process));
	}
	return NULL;
}
