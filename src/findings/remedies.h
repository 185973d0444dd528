// The remedies that rows of table.h share, or that are too long for a row. Only findings.c includes
// this. Each list is in the order of enum recorder: EventPipe, ETW, perf, collect-linux, clrtrace.
#pragma once

// ---- Commands ----

// JIT, Loader, Compilation and CompilationDiagnostic. Method loads are sent only at level 5.
#define KEYWORDS "0x3000000018"
#define KEYWORDS_AND_IL_MAPS "0x3000020018"
#define RUNTIME "Microsoft-Windows-DotNETRuntime"
#define SAMPLER "Microsoft-DotNETCore-SampleProfiler"

#define DOTNET_TRACE_WITH(keywords) \
	"`dotnet-trace collect --providers " SAMPLER "," RUNTIME ":" keywords ":5 -- APP`"
#define DOTNET_TRACE DOTNET_TRACE_WITH(KEYWORDS)
// .NET 6 crashes on a list of providers unless each ends in a colon.
#define ENVIRONMENT \
	"`DOTNET_EnableEventPipe=1 DOTNET_EventPipeConfig=" SAMPLER ":0:5:," RUNTIME ":" KEYWORDS \
	":5:` (before .NET 6 the prefix is `COMPlus_`)"
// It starts no program, and has no option for a rundown or for its buffers. --providers alone turns
// the samples off.
#define COLLECT_LINUX_WITH(keywords) \
	"`dotnet-trace collect-linux --profile cpu-sampling --providers " RUNTIME ":" keywords ":" \
	"5" \
	"`"
#define COLLECT_LINUX COLLECT_LINUX_WITH(KEYWORDS)
#define PERFVIEW \
	"`PerfView /ClrEvents=Default+Compilation+CompilationDiagnostic /ClrEventLevel=Verbose " \
	"run APP`"
#define RECORD "`clrtrace record -- APP`"
#define RECORD_WITH(options) "`clrtrace record " options " -- APP`"
#define ATTACH "`clrtrace record -p PID`"

// ---- Events ----

#define ALL_FROM_EVENTPIPE \
	"Record with " DOTNET_TRACE ", or set " ENVIRONMENT ". In BenchmarkDotNet, give " \
	"EventPipeProfiler the provider `new EventPipeProvider(\"" RUNTIME \
	"\", EventLevel.Verbose, " KEYWORDS ")`."
#define ALL_FROM_ETW \
	"Record with " PERFVIEW ". In BenchmarkDotNet, give EtwProfilerConfig the provider " \
	"`(ClrTraceEventParser.ProviderGuid, TraceEventLevel.Verbose, " KEYWORDS ", null)`."
#define ALL_FROM_PERF \
	"Record with " RECORD ". With perfcollect, start the program with " \
	"`DOTNET_EnableEventLog=1 DOTNET_LTTngConfig=" RUNTIME ":" KEYWORDS ":5`."
#define ALL_FROM_COLLECT_LINUX \
	"Record with " COLLECT_LINUX ", which gets events from .NET 10 and later. For an older " \
	"runtime, or to see it start, use " RECORD "."
#define EVENTS_WERE_ON "These events were on. If the program was killed, let it exit by itself."
#define ALL_EVENTS_BY_RECORDER \
	{ \
		ALL_FROM_EVENTPIPE, ALL_FROM_ETW, ALL_FROM_PERF, ALL_FROM_COLLECT_LINUX, \
			EVENTS_WERE_ON \
	}
// perf saw the process, but its runtime wrote no trace.
#define IF_UNTRACED \
	{ \
		.without = RECORDED_FROM_START | RECORDED_LOADS | RECORDED_ENTRY_POINTS | \
			   RECORDED_TIERING | RECORDED_MODULE_LOADS | RECORDED_RUNDOWN | \
			   RECORDED_CUT, \
		.remedies = { \
			[RECORDER_CLRTRACE] = \
				"This process wrote no trace, as after su, sudo or `env -i`. Put " \
				"`clrtrace record` directly before it, or join it with " ATTACH \
				"." \
		} \
	}
#define IF_STARTED_LATE \
	{ \
		.without = RECORDED_FROM_START, .remedies = { \
			[RECORDER_CLRTRACE] = \
				"These events were on, but tell only of what happens " \
				"during the recording. Have clrtrace start the program: " RECORD \
				"." \
		} \
	}
#define IF_ATTACHED IF_UNTRACED, IF_STARTED_LATE
#define ALL_EVENTS ALL_EVENTS_BY_RECORDER, .instead = {IF_ATTACHED}

#define ANY_EVENTS \
	{ \
		ALL_FROM_EVENTPIPE, ALL_FROM_ETW, \
			ALL_FROM_PERF \
			" For names and tiers alone, `DOTNET_PerfMapEnabled=1` is enough.", \
			ALL_FROM_COLLECT_LINUX, \
			"The events were on, so the command ran no .NET, or kept its environment " \
			"from it, as sudo " \
			"and containers do. Put `clrtrace record` directly before the program, " \
			"or join it with " ATTACH "." \
	}

#define FROM_THE_START \
	{ \
		"Have the recorder start the program: " DOTNET_TRACE ", or set " ENVIRONMENT ".", \
			"Have the recorder start the program: " PERFVIEW ".", \
			"Start the recording before the program, or use " RECORD ".", \
			"collect-linux turns events on only in a runtime that is already up. " \
			"Use " RECORD ".", \
			"Have clrtrace start the program: " RECORD "." \
	}

#define ADD_ENTRY_POINTS_BY_RECORDER \
	{ \
		"Add the keyword 0x2000000000, as in " DOTNET_TRACE ".", ALL_FROM_ETW, \
			"Record with " RECORD \
			". With LTTng, enable the event `DotNETRuntime:R2RGetEntryPoint`.", \
			"Add the keyword 0x2000000000, as in " COLLECT_LINUX ".", EVENTS_WERE_ON \
	}
#define ADD_ENTRY_POINTS ADD_ENTRY_POINTS_BY_RECORDER, .instead = {IF_ATTACHED}

#define ADD_TIERING_SETTINGS \
	{"Record from startup with the Compilation keyword (0x1000000000), as in " DOTNET_TRACE \
	 ".", \
	 "Record from startup with `PerfView /ClrEvents=Default+Compilation run APP`.", \
	 "Record from startup with " RECORD ".", "Record from startup with " RECORD ".", \
	 "Record from startup with " RECORD "."}, \
		.instead = { \
			{.with = RECORDED_FROM_START | RECORDED_TIERING, \
			 .remedies = \
				 {"No setting is missing: their keyword was on from startup."}}, \
			{.with = RECORDED_FROM_START, \
			 .remedies = {[RECORDER_CLRTRACE] = \
					      "No setting is missing. With tiering off " \
					      "the runtime sends none, and the tiers of a longer " \
					      "run tell."}}, \
			IF_UNTRACED, \
			{.with = RECORDED_TIERING, .remedies = FROM_THE_START}}

#define LET_THE_TIERS_TELL \
	ALL_EVENTS_BY_RECORDER, .instead = {{.with = RECORDED_FROM_START | RECORDED_LOADS, \
					     .remedies = {"No setting makes it send them. Record " \
							  "a longer run, whose tiers tell."}}, \
					    IF_ATTACHED}

// The runtime's events give each body its MethodID.
#define PAIR_BODIES \
	ALL_EVENTS_BY_RECORDER, \
		.instead = { \
			{.with = RECORDED_FROM_START | RECORDED_LOADS | RECORDED_ENTRY_POINTS, \
			 .remedies = \
				 {"No setting is missing: all events that pair bodies were on."}}, \
			IF_ATTACHED}

#define ADD_IL_MAPS \
	{"Add the keyword 0x20000, as in " DOTNET_TRACE_WITH(KEYWORDS_AND_IL_MAPS) ".", \
	 "Record with `PerfView /ClrEvents=Default+JittedMethodILToNativeMap " \
	 "/ClrEventLevel=Verbose run APP`.", \
	 "Record with " RECORD ".", \
	 "Add the keyword 0x20000, as in " COLLECT_LINUX_WITH( \
		 KEYWORDS_AND_IL_MAPS) ", and start that before the program.", \
	 "Record again: " RECORD " now always keeps the maps."}, \
		.instead = {{.with = RECORDED_IL_MAPS | RECORDED_FROM_START, \
			     .remedies = {"No setting is missing: the maps of other bodies were " \
					  "recorded."}}, \
			    {.with = RECORDED_IL_MAPS, .remedies = FROM_THE_START}}

// ---- The rundown ----

#define LET_IT_FINISH "Let the program exit by itself, or stop dotnet-trace with Enter."
// PerfView sends for the rundown when it stops, and `run` stops after the program.
#define RUNDOWN_FROM_ETW \
	"Only a running program can give one, so `PerfView run` and BenchmarkDotNet's profiler " \
	"have none. Use `PerfView /ForceNgenRundown collect`, and stop it while the program runs."
#define RUNDOWN_FROM_PERF \
	"LTTng and perf take no rundown. Record with " RECORD_WITH("--rundown") "."
#define RUNDOWN_FROM_COLLECT_LINUX "collect-linux takes no rundown. " ATTACH " does."
#define RUNDOWN_BY_RECORDER \
	{ \
		"Turn the rundown back on: leave out dotnet-trace's `--rundown false`, or set " \
		"`DOTNET_EventPipeRundown=1`.", \
			RUNDOWN_FROM_ETW, RUNDOWN_FROM_PERF, RUNDOWN_FROM_COLLECT_LINUX, \
			"Record with " RECORD_WITH("--rundown") "." \
	}
#define IF_CUT_WITHOUT_LOADS \
	{ \
		.with = RECORDED_CUT, .without = RECORDED_LOADS, .only = 1 << RECORDER_EVENTPIPE, \
		.remedies = \
		{ "A program that crashes or is killed writes no rundown, and then only load " \
		  "events name jitted code. Record at level 5, with " DOTNET_TRACE \
		  " or " ENVIRONMENT "." } \
	}
#define ADD_RUNDOWN \
	RUNDOWN_BY_RECORDER, \
		.instead = \
			{IF_CUT_WITHOUT_LOADS, \
			 {.with = RECORDED_CUT, \
			  .only = 1 << RECORDER_EVENTPIPE, \
			  .remedies = {LET_IT_FINISH}}, \
			 {.with = RECORDED_RUNDOWN, \
			  .remedies = {[RECORDER_ETW] = \
					       "Give the rundown time: raise PerfView's " \
					       "`/RundownTimeout`, " \
					       "and keep the program running until it is done.", \
				       [RECORDER_CLRTRACE] = "It was on. Let the program end it " \
							     "before it is killed."}}, \
			 {.with = RECORDED_CUT | RECORDED_FROM_START, \
			  .remedies = {[RECORDER_CLRTRACE] = \
					       "A program that crashes or is killed writes none. " \
					       "Let it exit by itself."}}, \
			 IF_UNTRACED, \
			 {.without = RECORDED_FROM_START, \
			  .remedies = {[RECORDER_CLRTRACE] = "It was on. End the recording " \
							     "before the process exits, " \
							     "as with `clrtrace record -p PID " \
							     "--duration SECONDS`."}}}, \
		.offers_images = true
#define OR_IMAGES \
	"Or, for precompiled code, pass the program's DLLs and its runtime with `--images DIR`."

// ---- Samples ----

#define SAMPLER_WAS_ON \
	"The sampler was on, but the run was too short or idle, or its event never came."
#define AFTER_THE_CUT "They may have come after the cut: read or record a whole trace."
#define ADD_SAMPLES \
	{"Add the sampler: " DOTNET_TRACE ". In BenchmarkDotNet use " \
	 "`EventPipeProfile.CpuSampling`. Samples from perf join with `--with perf.data`.", \
	 "Add the kernel's samples: `PerfView /KernelEvents=Default run APP`, as administrator. " \
	 "If " \
	 "the recording was not merged, pass its other files with `--with`.", \
	 "Pass the run's samples with `--with perf.data`, or record with " RECORD ".", \
	 "Add the profile, which `--providers` alone turns off: " COLLECT_LINUX ".", \
	 SAMPLER_WAS_ON " Record a longer one, or raise `--frequency`."}, \
		.instead = {{.with = RECORDED_CUT, \
			     .only = 1 << RECORDER_CLRTRACE, \
			     .remedies = {AFTER_THE_CUT}}, \
			    {.with = RECORDED_CUT | RECORDED_PERF_SAMPLES, \
			     .remedies = {AFTER_THE_CUT}}, \
			    {.with = RECORDED_PERF_SAMPLES, \
			     .only = 1 << RECORDER_EVENTPIPE | 1 << RECORDER_PERF, \
			     .remedies = {SAMPLER_WAS_ON " Record a longer one, or raise the " \
							 "rate with `perf record -F`."}}}

#define TRUE_SAMPLES \
	{ \
		"Take true CPU samples: " RECORD \
		" or `perf record -k 1 -g` and `--with perf.data` on " \
		"Linux, and PerfView or BenchmarkDotNet's `--profiler ETW` on Windows.", \
			[RECORDER_CLRTRACE] = \
				"Take true CPU samples, where perf can be used: " RECORD_WITH( \
					"--sampler perf") "." \
	}

#define RAISE_DEPTH \
	{"EventPipe's limit is fixed. " RECORD " takes its stacks from perf, whose limit is " \
	 "`kernel.perf_event_max_stack`.", \
	 "ETW's limit is fixed. Self samples are right.", \
	 [RECORDER_CLRTRACE] = "EventPipe's limit is fixed. " RECORD_WITH( \
		 "--sampler perf") " takes its stacks from perf, whose limit is " \
				   "`kernel.perf_event_max_stack`."}, \
		.instead = {{.with = RECORDED_PERF_SAMPLES, \
			     .remedies = { \
				     "Raise the sysctl `kernel.perf_event_max_stack`, and record " \
				     "with " \
				     "`perf record --call-graph fp,N`.", \
				     [RECORDER_COLLECT_LINUX] = "collect-linux has no option for " \
								"that. Self samples are right.", \
				     [RECORDER_CLRTRACE] = \
					     "Raise the sysctl `kernel.perf_event_max_stack`, " \
					     "and record again."}}}

// ---- Loss ----

#define PERF_BUFFERS \
	"Use larger buffers: `perf record -m 1024`. Or lower the rate with `perf record -F`."
#define LARGER_BUFFERS \
	{"Use a larger buffer: `dotnet-trace collect --buffersize 1024`, or " \
	 "`DOTNET_EventPipeCircularMB=400` (hex for 1,024). Or enable fewer keywords.", \
	 "Use larger buffers: `PerfView /BufferSizeMB=1024`, or BenchmarkDotNet's " \
	 "`new EtwProfilerConfig(bufferSizeInMb: 1024)`. Or enable fewer keywords.", \
	 "Use larger buffers: `lttng enable-channel --subbuf-size=8M`. Or enable fewer events.", \
	 "collect-linux has no option for its buffers. Record one process with `-p PID`, or " \
	 "enable " \
	 "fewer keywords.", \
	 "Give the runtime a larger buffer: `DOTNET_EventPipeCircularMB=400 clrtrace record -- " \
	 "APP` " \
	 "(hex for 1,024 MB). Or ask for fewer events."}, \
		.instead = { \
			{.with = RECORDED_PERF_LOSS, \
			 .without = RECORDED_EVENT_LOSS, \
			 .only = ~(1u << RECORDER_COLLECT_LINUX), \
			 .remedies = \
				 {PERF_BUFFERS, [RECORDER_CLRTRACE] = \
							"Lower the rate, as with " RECORD_WITH( \
								"--frequency 250") "."}}, \
			{.without = RECORDED_FROM_START, \
			 .remedies = {[RECORDER_CLRTRACE] = "Ask for fewer events, or record " \
							    "while the process is less busy."}}}

#define IF_COPIED "If the file was copied, copy it again. Otherwise "
// Without streaming, the runtime writes its events only at exit, and the rundown right after them.
#define END_THE_FILE \
	{IF_COPIED \
	 "let the program exit, or stop dotnet-trace with Enter. For a program that may " \
	 "be killed, set `DOTNET_EventPipeOutputStreaming=1`.", \
	 IF_COPIED "let the recorder stop and merge, and check its disk space.", \
	 IF_COPIED "stop the recorder with Ctrl-C and let it finish, and check its disk space. " \
		   "For a whole perf map, let the program exit by itself.", \
	 IF_COPIED "stop collect-linux with Enter or `--duration` and let it finish, and check " \
		   "its disk space.", \
	 IF_COPIED \
	 "a .NET process crashed, was killed or outlived the command: let each exit by itself."}, \
		.instead = { \
			{.with = RECORDED_RUNTIME, \
			 .without = RECORDED_RUNDOWN, \
			 .only = 1 << RECORDER_EVENTPIPE, \
			 .remedies = {IF_COPIED \
				      "let the program exit, or stop dotnet-trace with Enter."}}}

// ---- Images and symbols ----

#define PASS_THE_FILES \
	"Pass `--images` with the very files that the process ran: a copy of their folder, the " \
	"single-file executable, or the runtime pack's .nupkg."
#define THE_FILES_THAT_RAN \
	{PASS_THE_FILES}, \
		.names_runtime = true, \
		.instead = { \
			{.without = RECORDED_LOADS | RECORDED_WHOLE_RUNDOWN, \
			 .remedies = { \
				 PASS_THE_FILES \
				 " They name only precompiled code, and none that was jitted."}}}

#define LONGER "Record for longer, so that more stacks pass through them."
#define PLACE_IMAGES \
	ADD_ENTRY_POINTS_BY_RECORDER, \
		.instead = {{.with = RECORDED_WHOLE_RUNDOWN | RECORDED_ENTRY_POINTS, \
			     .remedies = {LONGER}}, \
			    {.with = RECORDED_ENTRY_POINTS, .remedies = RUNDOWN_BY_RECORDER}, \
			    IF_ATTACHED}

#define CHECK_THE_FILES \
	"Make sure that these are the files that the process ran, as another build can give " \
	"wrong names. "
#define IDENTIFY_IMAGES \
	{CHECK_THE_FILES \
	 "Or record the runtime's loader events (keyword 0x8) from the start, as in " DOTNET_TRACE \
	 ".", \
	 CHECK_THE_FILES "Or record with " PERFVIEW ", and keep the merged file.", \
	 CHECK_THE_FILES "Or record with " RECORD ".", \
	 CHECK_THE_FILES "Or record with " RECORD ".", \
	 CHECK_THE_FILES "Or record with " RECORD "."}, \
		.instead = { \
			{.with = RECORDED_MODULE_LOADS | RECORDED_FROM_START, \
			 .remedies = {CHECK_THE_FILES \
				      "The loader events were on, but do not identify them."}}}
#define TEST_IMAGES \
	{CHECK_THE_FILES "Or record for longer, with stacks, or with a rundown.", \
	 CHECK_THE_FILES "Or record for longer, with stacks.", \
	 CHECK_THE_FILES "Or record with " RECORD ".", CHECK_THE_FILES "Or record for longer.", \
	 CHECK_THE_FILES "Or record with " RECORD_WITH("--rundown") "."}, \
		.instead = {{.with = RECORDED_RUNDOWN, \
			     .remedies = {CHECK_THE_FILES "Or record for longer."}}}

#define PASS_THE_PDB \
	"Pass `--images` with the portable PDB of the build that ran, or with the assembly that " \
	"embeds it."
#define PORTABLE_PDB \
	{ \
		PASS_THE_PDB, \
			[RECORDER_CLRTRACE] = PASS_THE_PDB \
			" An archive holds the program's own PDBs only after `record --sources`." \
	}
#define PASS_THE_IMAGE "Pass `--images` with the very image that the process ran."
#define IMAGE_FOR_IL_MAPS \
	{ \
		PASS_THE_IMAGE, [RECORDER_CLRTRACE] = PASS_THE_IMAGE \
				" An archive holds the maps of precompiled code only after " \
				"`record --sources`." \
	}
#define MERGE_FOR_PDBS \
	{ \
		"The trace does not say which PDBs these are. Merge it on the machine that " \
		"recorded it, or " \
		"give both images and PDBs with `--images`." \
	}
