// The variables that make every .NET runtime in a process tree write a trace of its own.
#pragma once

#include "commands/record/record.h"

// Each runtime from .NET 5 on puts its process id in place of the braces. 3.1 takes the same path
// for a folder to write in, so a folder of this very name serves both.
#define RECORD_PID_PATTERN "{pid}"
#define RECORD_TRACE_PATTERN RECORD_PID_PATTERN ".nettrace"

// Refuses a provider that the runtime would misread.
MUST_USE struct clrtrace_error *record_check_providers(const struct record_options *options);

// Changes the environment of the calling process. False means no memory.
bool record_set_environment(const struct record_options *options, const char *folder,
			    bool eventpipe_samples);
