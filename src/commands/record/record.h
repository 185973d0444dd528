// Runs a program with the runtime's events on and perf attached, and leaves one archive.
//
//	recorder ─┬─ program   held back until perf is attached; the runtimes in its tree each write
//	          │            a nettrace into the work folder
//	          ├─ perf      writes perf.data there
//	          ├─ symbols   at the end, adds the symbols that the recording reached
//	          └─ watchdog  packs the folder if the recorder is killed or crashes
//
// With a process that already runs there is no program: see attach.h.
#pragma once

#include "commands/command.h"
#include "os/child.h"

enum record_sampler {
	RECORD_SAMPLER_AUTO, // perf where it works, else EventPipe
	RECORD_SAMPLER_PERF,
	RECORD_SAMPLER_EVENTPIPE,
};

struct record_options {
	const char *const *command; // ends with NULL
	int pid;		    // of a running process to record instead, or 0
	int64_t duration_ms;	    // with `pid`; 0 is until a signal comes
	const char *output;	    // NULL names it after the program and the time
	enum record_sampler sampler;
	const char *perf_event;
	unsigned frequency_hz; // perf's
	bool inlining, startup, rundown, benchmarks_only;
	bool code, sources; // as in struct record_symbols_options; the former also adds jitdumps
	text_list costly_options;	     // those given that slow the program, as "--inlining"
	text_list providers;		     // further ones, each as "NAME:KEYWORDS:LEVEL"
	const struct invocation *invocation; // for warnings
};

struct record_result {
	int start_errno; // why the program could not be started, or 0
	struct child_exit end;
};

// Takes over the process's signals once the program runs. If the archive cannot be written, the
// error names the folder that holds the recording.
MUST_USE struct clrtrace_error *record_run(const struct record_options *options,
					   struct record_result *result);

// The variables that make every .NET runtime in a process tree write a trace of its own.

// Each runtime from .NET 5 on puts its process id in place of the braces. 3.1 takes the same path
// for a folder to write in, so a folder of this very name serves both.
#define RECORD_PID_PATTERN "{pid}"
#define RECORD_TRACE_PATTERN RECORD_PID_PATTERN ".nettrace"

// The process id in the name of a trace, or 0 if it is no trace's.
int record_trace_pid(const char *name);

// Beside perf a rundown tells nothing that loads, entry points, perf's mappings and the images do
// not. EventPipe's samples come with no mappings.
static inline bool record_wants_rundown(const struct record_options *options,
					bool eventpipe_samples)
{
	return options->rundown || eventpipe_samples;
}

// Walking the stack for each event is most of what events cost. `startup` names callers by
// them, and the events of a further provider may need theirs.
static inline bool record_wants_event_stacks(const struct record_options *options,
					     bool eventpipe_samples)
{
	return eventpipe_samples || options->startup || options->providers.count;
}

// Refuses a provider that the runtime would misread.
MUST_USE struct clrtrace_error *record_check_providers(const struct record_options *options);

// As DOTNET_EventPipeConfig has them.
MUST_USE struct clrtrace_error *record_list_providers(const struct record_options *options,
						      bool eventpipe_samples, struct text *text);

// Runtimes before 8 write a perf map into the temporary folder along with their jitdump. Removes
// those of the traced processes, unless they are older than `began`.
void record_remove_perf_maps(const char *folder, time_t began);

// Changes the environment of the calling process. False means no memory.
bool record_set_environment(const struct record_options *options, const char *folder,
			    bool eventpipe_samples);
