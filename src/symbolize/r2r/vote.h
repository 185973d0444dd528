// The vote: finding an image's base from return addresses alone.
//
// Every frame but the top one follows a call, and few addresses of an image do. So each such frame
// proposes the bases that would put it after a call, and a base scores by how unlikely its hits
// would be by chance. The score is in bits:
//
//	methods hit * log2(1 / density of sites) - 8 * misses
//		- log2(places where the image could lie over a frame) - log2(images tried)
//
// A base that is likely on other grounds and has no miss gets more credit: see read_closely().
#pragma once

#include "symbolize/r2r/resolver.h"

// Whether the process has enough loose frames for any image to win, and one that is unclaimed.
bool vote_is_possible(const struct r2r_resolver *resolver);

// Whether the vote's thresholds were measured for this image's CPU.
bool vote_is_calibrated(const struct image *image);

// Adds the image's ballots to the scene. `*flawless` says that one is strong and has no miss.
MUST_USE struct clrtrace_error *vote_propose(struct r2r_resolver *resolver,
					     struct placement *placement, bool *flawless);

// Places each image whose best base is strong enough and has no close rival.
MUST_USE struct clrtrace_error *vote_decide(struct r2r_resolver *resolver);
