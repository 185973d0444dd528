// The names of what calls reach: from the address, from the image's imports, or else from what the
// sampled stacks show.
#pragma once

#include "parsers/r2r/image_names.h"
#include "symbolize/source/version_code.h"

struct callee {
	const char *name;  // in the runtime's spelling; NULL if nothing shows it
	const char *shown; // for people; without a name, it may give a library and an offset
	bool observed;	   // only the samples show it
	uint32_t others;   // further methods that the samples show there
};

struct callees;

// All arguments are borrowed.
MUST_USE struct clrtrace_error *callees_create(const struct trace *trace,
					       const struct symbolize_options *options,
					       struct sources *sources, struct callees **callees);
void callees_destroy(struct callees *callees);
DEFINE_AUTO(callees_destroy, struct callees)

// Observing calls takes a pass through all stacks. After this, a large trace gets one only for
// jitted code: other code has most of its calls named by its file.
void callees_spare_large_trace(struct callees *callees);

// Fills one `names` for each instruction of `disassembly`, which is that of `code`. Its texts live
// as long as `callees`. It may end the loan of the code's bytes.
MUST_USE struct clrtrace_error *callees_name(struct callees *callees, const struct process *process,
					     const struct version *version,
					     const struct version_code *code,
					     const struct disassembly *disassembly,
					     struct callee *names);

// The same from an image alone, which was disassembled at `base`. The texts go to `arena`.
MUST_USE struct clrtrace_error *image_name_callees(struct image *image, uint64_t base,
						   const struct assembly_source *source,
						   const struct disassembly *disassembly,
						   struct arena *arena, struct callee *names);
