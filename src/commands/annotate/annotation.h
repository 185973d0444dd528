// Where inside each version of the selected methods its self samples fell.
#pragma once

#include "profile/analysis.h"
#include "symbolize/source/sources.h"

// The samples at one instruction.
struct instruction {
	bool cold;
	uint32_t offset;   // from the start of its part
	int32_t il_offset; // or IL_NO_MAPPING, IL_PROLOG or IL_EPILOG
	uint32_t line;	   // 0 if unknown
	const char *file;  // with `line`
	uint64_t samples, weight;
};

struct line_total {
	const char *file;
	uint32_t line;
	uint64_t samples;
};

typedef VEC(struct line_total) line_list; // most samples first

struct inlinee_total {
	struct inlining inlining;
	uint32_t times;
};

enum il_source {
	IL_FROM_NOWHERE,
	IL_FROM_TRACE,
	IL_FROM_IMAGE
};

struct annotated_version {
	const struct version *version;
	uint64_t samples, cold_samples;
	VEC(struct instruction)
	instructions; // by part and offset; none if the trace gives no real addresses
	line_list lines;
	enum il_source il_source;
	bool inlining_known;
	VEC(struct inlinee_total) inlinees; // by name
};

struct annotated_method {
	const struct process *process;
	const struct method *method;
	uint64_t samples;
	const char *pdb;			// the file that gave its lines, or NULL
	line_list lines;			// over all its versions
	VEC(struct annotated_version) versions; // in sequence order
};

struct annotation {
	VEC(struct annotated_method) methods; // most samples first
	size_t matched;			      // before `top` cut the list
};

// Start `annotation` as all zero. It borrows from the report and from `sources`. A selection
// without a method is a usage error.
MUST_USE struct clrtrace_error *annotation_init(struct annotation *annotation,
						const struct analysis *analysis, size_t top,
						struct sources *sources);
void annotation_deinit(struct annotation *annotation);

// Adds `findings` to the report, and with EventPipe's samples the warning about safe points.
MUST_USE struct clrtrace_error *annotation_add_findings(struct analysis *analysis,
							const finding_list *findings);
