// The last step of a recording: reads the work folder as any command would, and adds the symbols
// that it reached, so that the archive needs no file of this machine.
#pragma once

#include "commands/command.h"
#include "symbolize/stored/symbols.h"

struct record_symbols_options {
	const char *folder; // the work folder
	const char *root;   // under which the program's paths lie, as /proc/PID/root; or NULL
	bool code;	    // also the bytes of the precompiled methods that were sampled
	bool sources;	    // also their IL maps, and the PDBs of the program
};

// A child does the work, so that no failure, not even a crash, costs more than the symbols. It is
// then a warning.
void record_store_symbols(const struct record_symbols_options *options,
			  const struct invocation *invocation);

// Commits `out`.
MUST_USE struct clrtrace_error *write_stored_symbols(struct out *out,
						     const struct stored_symbols *symbols);
