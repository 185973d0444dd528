// What the parts of this folder share.
#pragma once

#include "base/sort.h"
#include "parsers/pdb/portable_pdb.h"
#include "parsers/r2r/image.h"
#include "symbolize/search/finder.h"
#include "symbolize/source/sources.h"

// What was opened for one module. Each file is looked for once.
struct module_files {
	bool image_sought, pdb_sought;
	bool map_finding_raised[2]; // of jitted code, and of precompiled code
	bool pdb_finding_raised, code_finding_raised;
	struct image *image; // the one that was placed
	bool image_borrowed; // from the options' `kept_images`
	struct loaded_bytes debug_info;
	struct portable_pdb *pdb;
	const char *pdb_name;
	bool elf_sought;
	struct file *elf; // the one that ran
	enum image_cpu elf_cpu;
	const char **documents; // by row; NULL until one is needed
};

// The symbols of a process that came with their code.
struct dumped_bodies {
	bool listed;
	VEC(struct keyed) by_start; // into the process's `symbols`
};

struct sources {
	const struct trace *trace;
	const struct symbolize_options *options;
	struct finder *finder;
	struct module_files *modules; // by index; the last is for methods without a module
	struct pool strings;
	finding_list findings;
	struct source_map map;
	struct text code;
	struct dumped_bodies *dumped; // by process index
	bool jit_finding_raised;
	unsigned unreadable_bodies;
	bool stored_sought;
	struct stored_symbols stored;
};

// Where a precompiled version is. At most one of `body` and `stored` is set.
struct found_body {
	const struct module *host; // whose image holds it
	struct image *image;
	const struct image_body *body;
	const struct stored_body *stored;
	const struct stored_placement *placement;
};

MUST_USE struct clrtrace_error *sources_find_body(struct sources *sources,
						  const struct process *process,
						  const struct version *version,
						  struct found_body *found);

// Raises a FINDING(), unless `*raised` is set. Sets it.
MUST_USE PRINTF_LIKE(5, 6) struct clrtrace_error *sources_raise(struct sources *sources,
								bool *raised, uint32_t pid,
								enum finding_id id,
								const char *message, ...);

// The image that was placed for `module`, with its code loaded, or NULL.
MUST_USE struct clrtrace_error *sources_image(struct sources *sources,
					      const struct process *process,
					      const struct module *module, struct image **image);

// These fill their parts of `sources->map`.
MUST_USE struct clrtrace_error *sources_map_il(struct sources *sources,
					       const struct process *process,
					       const struct version *version);
MUST_USE struct clrtrace_error *sources_map_lines(struct sources *sources,
						  const struct process *process,
						  const struct method *method);
