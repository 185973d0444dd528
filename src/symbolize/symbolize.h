// Resolvers name the addresses that the runtime's events left unnamed. They run in the order below,
// best evidence first, and none replaces what an earlier one named. Before each, every process is
// refreshed. A file that is missing, foreign or broken is a finding, never an error.
#pragma once

#include "model/build.h"
#include "model/survey.h"

struct resolve_options {
	bool no_images;		   // use no image or symbol file
	const char *const *images; // --images
	size_t image_count;
	const char *symbol_server; // or NULL
	bool all_images; // also place those that would add no name, for their debug information
};

struct resolving {
	struct trace *trace;
	const struct resolve_options *options;
	struct survey survey;
	struct finder *finder; // symbolize/search/finder.h; NULL with `no_images`
};

// Runs every resolver, then seals the trace.
MUST_USE struct clrtrace_error *resolve_trace(struct trace *trace,
					      const struct resolve_options *options);

// ReadyToRun code, from its image.
MUST_USE struct clrtrace_error *resolve_images(struct resolving *resolving);

// What symbol facts name: jitdumps, perf maps, and a trace's own symbols.
MUST_USE struct clrtrace_error *resolve_symbol_facts(struct resolving *resolving);

// Native and NativeAOT code, from ELF symbol tables.
MUST_USE struct clrtrace_error *resolve_elf(struct resolving *resolving);

// Native and NGEN code, from a PDB's public symbols.
MUST_USE struct clrtrace_error *resolve_pdb(struct resolving *resolving);

// Symbol facts of native code, and partial ones, where no file gave a name.
MUST_USE struct clrtrace_error *resolve_remaining_symbols(struct resolving *resolving);
