// Testing an image at a base. An identity covers only the IL, so the native code has to bear the
// base out: events must start bodies, and return addresses must follow calls.
#pragma once

#include "symbolize/r2r/resolver.h"

// How the trace bears out a base.
struct fit {
	uint32_t agreeing, disagreeing; // events
	uint32_t hits, misses;		// return addresses
};

MUST_USE struct clrtrace_error *fit_measure(struct r2r_resolver *resolver,
					    struct placement *placement, struct fit *fit);

enum verdict {
	VERDICT_OPEN, // no rung applies
	VERDICT_PLACED,
	VERDICT_REFUTED, // the process ran other code than this
};

// Never gives VERDICT_OPEN. `chosen` says that the file is where the trace or the user said it
// would be. Sets the placement's `untested`.
MUST_USE struct clrtrace_error *fit_judge(struct r2r_resolver *resolver,
					  struct placement *placement, bool chosen,
					  enum verdict *verdict);

// How many hits make up for one miss. Two builds of a file can share most of their code, and
// without an identity only the misses tell them apart.
static inline unsigned hits_for_a_miss(const struct placement *placement)
{
	return placement->likeness == LIKE_UNKNOWN ? 16 : 4;
}
