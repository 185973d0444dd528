#include "findings/findings.h"

#include "base/text.h"
#include "findings/loss.h"

// What several remedies share.

// JIT, Loader, Compilation and CompilationDiagnostic. Method loads are sent only at level 5.
#define KEYWORDS "0x3000000018"
#define RUNTIME "Microsoft-Windows-DotNETRuntime"
#define SAMPLER "Microsoft-DotNETCore-SampleProfiler"

#define DOTNET_TRACE \
	"`dotnet-trace collect --providers " SAMPLER "," RUNTIME ":" KEYWORDS ":5 -- APP`"
// .NET 6 crashes on a list of providers unless each ends in a colon.
#define ENVIRONMENT \
	"`DOTNET_EnableEventPipe=1 DOTNET_EventPipeConfig=" SAMPLER ":0:5:," RUNTIME ":" KEYWORDS \
	":5:` (before .NET 6 the prefix is `COMPlus_`)"
#define PERFVIEW \
	"`PerfView /ClrEvents=Default+Compilation+CompilationDiagnostic /ClrEventLevel=Verbose " \
	"run APP`"
#define RECORD "`clrtrace record -- APP`"

#define ALL_FROM_EVENTPIPE \
	"Record with " DOTNET_TRACE ", or set " ENVIRONMENT ". In BenchmarkDotNet, give " \
	"EventPipeProfiler the provider `new EventPipeProvider(\"" RUNTIME \
	"\", EventLevel.Verbose, " KEYWORDS ")`."
#define ALL_FROM_ETW \
	"Record with " PERFVIEW ". In BenchmarkDotNet, give EtwProfilerConfig the provider " \
	"`(ClrTraceEventParser.ProviderGuid, TraceEventLevel.Verbose, " KEYWORDS ", null)`."
#define ALL_FROM_LINUX \
	"Record with " RECORD ". With perfcollect, start the program with " \
	"`DOTNET_EnableEventLog=1 DOTNET_PerfMapEnabled=1 DOTNET_LTTngConfig=" RUNTIME \
	":" KEYWORDS ":5`."

#define OR_IMAGES " Or pass the program's DLLs and its runtime with `--images DIR`."
#define NO_SETTINGS_ON_10 \
	" .NET Core 3.1 and .NET 10 send no settings at startup, but there the tiers tell."

#define ALL_EVENTS \
	{ \
		ALL_FROM_EVENTPIPE, ALL_FROM_ETW, ALL_FROM_LINUX \
	}
#define ADD_RUNDOWN \
	{ \
		"Let the program exit by itself, or stop dotnet-trace with Enter, and " \
		"leave `--rundown` and `DOTNET_EventPipeRundown` on." OR_IMAGES, \
			"Run PerfView without `/NoRundown` and with `/ForceNgenRundown`, and " \
			"stop it " \
			"before the program exits. BenchmarkDotNet's ETW profiler has no " \
			"rundown." OR_IMAGES, \
			"LTTng and perf have no rundown. Record with " RECORD "." OR_IMAGES \
	}
#define FROM_THE_START \
	{ \
		"Have the recorder start the program: " DOTNET_TRACE ", or set " ENVIRONMENT ".", \
			"Have the recorder start the program: " PERFVIEW ".", \
			"Start the recording before the program, or use " RECORD "." \
	}
#define RAISE_DEPTH \
	{ \
		"EventPipe's limit is fixed. " RECORD " takes its stacks from perf, whose " \
		"limit is `kernel.perf_event_max_stack`.", \
			"ETW's limit is fixed. Self samples are right.", \
			"Raise `kernel.perf_event_max_stack`, and record with `perf record " \
			"--call-graph fp,N`." \
	}
#define TRUE_SAMPLES \
	{ \
		"Take true CPU samples: " RECORD " or `perf record -k 1 -g` and `--with " \
		"perf.data` on Linux, and PerfView or BenchmarkDotNet's `--profiler " \
		"ETW` on Windows." \
	}
#define THE_FILES_THAT_RAN \
	{"Pass `--images` with the very files that the process ran: a copy of their folder, the " \
	 "single-file executable, or the runtime pack's .nupkg."}, \
		.names_runtime = true
#define CHECK_THE_FILES \
	"Make sure that these are the files that the process ran, as another build can give " \
	"wrong names. Or record "
#define LOADER_EVENTS "the runtime's loader events (keyword 0x8) from the start."
#define PORTABLE_PDB \
	{ \
		"Pass `--images` with the portable PDB of the build that ran, or with the " \
		"assembly that embeds it." \
	}
#define MERGE_FOR_PDBS \
	{ \
		"The trace does not say which PDBs these are. Merge it on the machine that " \
		"recorded it, or give both images and PDBs with `--images`." \
	}

#define CODE(name, effect, meaning) \
	static const struct finding_code code_##name = {#name, EFFECT_##effect, meaning};
#include "findings/table.h"

const struct finding_code *const finding_codes[] = {
#define CODE(name, ...) &code_##name,
#include "findings/table.h"
	NULL};

const struct finding_kind finding_kinds[FINDING_COUNT] = {
#define KIND(name, code, severity, message, ...) \
	{&code_##code, SEVERITY_##severity, .remedies = __VA_ARGS__},
#include "findings/table.h"
};

const struct loss_kind loss_kinds[LOSS_KINDS] = {
#define X(name, key, finding, hides_events, what) {key, FINDING_##finding, hides_events, what},
	LOSS_TABLE(X)
#undef X
};

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {"error", "warning", "info"};
	return names[severity];
}

enum finding_effect finding_code_effect(const char *name)
{
	const struct finding_code *const *code = finding_codes;
	while (*code && !same_text((*code)->name, name))
		code++;
	return *code ? (*code)->effect : EFFECT_NONE;
}

struct finding finding_of(uint32_t pid, enum finding_id id, const char *message)
{
	const struct finding_kind *kind = &finding_kinds[id];
	return (struct finding){id, kind->code->name, kind->severity, pid, message, NULL};
}

struct clrtrace_error *findings_add(finding_list *findings, struct arena *arena, uint32_t pid,
				    enum finding_id id, const char *message, va_list facts)
{
	SCOPED(text_deinit) struct text raw = {0}, repaired = {0};
	text_vprintf(&raw, message, facts);
	text_add_repaired(&repaired, text_string(&raw), raw.size);
	struct finding finding = finding_of(pid, id, arena_string(arena, text_string(&repaired)));
	TRY_ALLOC(finding.message && !raw.failed && !repaired.failed);
	return vec_push(findings, finding);
}

static const char *remedy_for(const char *const *remedies, enum recorder recorder)
{
	return remedies[remedies[recorder] ? recorder : 0];
}

const char *finding_remedy(enum finding_id id, const struct recording_setup *setup)
{
	const struct finding_kind *kind = &finding_kinds[id];
	for (size_t i = 0; i < COUNT_OF(kind->instead); i++) {
		const struct special_remedy *special = &kind->instead[i];
		const char *remedy = remedy_for(special->remedies, setup->recorder);
		if (remedy && (setup->recorded & special->with) == special->with &&
		    !(setup->recorded & special->without))
			return remedy;
	}
	return remedy_for(kind->remedies, setup->recorder);
}

struct clrtrace_error *finding_advise(struct finding *finding, const struct recording_setup *setup,
				      struct arena *arena)
{
	finding->remedy = finding_remedy(finding->id, setup);
	// .NET Core 3.1 and older call themselves 4.0.
	if (finding_kinds[finding->id].names_runtime && setup->runtime_version &&
	    !starts_with(setup->runtime_version, "4."))
		finding->remedy = arena_printf(
			arena, "%s The runtime was .NET %s%s%s, and each vendor's build differs.",
			finding->remedy, setup->runtime_version, setup->arch ? " on " : "",
			setup->arch ? setup->arch : "");
	TRY_ALLOC(finding->remedy);
	return NULL;
}
