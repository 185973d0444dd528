// The code of the versions that have samples: a fingerprint for reports, and a listing for --asm.
// A version whose bytes cannot be had or decoded has neither.
#pragma once

#include "profile/analysis.h"
#include "profile/code_listing.h"
#include "symbolize/symbolize.h"

enum {
	FINGERPRINTED_BYTES = 128 * 1024, // of a process, the hottest versions first
	// Of a trace: the primary process first, and then the heaviest.
	FINGERPRINTED_TRACE_BYTES = 4 * 1024 * 1024,
};

struct sampled_code {
	struct code_fingerprint fingerprint;
	struct code_listing listing; // its `items` are NULL unless listings were asked for
};

enum code_detail {
	CODE_FINGERPRINTS,
	CODE_LISTINGS,	    // for every sampled version of the primary process, whatever their size
	CODE_PAGE_LISTINGS, // the same, after callees_spare_large_trace()
};

// Fills `analysis->code`. Jitted code needs a trace that was read with `facts_options.code`.
MUST_USE struct clrtrace_error *analysis_read_code(struct analysis *analysis,
						   const struct symbolize_options *options,
						   enum code_detail detail);

// NULL if there is none.
static inline const struct sampled_code *sampled_code_of(const struct analysis *analysis,
							 const struct version *version)
{
	return analysis->code ? analysis->code[version->location] : NULL;
}
