// The checks that count samples. Each fills the verdict, samples and share of `match`, and says
// why.
#pragma once

#include "commands/verify/verify.h"

// CHECK_TIER_SHARE or CHECK_FINAL_TIER: of `match->method`, or else of all that the process ran.
void prove_tier_share(const struct analysis *analysis, const struct process_profile *profile,
		      const struct check *check, struct match *match, struct text *reason);

void prove_named_share(const struct process_profile *profile, const struct check *check,
		       struct match *match, struct text *reason);
