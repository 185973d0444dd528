#include "commands/doctor/doctor.h"

#include "profile/nativeaot_samples.h"

#define YES(reason) ((struct doctor_answer){"yes", reason})
#define PARTLY(reason) ((struct doctor_answer){"partly", reason})
#define NO(reason) ((struct doctor_answer){"no", reason})

static struct doctor_answer hot_methods(const struct analysis *analysis,
					const struct process_profile *profile)
{
	if (!profile->total)
		return NO("no samples");
	return analysis->profile.all_threads
		       ? PARTLY("EventPipe samples at safe points, and also threads that wait")
		       : YES("true CPU samples");
}

static struct doctor_answer nativeaot_names(const struct process_profile *profile)
{
	uint64_t lacking = nativeaot_unnamed_samples(profile).samples;
	if (lacking && !process_has_version(profile->process, version_is_nativeaot))
		return NO("NativeAOT: only the program's symbols can name it; use --images");
	if (!profile->by_area[AREA_MANAGED])
		return NO("no sample fell in known managed code");
	return lacking > profile->total / 100 ? PARTLY("over 1% of the samples are in unknown code")
					      : YES("from the NativeAOT program's symbols");
}

static struct doctor_answer managed_names(const struct process_profile *profile)
{
	if (profile->total && process_is_nativeaot(profile->process))
		return nativeaot_names(profile);
	uint64_t lacking = 0;
	vec_each(row, &profile->unresolved_rows)
		lacking += unresolved_may_be_managed(row->reason) ? unresolved_running(row).samples
								  : 0;
	if (!profile->total)
		return NO("no samples");
	if (!profile->by_area[AREA_MANAGED])
		return NO("no sample fell in known managed code");
	return lacking > profile->total / 100
		       ? PARTLY("over 1% of the samples are in unknown code")
		       : YES("at most 1% of the samples are in unknown code");
}

static struct doctor_answer native_time(const struct analysis *analysis,
					const struct process_profile *profile)
{
	if (!profile->total)
		return NO("no samples");
	return analysis->profile.all_threads ? NO("EventPipe's stacks hold managed frames only")
					     : YES("samples fall in native code too");
}

static struct doctor_answer sequences(const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	if (coverage->outlasted)
		return PARTLY("only until the runtime's events end; the samples go on");
	if (coverage->rundown_complete)
		return YES("a whole rundown lists every body that was not freed");
	if (coverage->method_loads && coverage->from_start && coverage->lossless)
		return YES("every JIT load since startup");
	if (coverage->method_loads || coverage->rundown || coverage->exit_unloads)
		return PARTLY("steps may be missing");
	return process->runtime.present && process->methods.count
		       ? PARTLY("from maps and images only; steps may be missing")
		       : NO("no method events and no rundown");
}

static struct doctor_answer compile_times(const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	if (!coverage->method_loads)
		return process_has_version(process, version_timed_by_jitdump)
			       ? PARTLY("the jitdump has load times, but no JIT times")
			       : NO("no method load events");
	return coverage->from_start && coverage->lossless
		       ? YES("every JIT load since startup")
		       : PARTLY("only the loads that were recorded");
}

static struct doctor_answer tiering_state(const struct tiering *tiering)
{
	if (tiering->basis == BASIS_NONE)
		return NO("no settings event, and no body whose tier would tell");
	return YES(tiering->basis == BASIS_EVENT ? "the settings event"
						 : "inferred from what was compiled");
}

static struct doctor_answer first_uses(const struct coverage *coverage)
{
	if (!coverage->entry_points)
		return NO("no R2RGetEntryPoint events");
	return coverage->from_start
		       ? YES("R2RGetEntryPoint events")
		       : PARTLY("only for code that was first used during the recording");
}

static struct doctor_answer inlinings(const struct trace *trace, const struct coverage *coverage)
{
	if (!coverage->inlining)
		return trace->recorder == RECORDER_CLRTRACE
			       ? NO("no events of the JitTracing keyword, which `record "
				    "--inlining` adds")
			       : NO("no events of the JitTracing keyword (0x1000)");
	return coverage->from_start
		       ? YES("inlining events")
		       : PARTLY("only for code that was compiled during the recording");
}

static struct doctor_answer benchmark_intervals(const struct process *process)
{
	vec_each(marker, &process->markers) {
		if (marker->kind == MARKER_ITERATION_STOP)
			return YES("BenchmarkDotNet's events; use --benchmark");
	}
	return NO("no BenchmarkDotNet events");
}

struct abilities abilities_of(const struct analysis *analysis,
			      const struct process_profile *profile)
{
	const struct process *process = profile->process;
	bool aot = process_is_nativeaot(process);
	const struct doctor_answer no_jit =
		NO("NativeAOT compiles all code ahead of time, and once");
	return (struct abilities){{
		{"hot_methods", "Which methods were hot", hot_methods(analysis, profile)},
		{"managed_names", "Names of sampled managed code", managed_names(profile)},
		{"native_time", "Time in the JIT, runtime and kernel",
		 native_time(analysis, profile)},
		{"tiering_state", "Whether tiering was on",
		 aot ? no_jit : tiering_state(&profile->tiering)},
		{"sequences", "Each method's sequence of tiers", aot ? no_jit : sequences(process)},
		{"compile_times", "When code was compiled", aot ? no_jit : compile_times(process)},
		{"precompiled_first_use", "When precompiled code was first used",
		 aot ? no_jit : first_uses(&process->coverage)},
		{"inlining", "What was inlined",
		 aot ? no_jit : inlinings(analysis->trace, &process->coverage)},
		{"benchmark_intervals", "A benchmark's measured iterations",
		 benchmark_intervals(process)},
	}};
}
