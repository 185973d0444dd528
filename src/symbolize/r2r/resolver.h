// Names the addresses in ReadyToRun (precompiled) code that no method event covers.
//
// The runtime logs each method that it jits, but a precompiled one mostly only in a rundown. The
// image on disk lists every such method with its RVA. So an address gets its name from two things
// that the trace may not state: which file ran, and its load address, or base. For each process:
//
// 1. Collect (resolver.c). Addresses that no known code covers are unresolved. Each module that may
//    hold ReadyToRun code is a candidate.
// 2. Find the file (candidates.c). Each file of a candidate's name is tried in turn, unless the PDB
//    id or time stamp in the trace shows it to be another build.
// 3. Find its base (load_address.c) by the first strategy that applies: the system's mapping of the
//    file, a method event less that method's RVA, or entry-point events that match by name.
//    Without any, return addresses vote for the base that puts them after calls (vote.c).
// 4. Check the fit (fit.c). One assembly can be compiled to different native code, so at that base
//    events must start bodies and return addresses must follow calls. An image that passes is
//    "placed". One that does not is left unused: a wrong name is worse than none.
// 5. Add to the model the modules of placed images (modules.c) and the bodies that ran (join.c).
// 6. Raise findings for the files that would name what is left (failures.c).
//
// An archive's stored symbols stand in for steps 2 to 4: keep.c fills them while recording, and
// restore.c places their excerpts of images.
#pragma once

#include "symbolize/r2r/image_cache.h"
#include "symbolize/stored/symbols.h"

// An address that no version covers, and that may be precompiled code.
struct unresolved_address {
	const struct observed_address *seen;
	const struct mapping *mapping; // of a file, or NULL
	bool covered;		       // by a placed image
	bool claimed;	 // by a candidate base so strong that no other image need be read
	bool has_symbol; // in a perf map or the like, which will name it later
};

// A precompiled body whose address an event gives. A method event also gives its size and token;
// an entry-point event (R2RGetEntryPoint) gives only its name.
struct body_event {
	const struct version *version;
	uint32_t next_entry; // with the same key in `entries`, or ID_NONE
};

// Why a candidate has no usable image. Of two reasons, the later one is reported.
enum image_failure {
	FAILURE_NONE,
	FAILURE_MISSING,
	FAILURE_MISMATCH,
	FAILURE_DAMAGED,
	FAILURE_UNPLACED, // a file was found, but too little evidence for its base or its build
};

// A module whose image may be worth reading.
struct candidate_module {
	const struct module *module; // NULL for a file that the trace never mentions
	const char *path;   // empty for the one candidate that stands for all unknown modules
	uint64_t module_id; // as the trace gave it
	bool stored;	    // the stored symbols have placed it
	VEC(const struct mapping *) mappings;
	VEC(const struct version *) method_events; // the bodies that its method events give
	bool has_unresolved;			   // in its mappings
	bool needs_detail;			   // the image would add to a method that is known
	bool undecided;		       // an expected file was neither placed nor rejected
	bool unnamed_bodies;	       // it was placed, but some of its code got no name
	const struct image *composite; // that holds its code, or NULL
	enum image_failure failure;
	const char *cause; // the path that is missing, or what is wrong with the file
};

// An image with code, and where the process had it.
struct placement {
	struct image *image;
	struct candidate_module *candidate;
	const struct module *module;	 // the one of its file; set by assign_modules()
	const char *path;		 // as the trace would give it
	const struct metadata *metadata; // of the candidate's assembly; NULL for a composite
	uint32_t component;		 // the candidate's, in a composite; else 0
	enum identity_match match;
	bool unverified; // nothing shows that the file has the native code that ran
	bool made_up;	 // the reader chose its addresses, as for the file offsets of perf script
	enum placed_by placed_by;
	uint64_t base;
	double score;
	struct span live;
	struct assemblies assemblies;
	const struct stored_placement *stored;	  // if `image` is an excerpt, which has no metadata
	VEC(const struct image_body *) namesakes; // of methods that lack a precompiled version
};

// The name of the candidate's assembly, or "".
const char *placement_assembly(const struct placement *placement);

// Whether only the file's name and size suggest that it is the one that ran.
static inline bool is_by_name_only(const struct placement *placement)
{
	return placement->unverified && placement->match == MATCH_UNKNOWN;
}

// Whether only the fit of return addresses does, which cannot tell two methods of one shape apart.
static inline bool is_by_vote_only(const struct placement *placement)
{
	return placement->match == MATCH_UNKNOWN && placement->placed_by == PLACED_BY_VOTE;
}

// One base that the vote proposes for an image.
struct candidate_base {
	struct placement *placement;
	uint64_t base;
	uint32_t methods, misses;
	bool extended; // it was scored by extend_score()
	double score;  // in bits, before the penalty for the number of images
};

typedef VEC(struct candidate_base) candidate_base_list;

struct r2r_resolver {
	struct trace *trace;
	const struct process *process;
	struct image_cache *cache;
	bool all_images;      // as in struct symbolize_options
	struct idmap modules; // see module_named()

	VEC(struct unresolved_address) unresolved; // by address
	VEC(struct observed_address) returns;	   // all return addresses, by address
	VEC(struct body_event) events;		   // by address
	struct idmap entries; // the entry-point events in `events`, by entry_key()
	VEC(struct candidate_module *) candidates;

	VEC(struct placement *) placements; // every one that was made
	VEC(struct placement *) placed;
	VEC(struct placement *) unplaced; // the right assembly, with no base so far
	candidate_base_list candidate_bases;
	size_t images_voted;

	struct image_name name; // scratch
	struct arena arena;
};

MUST_USE struct clrtrace_error *resolver_add_candidate(struct r2r_resolver *resolver,
						       const struct module *module,
						       const char *path,
						       struct candidate_module **candidate);

// A placement that lives as long as the resolver. It is not yet in `placed` or `unplaced`.
MUST_USE struct clrtrace_error *resolver_new_placement(struct r2r_resolver *resolver,
						       const struct placement *draft,
						       struct placement **placement);

// Adds it to `placed`. The unresolved addresses in it become `covered`.
MUST_USE struct clrtrace_error *resolver_place(struct r2r_resolver *resolver,
					       struct placement *placement);

// Takes back the placement at that position of `placed`.
void resolver_unplace(struct r2r_resolver *resolver, size_t position);

// Whether two images at those bases would share an address.
bool images_overlap(const struct image *a, uint64_t a_base, const struct image *b, uint64_t b_base);

// Whether the image at that base would share an address with a placed one.
bool resolver_is_taken(const struct r2r_resolver *resolver, const struct image *image,
		       uint64_t base);

// Where that image was first placed, or NULL.
struct placement *resolver_placement_of(const struct r2r_resolver *resolver,
					const struct image *image);

// Names a body into `resolver->name`.
MUST_USE struct clrtrace_error *resolver_name(struct r2r_resolver *resolver,
					      struct placement *placement,
					      const struct image_body *body);

// Records a failure, unless a worse one is known. `cause` is copied, and may be NULL.
MUST_USE struct clrtrace_error *candidate_fail(struct r2r_resolver *resolver,
					       struct candidate_module *candidate,
					       enum image_failure failure, const char *cause);

// Records an error about the candidate's file as FAILURE_DAMAGED. Returns only a fatal one.
MUST_USE struct clrtrace_error *candidate_catch(struct r2r_resolver *resolver,
						struct candidate_module *candidate,
						struct clrtrace_error *error);

// Images are loaded at whole pages, so an entry point keeps its offset in the page.
uint64_t entry_key(const char *method, uint64_t address);

// Whether neither a placed image nor a mapping says which byte of which file the address is.
bool unresolved_is_unmapped(const struct unresolved_address *unresolved);

// Whether it has type parameters of its own, which no event spells out.
bool method_is_generic_itself(const struct method *method);

// ---- The steps of symbolize_images(), in their order ----

// Before the first step: gives each mapping of a bundle's member to that member's module.
MUST_USE struct clrtrace_error *unbundle_mappings(struct symbolizer *symbolizer,
						  const struct process *process);

// Finds and places the images that the process needs.
MUST_USE struct clrtrace_error *find_images(struct r2r_resolver *resolver);

// Gives each placed image its module, and marks the stubs in it.
MUST_USE struct clrtrace_error *assign_modules(struct r2r_resolver *resolver);

// The module of the method in `resolver->name`, which is a body of that image.
MUST_USE struct clrtrace_error *module_of_name(struct r2r_resolver *resolver,
					       struct placement *placement,
					       const struct module **module);

// Says why the addresses of `range` in that image have no name.
MUST_USE struct clrtrace_error *mark_unresolved(struct r2r_resolver *resolver,
						const struct placement *placement,
						struct pe_range range,
						enum unresolved_reason reason);

// Turns the bodies that have evidence into versions.
MUST_USE struct clrtrace_error *join_bodies(struct r2r_resolver *resolver);

MUST_USE struct clrtrace_error *raise_failures(struct r2r_resolver *resolver);

// ---- Stored symbols ----

// After join_bodies(): adds what the process reached of its images.
MUST_USE struct clrtrace_error *keep_placements(struct r2r_resolver *resolver,
						struct stored_symbols *symbols,
						const observed_list *observed);

// Before or after find_images(). Afterwards, a file that is laid out as the excerpt is stays.
MUST_USE struct clrtrace_error *restore_placements(struct r2r_resolver *resolver,
						   const struct stored_symbols *symbols);

// For an excerpt: what resolver_name() and assign_modules() otherwise read from the image.
MUST_USE struct clrtrace_error *restore_name(const struct placement *placement,
					     const struct image_body *body,
					     struct image_name *name);
MUST_USE struct clrtrace_error *restore_module(struct r2r_resolver *resolver,
					       const struct placement *placement);

// ---- Ranges of addresses ----

// The addresses of the image's functions, at that base.
static inline uint64_t code_start(const struct image *image, uint64_t base)
{
	return add_saturating(base, image->code->extent.rva);
}

static inline uint64_t code_end(const struct image *image, uint64_t base)
{
	return add_saturating(code_start(image, base), image->code->extent.size);
}

// Loops over the items whose member `key` is in [start, end). The vector is sorted by that member.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define each_in_range(item, vec, key, start, end) \
	for (__typeof__(*(vec)->items) *item = \
		     (vec)->count ? (vec)->items + vec_partition(vec, probe, probe->key < (start)) \
				  : NULL; \
	     item && item != (vec)->items + (vec)->count && item->key < (end); item++)
// NOLINTEND(bugprone-macro-parentheses)

#define each_event_in(item, resolver, start, end) \
	each_in_range(item, &(resolver)->events, version->address, start, end)
#define each_unresolved_in(item, resolver, start, end) \
	each_in_range(item, &(resolver)->unresolved, seen->address, start, end)
