// The hot methods that tiered compilation never compiled again, and why.
#pragma once

#include "profile/timeline.h"

enum first_tier_reason {
	STAYED_UNKNOWN,
	STAYED_TIERING_OFF,
	STAYED_DYNAMIC,
	STAYED_COLLECTIBLE,
	STAYED_MIN_OPTS,
	STAYED_AGGRESSIVE_OPTIMIZATION,
	STAYED_QUICK_JIT_OFF,
	STAYED_OPTIMIZED_AT_ONCE, // by one of the last two, or as its loops cannot be replaced
	STAYED_RUN_ENDED,
	STAYED_COUNTING_PAUSED,
	STAYED_FEW_CALLS,
	STAYED_FEW_CALLS_OR_RUN_ENDED,
	STAYED_MAY_BE_PINVOKE,
	STAYED_REASONS
};

const char *first_tier_reason_text(enum first_tier_reason reason);

struct first_tier_method {
	const struct method_row *row;
	enum first_tier_reason reason;
};

typedef VEC(struct first_tier_method) first_tier_list;

// Adds the selected methods with at least FIRST_TIER_PERCENT of the running weight, the hottest
// first. One that may have a later body which the trace lacks is left out.
enum {
	FIRST_TIER_PERCENT = 1
};

MUST_USE struct clrtrace_error *first_tier_methods_find(const struct selection *selection,
							const struct process_profile *profile,
							const struct timelines *timelines,
							first_tier_list *methods);
