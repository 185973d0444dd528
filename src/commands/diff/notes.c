// What weakens a diff, or would explain it better than a change of code.
#include "commands/diff/table.h"

#include <math.h>

#define NAMED_SHARE_WANTED 0.9

PRINTF_LIKE(3, 4)
static struct clrtrace_error *note(struct diff *diff, const char *code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(&diff->arena, format, arguments);
	va_end(arguments);
	TRY_ALLOC(message);
	return vec_push(&diff->notes, (struct diff_note){code, message});
}

static struct clrtrace_error *note_run(struct diff *diff, const struct run *run)
{
	uint64_t unnamed = run->total - run->named;
	unnamed -= MIN(unnamed, run->unnamed_waiting);
	if (!run_working_samples(run))
		TRY(note(diff, "no_samples", "%s has no samples outside waiting calls.",
			 run->path));
	else if ((double)unnamed > (1 - NAMED_SHARE_WANTED) * (double)run_working_samples(run))
		TRY(note(diff, "unnamed_samples",
			 "%s has %" PRIu64 " samples without a method name. They count only for "
			 "the whole run; `clrtrace doctor` says how to name them.",
			 run->path, unnamed));
	if (run->has_losses)
		TRY(note(diff, "incomplete", "%s is cut or damaged, or lost events.", run->path));
	if (run->not_final_tier)
		TRY(note(diff, "not_final_tier", "%s measured code that was not at its final tier.",
			 run->path));
	if (run->partial)
		TRY(note(diff, "partial_report",
			 "The report of %s lists only some methods. Store it without --top, "
			 "--method and --module.",
			 run->path));
	if (run->benchmarks > 1)
		TRY(note(diff, "several_benchmarks",
			 "%s holds %zu benchmark processes, and only one is compared. --process or "
			 "--pid chooses it, and `clrtrace batch --base --compare` takes them all.",
			 run->path, run->benchmarks));
	return NULL;
}

// One note of each kind is enough.
static struct clrtrace_error *note_difference(struct diff *diff, const char *code, const char *what,
					      const char *a, const char *b)
{
	vec_each(earlier, &diff->notes) {
		if (same_text(earlier->code, code))
			return NULL;
	}
	return a && b && !same_text(a, b)
		       ? note(diff, code, "The runs have different %s: %s and %s.", what, a, b)
		       : NULL;
}

static struct clrtrace_error *note_method_of_test(struct diff *diff)
{
	if (diff->counting_noise_only)
		return note(diff, "counting_noise_only",
			    "With fewer than three replicates a side, methods are tested against "
			    "counting noise alone, and the whole run gets no verdict.");
	if (diff->by_iteration)
		return note(
			diff, "iterations_as_replicates",
			"Iterations are the replicates, so what differs from one process to the "
			"next, such as the machine's load, counts as a change of the whole run. "
			"Three runs a side rule that out.");
	return NULL;
}

static struct clrtrace_error *note_plain_costs(struct diff *diff)
{
	vec_each(method, &diff->methods) {
		if (!method->scaled && method_changed(method))
			return note(diff, "unscaled",
				    "%s is compared by its plain cost, as too few other methods "
				    "were steady "
				    "to tell the machine's speed.",
				    method->method->full_name);
	}
	return NULL;
}

static struct clrtrace_error *note_bias(struct diff *diff)
{
	each_side(side) {
		vec_each(run, &diff->sides[side].runs) {
			if (same_text((*run)->sample_source, sampler_name(SAMPLER_EVENTPIPE)))
				return note(diff, "safepoint_bias",
					    "EventPipe stops a thread only at a safe point, so "
					    "self time is biased: "
					    "a method can be charged for code that ran before it. "
					    "Samples from "
					    "perf or ETW have no such bias.");
		}
	}
	return NULL;
}

// A report of release 1.0.0 does not say which unnamed samples wait, and neither does a trace in
// which their callers have no name. A change that such samples could explain is none of the code's.
static struct clrtrace_error *doubt_unnamed_waits(struct diff *diff)
{
	if (diff->whole.verdict > DIFF_IMPROVED)
		return NULL;
	enum side high = diff->whole.ratio > 1 ? SIDE_COMPARE : SIDE_BASE;
	const struct run_set *more = &diff->sides[high].runs;
	const struct run_set *less =
		&diff->sides[high == SIDE_BASE ? SIDE_COMPARE : SIDE_BASE].runs;
	double untold = 0, told = 0;
	vec_each(run, more)
		untold += (*run)->unnamed_waiting ? 0 : (double)((*run)->total - (*run)->named);
	vec_each(run, less)
		told += (double)(*run)->unnamed_waiting;
	double kept = 1 - untold / (double)more->count / diff->sides[high].samples;
	if (!(told > 0 && untold > 0) ||
	    exp(fabs(log(diff->whole.ratio))) * kept > 1 + diff->threshold)
		return NULL;
	diff->verdict = diff->whole.verdict = DIFF_INCONCLUSIVE;
	vec_each(method, &diff->methods)
		diff->verdict = MIN(diff->verdict, method->change.verdict);
	return note(diff, "unknown_waits",
		    "Only one side tells which unnamed samples wait, which could explain the "
		    "change of the "
		    "whole run. Compare traces, or store the older reports again.");
}

static bool has_code(const struct run *run, bool listed)
{
	vec_each(method, &run->methods) {
		if (method->body_count && (!listed || method->bodies->listing.items))
			return true;
	}
	return false;
}

static bool lacks_jitted_code(const struct run *run)
{
	bool sampled = false;
	vec_each(method, &run->methods) {
		for (size_t i = 0; i < method->body_count; i++) {
			if (tier_is_jitted(method->bodies[i].tier))
				return false;
		}
		for (enum tier tier = 0; tier < TIER_COUNT; tier++)
			sampled |= tier_is_jitted(tier) && method->by_tier[tier];
	}
	return sampled;
}

// The hottest method whose precompiled code was sampled and not found, or NULL.
static const struct run_method *lacking_precompiled_code(const struct run *run)
{
	const struct run_method *hottest = NULL;
	vec_each(method, &run->methods) {
		uint64_t samples = method->by_tier[TIER_READY_TO_RUN];
		for (size_t i = 0; i < method->body_count; i++) {
			if (method->bodies[i].tier == TIER_READY_TO_RUN)
				samples = 0;
		}
		if (samples > (hottest ? hottest->by_tier[TIER_READY_TO_RUN] : 0))
			hottest = method;
	}
	return hottest;
}

static struct clrtrace_error *note_missing_code(struct diff *diff, enum side side)
{
	const struct run_set *runs = &diff->sides[side].runs;
	bool known = false, listed = false, jitted = false, precompiled = false;
	vec_each(run, runs) {
		known |= has_code(*run, false);
		listed |= has_code(*run, true);
		jitted |= !lacks_jitted_code(*run);
		precompiled |= !lacking_precompiled_code(*run);
	}
	const char *path = runs->items[0]->path;
	if (known && !listed)
		return note(diff, "no_code",
			    "The report of %s holds no instructions to list. Give its trace.",
			    path);
	if (!jitted)
		TRY(note(diff, "no_code",
			 "%s lacks the bytes of its jitted code. `clrtrace record --code` keeps "
			 "them, on Linux.",
			 path));
	if (!precompiled)
		return note(
			diff, "no_code",
			"%s lacks the bytes of precompiled code, as of %s. That needs the trace "
			"and the images that ran: see --images.",
			path, lacking_precompiled_code(runs->items[0])->full_name);
	if (jitted && !known && run_working_samples(runs->items[0]))
		return note(diff, "no_code",
			    "No sampled code of %s was found. Precompiled code needs the trace and "
			    "its images: see --images.",
			    path);
	return NULL;
}

static struct clrtrace_error *note_large_constants(struct diff *diff)
{
	vec_each(method, &diff->methods) {
		if (method->constants_differ && method_code_changed(method))
			return note(diff, "large_constants",
				    "The code of %s differs only in large constants. They may be "
				    "each process's own, as hash seeds and stack cookies are. Two "
				    "runs a side tell.",
				    method->method->full_name);
	}
	return NULL;
}

struct clrtrace_error *add_notes(struct diff *diff)
{
	TRY(doubt_unnamed_waits(diff));
	TRY(note_method_of_test(diff));
	TRY(note_plain_costs(diff));
	TRY(note_large_constants(diff));
	TRY(note_difference(diff, "different_counters", "counters, which cannot be compared",
			    diff->different_counters[0], diff->different_counters[1]));
	if (diff->unknown_period)
		TRY(note(diff, "unknown_period",
			 "Some runs state their sampling period and others do not, so methods are "
			 "only measured against each other."));
	const struct run *first = diff->sides[SIDE_BASE].runs.items[0];
	each_side(side) {
		if (diff->listings)
			TRY(note_missing_code(diff, side));
		vec_each(each, &diff->sides[side].runs) {
			const struct run *run = *each;
			TRY(note_run(diff, run));
			TRY(note_difference(diff, "different_benchmarks", "benchmarks",
					    first->benchmark_name, run->benchmark_name));
			TRY(note_difference(diff, "different_runtimes", "runtimes",
					    first->runtime_version, run->runtime_version));
			TRY(note_difference(diff, "different_settings", "settings", first->settings,
					    run->settings));
			TRY(note_difference(diff, "different_samplers", "samplers",
					    first->sample_source, run->sample_source));
		}
	}
	return note_bias(diff);
}
