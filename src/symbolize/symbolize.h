// Symbolizers name the addresses that the runtime's events left unresolved. They run in the order
// below, best evidence first, and none replaces what an earlier one named. Before each, every
// process is refreshed. A file that is missing, mismatched or broken is a finding, never an error.
#pragma once

#include "model/build.h"
#include "model/survey.h"
#include "symbolize/stored/symbols.h"

struct symbolize_options {
	bool no_images; // use no image or symbol file; an archive's stored symbols are still used
	const char *const *images; // --images
	size_t image_count;
	const char *symbol_server; // or NULL
	bool all_images; // also read those that would add no name, for their debug information
	bool jit_causes; // ask the images why methods were jitted, for profile/jitted.h
	// If set, the images that a trace needed stay open here until the next is read, for
	// source/sources.h to borrow.
	struct image_cache *kept_images;
	// For `record`. Both may be NULL.
	const char *root;		// a folder under which the trace's paths are tried first
	struct stored_symbols *reached; // gets what the files gave
};

struct symbolizer {
	struct trace *trace;
	const struct symbolize_options *options;
	struct survey survey;
	struct stored_symbols stored; // those that came with the trace
	struct finder *finder;	      // symbolize/search/finder.h; NULL with `no_images`
	struct image_cache *images;   // symbolize/r2r/image_cache.h; those that are still open
};

// Runs every symbolizer, then seals the trace.
MUST_USE struct clrtrace_error *symbolize_trace(struct trace *trace,
						const struct symbolize_options *options);

// Names no code, but the type arguments by which the next one joins bodies to their methods.
MUST_USE struct clrtrace_error *symbolize_type_names(struct symbolizer *symbolizer);

// ReadyToRun code, from its image.
MUST_USE struct clrtrace_error *symbolize_images(struct symbolizer *symbolizer);

// What symbol facts name: jitdumps, perf maps, and a trace's own symbols.
MUST_USE struct clrtrace_error *symbolize_from_symbol_facts(struct symbolizer *symbolizer);

// Native and NativeAOT code, from ELF symbol tables.
MUST_USE struct clrtrace_error *symbolize_elf(struct symbolizer *symbolizer);

// Native and NGEN code, from a PDB's public symbols.
MUST_USE struct clrtrace_error *symbolize_pdb(struct symbolizer *symbolizer);

// Symbol facts of native code, and partial ones, where no file gave a name.
MUST_USE struct clrtrace_error *symbolize_remaining(struct symbolizer *symbolizer);

// Names nothing, but tells the runtime's stubs from unknown code.
MUST_USE struct clrtrace_error *symbolize_stub_heaps(struct symbolizer *symbolizer);

// Gives the thunks of runtime-async methods names of their own. The others join bodies by name, so
// this is the last.
MUST_USE struct clrtrace_error *symbolize_thunks(struct symbolizer *symbolizer);

// Names nothing, but says why methods were jitted, if the options ask. It follows the thunks.
MUST_USE struct clrtrace_error *symbolize_causes(struct symbolizer *symbolizer);

// Whether only its image can tell that a precompiled method is no such thunk.
bool method_may_be_thunk(const struct process *process, const struct method *method);
