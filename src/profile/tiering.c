#include "profile/tiering.h"

enum {
	// With tiering on, a few ordinary methods still go straight to FullOpts: those marked
	// AggressiveOptimization, and loops with stackalloc.
	UNTIERED_METHODS_NEEDED = 8,
	// Calls are not counted in the first 100 ms, and promotion follows in the background.
	UNTIERED_NS_NEEDED = 500 * 1000 * 1000,
	FIRST_VERSION_WITH_ALL_FLAGS = 7,
};

struct tiering_counts {
	uint64_t by_tier[TIER_COUNT];
	uint64_t promoted;   // Tier1 bodies that are not their method's first
	uint64_t untiered;   // FullOpts bodies of methods that tiering would have taken
	uint64_t recompiled; // methods with more than one body
	uint64_t activity;   // pause, resume and background events
	bool started_over;   // a body that only ever comes first has a later number
	bool described_module, ready_to_run_module;
	const struct marker *settings;
};

static struct tiering_counts count_evidence(const struct process *process)
{
	struct tiering_counts counts = {0};
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		bool eligible = !method->dynamic && method->token &&
				!(method->module && method->module->collectible == MAYBE_YES);
		// The stubs of one kind share a name.
		counts.recompiled += method->versions != method->last_version &&
				     method->versions->tier != TIER_STUB;
		method_each_version(version, method) {
			counts.by_tier[version->tier]++;
			counts.promoted += version->tier == TIER_1 && version != method->versions;
			counts.untiered += version->tier == TIER_FULL_OPTS && eligible;
			counts.started_over |=
				(version->tier == TIER_0 || version->tier == TIER_FULL_OPTS) &&
				version->rejit_id && version->rejit_id != REJIT_ID_UNKNOWN;
		}
	}
	vec_each(marker, &process->markers) {
		if (marker->kind == MARKER_TIERING_SETTINGS)
			counts.settings = marker;
		counts.activity +=
			marker->kind >= MARKER_TIERING_PAUSE && marker->kind <= MARKER_BATCH_STOP;
	}
	vec_each(module, &process->modules) {
		counts.described_module |= (*module)->described;
		counts.ready_to_run_module |= (*module)->ready_to_run;
	}
	return counts;
}

PRINTF_LIKE(2, 3) static void add_evidence(struct tiering *tiering, const char *format, ...)
{
	if (tiering->evidence_count == TIERING_EVIDENCE_MAX)
		return;
	va_list arguments;
	va_start(arguments, format);
	tiering->evidence[tiering->evidence_count++] =
		arena_vprintf(tiering->arena, format, arguments);
	va_end(arguments);
}

static void take_settings(struct tiering *tiering, const struct process *process, uint64_t flags)
{
	tiering->enabled = MAYBE_YES;
	tiering->basis = BASIS_EVENT;
	add_evidence(tiering, "the runtime sent its tiering settings (flags 0x%" PRIx64 ")", flags);
	tiering->quick_jit = maybe_from(flags & SETTING_QUICK_JIT);
	tiering->quick_jit_for_loops = maybe_from(flags & SETTING_QUICK_JIT_FOR_LOOPS);
	// .NET 6 leaves the last two flags clear, whatever the settings.
	const char *version = process->runtime.version;
	if ((flags & (SETTING_TIERED_PGO | SETTING_READY_TO_RUN)) ||
	    (version && strtol(version, NULL, 10) >= FIRST_VERSION_WITH_ALL_FLAGS)) {
		tiering->tiered_pgo = maybe_from(flags & SETTING_TIERED_PGO);
		tiering->ready_to_run = maybe_from(flags & SETTING_READY_TO_RUN);
	}
}

static void add_proof(struct tiering *tiering, uint64_t count, const char *one, const char *several,
		      enum maybe *setting)
{
	if (!count)
		return;
	add_evidence(tiering, "%" PRIu64 " %s", count, count == 1 ? one : several);
	tiering->enabled = MAYBE_YES;
	tiering->basis = tiering->basis == BASIS_NONE ? BASIS_INFERRED : tiering->basis;
	if (setting && *setting == MAYBE_UNKNOWN)
		*setting = MAYBE_YES;
}

static void infer_enabled(struct tiering *tiering, const struct tiering_counts *counts)
{
	const uint64_t *by_tier = counts->by_tier;
	add_proof(tiering, counts->promoted, "promotion to Tier1", "promotions to Tier1", NULL);
	add_proof(tiering, by_tier[TIER_0], "Tier0 body", "Tier0 bodies", &tiering->quick_jit);
	add_proof(tiering, by_tier[TIER_0_INSTRUMENTED] + by_tier[TIER_1_INSTRUMENTED],
		  "instrumented body", "instrumented bodies", &tiering->tiered_pgo);
	add_proof(tiering, by_tier[TIER_1_OSR], "on-stack replacement", "on-stack replacements",
		  &tiering->quick_jit_for_loops);
	add_proof(tiering, counts->activity, "tiering pause, resume or background event",
		  "tiering pause, resume and background events", NULL);
}

// With only QuickJit off, new methods also start at FullOpts, and just the precompiled ones move.
// So "off" needs a view of all the code, over a time in which some of it would have moved.
static void infer_disabled(struct tiering *tiering, const struct trace *trace,
			   const struct process *process, const struct tiering_counts *counts)
{
	const struct coverage *coverage = &process->coverage;
	struct span seen =
		span_overlap(process->live, (struct span){trace->start_ns, trace->end_ns});
	// A rundown does not make up for lost events: one of tiering's own may have been among
	// them.
	bool whole_view =
		!coverage->outlasted &&
		(coverage->rundown_complete
			 ? coverage->lossless || coverage->only_cut
			 : coverage->from_start && coverage->method_loads && coverage->lossless);
	bool long_enough =
		(counts->described_module && !counts->ready_to_run_module) ||
		time_clamp(seen.until_ns) - time_clamp(seen.from_ns) >= UNTIERED_NS_NEEDED;
	// With tiering off, even an AggressiveOptimization method is FullOpts and not Tier1.
	if (counts->untiered < UNTIERED_METHODS_NEEDED || counts->recompiled ||
	    counts->by_tier[TIER_1])
		return;
	add_evidence(tiering,
		     "%" PRIu64
		     " ordinary methods went straight to FullOpts, none to Tier0, and no "
		     "method was compiled twice",
		     counts->untiered);
	if (whole_view && long_enough) {
		tiering->enabled = MAYBE_NO;
		tiering->basis = BASIS_INFERRED;
	} else {
		add_evidence(tiering, "the trace is too %s to rule out tiering with QuickJit off",
			     whole_view ? "short" : "partial");
	}
}

struct clrtrace_error *tiering_judge(const struct trace *trace, const struct process *process,
				     struct arena *arena, struct tiering *tiering)
{
	*tiering = (struct tiering){.arena = arena};
	struct tiering_counts counts = count_evidence(process);
	tiering->rejit_requested = counts.started_over;
	if (counts.settings)
		take_settings(tiering, process, counts.settings->value);
	infer_enabled(tiering, &counts);
	if (tiering->enabled == MAYBE_UNKNOWN && process->runtime.framework) {
		tiering->enabled = MAYBE_NO;
		tiering->basis = BASIS_INFERRED;
		add_evidence(tiering, ".NET Framework has no tiered compilation");
	}
	if (tiering->enabled == MAYBE_UNKNOWN)
		infer_disabled(tiering, trace, process, &counts);
	if (counts.by_tier[TIER_READY_TO_RUN] || counts.ready_to_run_module)
		tiering->ready_to_run = MAYBE_YES;
	if (!tiering->evidence_count && process->runtime.present)
		add_evidence(tiering, "no settings event, and no body whose tier would tell");
	for (size_t i = 0; i < tiering->evidence_count; i++)
		TRY_ALLOC(tiering->evidence[i]);
	return NULL;
}

const char *tiering_state_name(const struct tiering *tiering)
{
	static const char *const names[] = {
		[MAYBE_UNKNOWN] = "unknown", [MAYBE_NO] = "disabled", [MAYBE_YES] = "enabled"};
	return names[tiering->enabled];
}

const char *tiering_basis_name(const struct tiering *tiering)
{
	static const char *const names[] = {"none", "event", "inferred"};
	return names[tiering->basis];
}

bool tier_is_final(enum tier tier, const struct tiering *tiering)
{
	switch (tier) {
	case TIER_READY_TO_RUN:
	case TIER_JIT:
		return tiering->enabled == MAYBE_NO;
	case TIER_0:
	case TIER_0_INSTRUMENTED:
	case TIER_1_OSR:
	case TIER_1_INSTRUMENTED:
	case TIER_UNSEEN:
		return false;
	default:
		return true;
	}
}
