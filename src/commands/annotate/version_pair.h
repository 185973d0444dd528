// With --versions: two versions of each method, aligned as `diff --asm` aligns two builds.
#pragma once

#include "commands/annotate/assembly.h"
#include "profile/code_listing.h"

struct version_choice {
	enum tier tier; // its hottest version, or TIER_COUNT
	size_t step;	// or else this one of the sequence, from 1
};

struct version_pair {
	const struct annotated_version *sides[2]; // NULL for one that the method lacks
	struct listing_diff listing;		  // if both have their bytes
};

// "ReadyToRun,Tier1" or "1,3".
MUST_USE struct clrtrace_error *parse_version_choices(const char *text,
						      struct version_choice choices[2]);

// Gives each method its `pair`, which lives in `arena`. Call it after annotation_add_assembly().
MUST_USE struct clrtrace_error *annotation_pair_versions(struct annotation *annotation,
							 const struct version_choice choices[2],
							 struct arena *arena);

// The members "compared" and "listing", and the same for people.
void write_version_pair_json(struct json *json, const struct annotated_method *method);
void write_version_pair_page(struct page *page, const struct annotated_method *method);
