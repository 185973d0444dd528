#include "findings/remedies.h"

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

// One that is NULL is the same as EventPipe's.
static const struct remedy {
	const char *eventpipe, *etw, *linux_tools;
} remedies[LACK_COUNT] = {
	[LACK_SAMPLES] =
		{"Add the sampler: " DOTNET_TRACE ". In BenchmarkDotNet use "
		 "`EventPipeProfile.CpuSampling`. Samples from perf join with `--with "
		 "perf.data`.",
		 "Add the kernel's samples: `PerfView /KernelEvents=Default run APP`, as "
		 "administrator. If the recording was not merged, pass its other files with "
		 "`--with`.",
		 "Pass the run's samples with `--with perf.data`, or record with " RECORD "."},
	[LACK_METHOD_EVENTS] = {ALL_FROM_EVENTPIPE, ALL_FROM_ETW, ALL_FROM_LINUX},
	[LACK_RUNDOWN] =
		{"Let the program exit by itself, or stop dotnet-trace with Enter, and "
		 "leave `--rundown` and `DOTNET_EventPipeRundown` on." OR_IMAGES,
		 "Run PerfView without `/NoRundown` and with `/ForceNgenRundown`, and stop it "
		 "before the program exits. BenchmarkDotNet's ETW profiler has no "
		 "rundown." OR_IMAGES,
		 "LTTng and perf have no rundown. Record with " RECORD "." OR_IMAGES},
	[LACK_SETTINGS] =
		{"Record from startup with the Compilation keyword (0x1000000000) of " RUNTIME
		 "." NO_SETTINGS_ON_10,
		 "Record from startup with `PerfView /ClrEvents=Default+Compilation run "
		 "APP`." NO_SETTINGS_ON_10,
		 "Record from startup with " RECORD "." NO_SETTINGS_ON_10},
	[LACK_ENTRY_POINTS] = {"Add the keyword 0x2000000000, as in " DOTNET_TRACE ".",
			       ALL_FROM_ETW,
			       "Enable the LTTng event `DotNETRuntime:R2RGetEntryPoint`, or record "
			       "with " RECORD "."},
	[LACK_METHOD_IDS] = {ALL_FROM_EVENTPIPE, ALL_FROM_ETW, ALL_FROM_LINUX},
	[LACK_START] = {"Have the recorder start the program: " DOTNET_TRACE ", or set " ENVIRONMENT
			".",
			"Have the recorder start the program: " PERFVIEW ".",
			"Start the recording before the program, or use " RECORD "."},
	[LACK_LATER_EVENTS] = {.eventpipe =
				       "Stop perf before dotnet-trace, or record with " RECORD "."},
	[LACK_BUFFERS] =
		{"Use a larger buffer: `dotnet-trace collect --buffersize 1024`, or "
		 "`DOTNET_EventPipeCircularMB=400` (hex for 1,024). Or enable fewer "
		 "keywords.",
		 "Use larger buffers: `PerfView /BufferSizeMB=1024`, or BenchmarkDotNet's "
		 "`new EtwProfilerConfig(bufferSizeInMb: 1024)`. Or enable fewer keywords.",
		 "Use larger buffers: `perf record -m 1024`, or `lttng enable-channel "
		 "--subbuf-size=8M`. Or lower the rate with `perf record -F`."},
	[LACK_END] =
		{"If the file was copied, copy it again. Otherwise let the program exit, or stop "
		 "dotnet-trace with Enter. For a program that may be killed, set "
		 "`DOTNET_EventPipeOutputStreaming=1`.",
		 "If the file was copied, copy it again. Otherwise let the recorder stop and "
		 "merge, and check its disk space.",
		 "If the file was copied, copy it again. Otherwise stop the recorder with "
		 "Ctrl-C and let it finish, and check its disk space."},
	[LACK_INTEGRITY] =
		{.eventpipe = "Copy the file again in binary mode and compare checksums, or record "
			      "again."},
	[LACK_STACKS] =
		{.eventpipe =
			 "Self samples are right; inclusive counts lack these. If they are many, "
			 "record with larger buffers."},
	[LACK_DEPTH] = {"EventPipe's limit is fixed. " RECORD " takes its stacks from perf, whose "
			"limit is `kernel.perf_event_max_stack`.",
			"ETW's limit is fixed. Self samples are right.",
			"Raise `kernel.perf_event_max_stack`, and record with `perf record "
			"--call-graph fp,N`."},
	[LACK_TRUE_LEAVES] =
		{.eventpipe =
			 "Take true CPU samples: " RECORD " or `perf record -k 1 -g` and `--with "
			 "perf.data` on Linux, and PerfView or BenchmarkDotNet's `--profiler "
			 "ETW` on Windows."},
	[LACK_WARMUP] =
		{.eventpipe =
			 "Warm up for longer, with BenchmarkDotNet's `--warmupCount` or "
			 "`--iterationTime`. A method must be called 30 times to leave Tier0. To "
			 "measure without tiers, set `DOTNET_TieredCompilation=0`."},
};

const char *remedy_for(enum lack lack, const struct trace *trace)
{
	const struct remedy *remedy = &remedies[lack];
	const char *own = remedy->linux_tools;
	if (same_text(trace->format, "etl"))
		own = remedy->etw;
	else if (same_text(trace->format, "nettrace") || same_text(trace->format, "netperf"))
		own = NULL;
	return own ? own : remedy->eventpipe;
}
