// Finding and checking the load address, or base, of one image: steps 3 and 4 in resolver.h.
//
// `expected` says that the file is where the trace or the user said it would be. One that was only
// found in a .NET install or the NuGet cache is not, so its name proves nothing.
#pragma once

#include "symbolize/r2r/resolver.h"

enum fit_result {
	FIT_UNDECIDED, // no strategy gives a base
	FIT_ACCEPTED,
	FIT_REJECTED, // the process ran other code than this
};

// ---- load_address.c: a base from a mapping or from events ----

// If it is accepted, the image is placed once for each address at which it was mapped.
MUST_USE struct clrtrace_error *find_load_address(struct r2r_resolver *resolver,
						  struct placement *placement, bool expected,
						  enum fit_result *result);

// A bundle maps its images where they lie, so a base need not start a page. Gives the offsets in a
// page that the image's base can have, and their number.
size_t base_offsets(const struct image *image, uint32_t offsets[2]);

// ---- vote.c: a base from return addresses alone ----

// Whether the process has enough unmapped frames for any image to win, and one that is unclaimed.
bool vote_is_possible(const struct r2r_resolver *resolver);

// Adds the image's candidate bases. `*convincing` says that one scores high and has no miss.
MUST_USE struct clrtrace_error *vote_propose(struct r2r_resolver *resolver,
					     struct placement *placement, bool *convincing);

// Places each image whose best base is strong enough and has no close rival.
MUST_USE struct clrtrace_error *vote_decide(struct r2r_resolver *resolver);

// ---- fit.c: whether the trace agrees with an image at a base ----

struct fit {
	uint32_t agreeing, disagreeing; // events that start the right body, or do not
	uint32_t hits, misses;		// return addresses that follow a call, or do not
};

MUST_USE struct clrtrace_error *fit_measure(struct r2r_resolver *resolver,
					    struct placement *placement, struct fit *fit);

// Accepts or rejects, and notes in the placement whether there was evidence enough to verify it.
MUST_USE struct clrtrace_error *fit_check(struct r2r_resolver *resolver,
					  struct placement *placement, bool expected,
					  enum fit_result *result);

// How many hits make up for one miss. Two builds of a file can share most of their code, and
// without an identity only the misses tell them apart.
static inline unsigned hits_for_a_miss(const struct placement *placement)
{
	return placement->match == MATCH_UNKNOWN ? 16 : 4;
}

// Whether an event gives one of the module's tokens another name than the file does. An edit that
// renames or reorders methods can leave all the code as it was.
bool events_contradict(const struct r2r_resolver *resolver, const struct placement *placement);

// Unplaces each file that matches by name only, if another from its recorded folder proved to be
// of another build.
MUST_USE struct clrtrace_error *drop_doubtful(struct r2r_resolver *resolver);
