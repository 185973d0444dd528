#include "profile/first_tier.h"

enum {
	// By default, calls are counted only once no new method has been called for so long.
	COUNTING_DELAY_NS = 100 * 1000 * 1000,
	HOT_SAMPLES = 5,
};

// What the process shows of call counting. Times are TIME_DAWN where it shows nothing.
struct call_counting {
	int64_t end_ns;	    // of the program's run, as far as the trace has it
	int64_t counted_ns; // the calls of a method that was first used before this were counted
	int64_t served_ns;  // promotions go in turn, and all that were due by then were done
	bool paused;	    // at the end
	bool promoting;	    // at the end, so that a method may have been waiting its turn
};

const char *first_tier_reason_text(enum first_tier_reason reason)
{
	static const char *const texts[STAYED_REASONS] = {
		[STAYED_UNKNOWN] = "the trace does not say",
		[STAYED_TIERING_OFF] = "tiering is off",
		[STAYED_DYNAMIC] = "a dynamic method is compiled once",
		[STAYED_COLLECTIBLE] = "a collectible assembly's code is compiled once",
		[STAYED_MIN_OPTS] = "never optimized: a Debug build, NoOptimization, or too large",
		[STAYED_AGGRESSIVE_OPTIMIZATION] = "AggressiveOptimization",
		[STAYED_QUICK_JIT_OFF] = "QuickJit is off",
		[STAYED_OPTIMIZED_AT_ONCE] =
			"optimized at once: AggressiveOptimization, or a loop that OSR cannot take",
		[STAYED_RUN_ENDED] = "the trace ended before its calls were counted",
		[STAYED_COUNTING_PAUSED] = "call counting was paused until the trace ended",
		[STAYED_FEW_CALLS] = "called too seldom",
		[STAYED_FEW_CALLS_OR_RUN_ENDED] = "called too seldom, or the trace ended first",
		[STAYED_MAY_BE_PINVOKE] = "a P/Invoke, which is not tiered, or not called enough",
	};
	return texts[reason];
}

static struct call_counting call_counting_of(const struct trace *trace,
					     const struct process *process)
{
	struct call_counting counting = {.end_ns = MIN(process->live.until_ns, trace->end_ns),
					 .counted_ns = TIME_DAWN,
					 .served_ns = TIME_DAWN};
	vec_each(marker, &process->markers) {
		if (marker->kind == MARKER_EXITING || marker->kind == MARKER_RUNDOWN_BEGIN) {
			counting.end_ns = MIN(counting.end_ns, marker->at.time_ns);
			break;
		}
		if (marker->kind == MARKER_TIERING_PAUSE || marker->kind == MARKER_TIERING_RESUME)
			counting.paused = marker->kind == MARKER_TIERING_PAUSE;
		if (marker->kind == MARKER_TIERING_RESUME)
			counting.counted_ns = marker->at.time_ns;
		if (marker->kind == MARKER_BATCH_START || marker->kind == MARKER_BATCH_STOP)
			counting.promoting = marker->kind == MARKER_BATCH_START;
	}
	counting.end_ns = time_clamp(counting.end_ns);
	vec_each(method, &process->timed_methods) {
		const struct version *first = (*method)->versions, *last = (*method)->last_version;
		if (first == last || !tier_is_promotion(last->tier) || last->tier == TIER_1_OSR)
			continue;
		counting.served_ns = MAX(counting.served_ns, first->load_ns);
		counting.promoting |= last->load_ns > counting.end_ns - COUNTING_DELAY_NS;
	}
	counting.counted_ns = MAX(counting.counted_ns, counting.served_ns);
	// Without loads, nothing shows whether the JIT was still at work.
	counting.promoting |= !process->coverage.method_loads;
	return counting;
}

static enum first_tier_reason why_not_promoted(const struct call_counting *counting,
					       const struct version *version, struct span sampled)
{
	int64_t midway_ns = sampled.from_ns + (sampled.until_ns - sampled.from_ns) / 2;
	if (midway_ns <= counting->served_ns)
		return STAYED_FEW_CALLS;
	// A sample shows only that the first call was no later.
	int64_t used_ns = version->load_ns == TIME_UNKNOWN ? sampled.from_ns : version->load_ns;
	if (used_ns <= counting->counted_ns)
		return counting->promoting || counting->paused ? STAYED_FEW_CALLS_OR_RUN_ENDED
							       : STAYED_FEW_CALLS;
	if (version->load_ns == TIME_UNKNOWN)
		return STAYED_UNKNOWN;
	if (used_ns > counting->end_ns - COUNTING_DELAY_NS)
		return STAYED_RUN_ENDED;
	return counting->paused ? STAYED_COUNTING_PAUSED : STAYED_UNKNOWN;
}

// STAYED_UNKNOWN for a body that only calls would have replaced.
static enum first_tier_reason why_not_tiered(const struct tiering *tiering,
					     const struct method *method)
{
	enum tier tier = method->versions->tier;
	if (tier == TIER_MIN_OPTS)
		return STAYED_MIN_OPTS;
	if (tiering->enabled == MAYBE_NO)
		return STAYED_TIERING_OFF;
	if (method->dynamic)
		return STAYED_DYNAMIC;
	if (method->module && method->module->collectible == MAYBE_YES)
		return STAYED_COLLECTIBLE;
	if (tier == TIER_1)
		return STAYED_AGGRESSIVE_OPTIMIZATION;
	if (tier != TIER_FULL_OPTS || tiering->enabled != MAYBE_YES)
		return STAYED_UNKNOWN;
	return tiering->quick_jit == MAYBE_NO ? STAYED_QUICK_JIT_OFF : STAYED_OPTIMIZED_AT_ONCE;
}

// Events do not tell a precompiled P/Invoke from a method. Its time is in native code.
static bool may_be_pinvoke(const struct selection *selection, const struct method_row *row)
{
	const struct method *method = row->method;
	return method->versions->tier == TIER_READY_TO_RUN &&
	       (selection->filter.fold_native || row->self.external > row->self.samples / 2 ||
		starts_with(method->full_name, "Interop+") ||
		strstr(method->full_name, "__PInvoke|"));
}

static bool has_only_first_body(const struct process *process, const struct method *method)
{
	const struct version *version = method->versions;
	if (version->next || method->unpaired || !method_is_managed(method))
		return false;
	const struct coverage *coverage = &process->coverage;
	bool none_later = !coverage->outlasted && (coverage->rundown_complete ||
						   (coverage->method_loads && coverage->lossless));
	switch (version->tier) {
	case TIER_MIN_OPTS:
	case TIER_FULL_OPTS:
		return true;
	case TIER_READY_TO_RUN:
	case TIER_0:
		return none_later;
	case TIER_0_INSTRUMENTED:
	case TIER_1:
		return none_later && version->rejit_id == 0;
	default:
		return false;
	}
}

struct clrtrace_error *first_tier_methods_find(const struct selection *selection,
					       const struct process_profile *profile,
					       const struct timelines *timelines,
					       first_tier_list *methods)
{
	const struct process *process = profile->process;
	if (process->runtime.framework)
		return NULL;
	struct call_counting counting = call_counting_of(selection->trace, process);
	double least = (double)running_weight(profile) * FIRST_TIER_PERCENT / 100;
	vec_each(row, &profile->methods) {
		if (row->waiting || row->safepoint || row->self.samples < HOT_SAMPLES ||
		    (double)row->self.weight < least || !has_only_first_body(process, row->method))
			continue;
		const struct version *version = row->method->versions;
		enum first_tier_reason reason = why_not_tiered(&profile->tiering, row->method);
		struct span sampled = timelines->sampled[frame_of_location(version->location)];
		if (reason == STAYED_UNKNOWN && may_be_pinvoke(selection, row))
			reason = STAYED_MAY_BE_PINVOKE;
		if (reason == STAYED_UNKNOWN && version->tier != TIER_FULL_OPTS)
			reason = why_not_promoted(&counting, version, sampled);
		TRY(vec_push(methods, (struct first_tier_method){row, reason}));
	}
	return NULL;
}
