// What weakens a diff, or would explain it better than a change of code.
#include "commands/diff/table.h"

#define NAMED_SHARE_WANTED 0.9

// One note of each kind is enough.
PRINTF_LIKE(3, 4)
static struct clrtrace_error *note(struct diff *diff, const char *code, const char *format, ...)
{
	vec_each(earlier, &diff->notes) {
		if (same_text(earlier->code, code))
			return NULL;
	}
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(&diff->arena, format, arguments);
	va_end(arguments);
	TRY_ALLOC(message);
	return vec_push(&diff->notes, (struct diff_note){code, message});
}

static bool has_no_samples(const struct run *run)
{
	return !run_working_samples(run);
}

// Those in the JIT, the runtime or the kernel have their rows.
static bool lacks_names(const struct run *run)
{
	return run->hidden > (1 - NAMED_SHARE_WANTED) * (double)run_working_samples(run);
}

static bool has_losses(const struct run *run)
{
	return run->has_losses;
}

static bool is_not_warm(const struct run *run)
{
	return run->not_final_tier;
}

static bool is_partial(const struct run *run)
{
	return run->partial;
}

static bool has_other_benchmarks(const struct run *run)
{
	return run->benchmarks > 1;
}

static const struct run_note {
	const char *code;
	bool (*applies)(const struct run *run);
	const char *message;
} run_notes[] = {
	{"no_samples", has_no_samples, "no samples outside waiting calls."},
	{"unnamed_samples", lacks_names,
	 "over a tenth of the samples have no method name. They count only for the whole run; "
	 "`clrtrace doctor` says how to name them."},
	{"incomplete", has_losses, "cut or damaged, or events were lost."},
	{"off_cpu", run_was_off_cpu,
	 "the benchmark was off the CPU for over a tenth of its time. The machine was busy, or the "
	 "benchmark waits."},
	{"sampler_delayed", run_sampler_fell_behind,
	 "EventPipe's sampler fell far behind, as on a busy machine, where the benchmark too is "
	 "off the CPU."},
	{"not_final_tier", is_not_warm, "code was measured that was not at its final tier."},
	{"partial_report", is_partial,
	 "the report lists only some methods. Store it without --top, --method and --module."},
	{"several_benchmarks", has_other_benchmarks,
	 "the sides have no benchmark case in common, so only the busiest of each is compared."},
};

static struct clrtrace_error *note_runs(struct diff *diff, const struct run_note *kind)
{
	const char *first = NULL;
	size_t count = 0;
	each_side(side) {
		vec_each(run, &diff->sides[side].runs) {
			if (kind->applies(*run) && !count++)
				first = (*run)->path;
		}
	}
	if (count > 1)
		return note(diff, kind->code, "%s and %s: %s", first,
			    counted(count - 1, "more run").text, kind->message);
	return count ? note(diff, kind->code, "%s: %s", first, kind->message) : NULL;
}

static struct clrtrace_error *note_difference(struct diff *diff, const char *code, const char *what,
					      const char *a, const char *b)
{
	return a && b && !same_text(a, b)
		       ? note(diff, code, "The runs have different %s: %s and %s.", what, a, b)
		       : NULL;
}

static struct clrtrace_error *note_plain_costs(struct diff *diff)
{
	vec_each(method, &diff->methods) {
		if (!method->change.scaled && method_changed(method))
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
	bool biased = false;
	double samples = 0, at_safepoints = 0;
	each_side(side) {
		vec_each(run, &diff->sides[side].runs) {
			biased |= same_text((*run)->sample_source, sampler_name(SAMPLER_EVENTPIPE));
			samples += (double)run_working_samples(*run);
			vec_each(method, &(*run)->methods)
				at_safepoints += method->safepoint ? (double)method->self : 0;
		}
	}
	if (!biased)
		return NULL;
	if (at_safepoints > samples / 2)
		return note(
			diff, "safepoint_bias",
			"EventPipe stops a thread only at a safe point, and %.0f%% of the samples "
			"are in such frames. A slower method may not show in any number of runs. "
			"Samples from perf or ETW have no such bias.",
			100 * at_safepoints / samples);
	return note(diff, "safepoint_bias",
		    "EventPipe stops a thread only at a safe point, so self time is biased: a "
		    "method can be charged for code that ran before it. Samples from perf or ETW "
		    "have no such bias.");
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
	if (diff->few_runs)
		TRY(note(
			diff, "counting_noise_only",
			"With under three runs a side the noise between runs is unknown, so only a "
			"change beyond what runs of one build usually show gets a verdict."));
	if (diff->unknown_waits)
		TRY(note(diff, "unknown_waits",
			 "Only one side tells which unnamed samples wait, which could explain the "
			 "change of the whole run. Compare traces, or store the older reports "
			 "again."));
	for (size_t i = 0; i < COUNT_OF(run_notes); i++)
		TRY(note_runs(diff, &run_notes[i]));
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
