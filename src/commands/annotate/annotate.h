// Where inside each version of the selected methods its self samples fell.
#pragma once

#include "profile/analysis.h"
#include "profile/inlining_tree.h"
#include "profile/load.h"
#include "render/json.h"
#include "render/page.h"
#include "symbolize/source/sources.h"

// The samples at one instruction.
struct instruction {
	bool cold;
	uint32_t offset;   // from the start of its part
	int32_t il_offset; // or IL_NO_MAPPING, IL_PROLOG or IL_EPILOG
	uint32_t line;	   // 0 if unknown
	const char *file;  // with `line`
	struct sample_tally self;
	uint32_t rank; // among those of its version, from 0 for the heaviest
};

struct line_total {
	const char *file;
	uint32_t line;
	struct sample_tally self;
};

typedef VEC(struct line_total) line_list; // heaviest first

struct inlinee_total {
	struct inlining inlining;
	const char *cached_reason; // as in its inlining_node
	uint32_t times;
	struct sample_tally callee; // of a refusal: its inclusive samples, from any caller
};

typedef VEC(struct inlinee_total) inlinee_list;

enum il_source {
	IL_FROM_NOWHERE,
	IL_FROM_TRACE,
	IL_FROM_IMAGE
};

struct annotated_version {
	const struct version *version;
	struct sample_tally self;
	uint64_t cold_samples;
	// By part and offset; none if the trace gives no real addresses.
	VEC(struct instruction) instructions;
	line_list lines;
	enum il_source il_source;
	struct assembly *assembly; // see assembly.h; NULL without --asm or without the bytes
	char *unreadable;	   // what is wrong with its bytes, or NULL
	bool inlining_known;
	bool inlining_lost; // the process has inlining events, but not all of this compilation's
	inlining_tree inlining;
	inlinee_list inlinees; // by name
	inlinee_list refusals; // the heaviest callee first
};

struct annotated_method {
	const struct process *process;
	const struct method *method;
	struct sample_tally self, without_line;
	const char *pdb;			// the file that gave its lines, or NULL
	line_list lines;			// over all its versions
	VEC(struct annotated_version) versions; // in sequence order
	struct version_pair *pair;		// see version_pair.h; NULL without --versions
};

struct annotation {
	VEC(struct annotated_method) methods;  // heaviest first
	size_t matched;			       // before `top` cut the list
	size_t sampled;			       // the first so many have samples
	const struct process_profile *profile; // of the process that has them all, or NULL
	bool unfolded;			       // listings show their cold blocks too
};

// Start `annotation` as all zero. It borrows from the analysis and from `sources`. A selection
// without a method is a usage error.
MUST_USE struct clrtrace_error *annotation_init(struct annotation *annotation,
						const struct analysis *analysis, size_t top,
						struct sources *sources);
// The same for methods that the caller has put in the list.
MUST_USE struct clrtrace_error *annotation_fill(struct annotation *annotation,
						const struct analysis *analysis,
						struct sources *sources);
void annotation_deinit(struct annotation *annotation);

// Adds `findings` to the analysis, and with EventPipe's samples the warning about safe points.
MUST_USE struct clrtrace_error *annotation_add_findings(struct analysis *analysis,
							const finding_list *findings);

// Sets its IL offset and its line.
void instruction_locate(struct instruction *instruction, const struct version *version,
			const struct source_map *map);
MUST_USE struct clrtrace_error *instructions_locate(struct annotated_version *annotated,
						    const struct source_map *map);

// Merges equal lines, and puts the heaviest first.
void lines_merge(line_list *lines);

MUST_USE struct clrtrace_error *annotation_add_inlining(struct annotation *annotation,
							const struct analysis *analysis);
void write_inlining_json(struct json *json, const struct annotated_version *annotated);
void write_inlining_page(struct page *page, const struct trace *trace,
			 const struct annotated_version *annotated);

// Says how many rows a table left out, if any.
void note_omitted(struct page *page, size_t count, size_t shown, const char *noun);

// As clrtrace.annotate/1, and for people.
void write_annotate_json(struct out *out, const struct analysis *analysis,
			 const struct annotation *annotation);
void write_annotate_page(struct page *page, const struct analysis *analysis,
			 const struct annotation *annotation);

// ---- The listings and inlining trees that the methods of an HTML page open to ----

struct offered_method {
	const struct process *process;
	const struct method_row *row;
	size_t position; // among the page's methods of its process
	uint64_t interest, code_size;
};

// Start it as all zero.
struct page_listings {
	const struct analysis *analysis;
	struct sources *sources;
	struct callees *callees;
	VEC(struct offered_method) methods; // once filled, those of the annotation
	struct annotation annotation;	    // the heaviest first
};

// Sets what a trace must be loaded with.
void page_listings_prepare(struct load_options *load);

MUST_USE struct clrtrace_error *page_listings_offer(struct page_listings *listings,
						    const struct process *process,
						    const struct method_row *row, size_t position);
// Annotates the heaviest of those that were offered.
MUST_USE struct clrtrace_error *page_listings_fill(struct page_listings *listings,
						   const struct analysis *analysis,
						   const struct symbolize_options *options);
void page_listings_deinit(struct page_listings *listings);

// A process's member "listings", which data.d.ts describes.
void write_listings_html(struct json *json, const struct page_listings *listings,
			 const struct process *process);
