// The machine code of a version: from its ReadyToRun image, the archive's stored symbols, a jitdump
// or an ELF file. Bytes are given only if they are shown to be that very body's.
#pragma once

#include "parsers/machine/disassembly.h"
#include "symbolize/source/sources.h"

enum code_source {
	CODE_FROM_NOWHERE,
	CODE_FROM_IMAGE,
	CODE_FROM_STORED_SYMBOLS,
	CODE_FROM_JITDUMP, // only if the trace was read with `facts_options.code`
	CODE_FROM_ELF,
};

struct version_code {
	enum code_source source;
	struct machine_code machine; // at its addresses in the process; lent until the next call
	// With CODE_FROM_IMAGE. The first two live as long as `sources`.
	struct image *image;
	const struct image_body *body;
	const struct module *host; // whose image it is
};

// An error that is not fatal concerns only this version.
MUST_USE struct clrtrace_error *sources_version_code(struct sources *sources,
						     const struct process *process,
						     const struct version *version,
						     struct version_code *code);

// A body of an image that is loaded at `base`, which may be 0. Its bytes are put into `buffer`.
MUST_USE struct clrtrace_error *image_body_code(const struct image *image,
						const struct image_body *body, uint64_t base,
						struct text *buffer, struct machine_code *code);

// The finding for a version of which sources_version_code() has no bytes.
enum finding_id sources_why_no_code(const struct sources *sources, const struct process *process,
				    const struct version *version);

// Raises the finding that says why the version has no listing. `error` is what was wrong with its
// bytes, or NULL if there are none.
MUST_USE struct clrtrace_error *sources_raise_no_code(struct sources *sources,
						      const struct process *process,
						      const struct version *version,
						      const struct clrtrace_error *error);
