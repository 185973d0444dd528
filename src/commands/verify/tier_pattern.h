// A pattern over tier names, such as "Tier0 (Tier1OSR | Tier0Instrumented)* Tier1", which must
// match a whole sequence. It runs as an automaton over sets of tiers, so it can also tell whether
// a sequence with unknown steps might have matched. Time is linear in the steps.
#pragma once

#include "base/error.h"
#include "model/terms.h"

struct tier_pattern;

// `what` names its place for the usage error, such as "--sequence".
MUST_USE struct clrtrace_error *tier_pattern_compile(const char *what, const char *source,
						     struct tier_pattern **pattern);
void tier_pattern_free(struct tier_pattern *pattern);
DEFINE_AUTO(tier_pattern_free, struct tier_pattern)

// Lives as long as the pattern.
const char *tier_pattern_source(const struct tier_pattern *pattern);

// Any one tier, in any letter case. The usage error lists the right names.
MUST_USE struct clrtrace_error *tier_parse(const char *what, const char *name, size_t size,
					   enum tier *tier);

typedef uint32_t tier_set;
#define TIER_BIT(tier) ((tier_set)1 << (tier))
#define TIERS_ALL (TIER_BIT(TIER_COUNT) - 1)

enum {
	TIER_PATTERN_NAMES_MAX = 63
};

// How far into the pattern the steps so far can have come: one bit for its start, and one for each
// name in it.
typedef uint64_t tier_progress;
#define TIER_PROGRESS_START ((tier_progress)1)

// After one more step, whose tier is any of `tiers`.
tier_progress tier_pattern_step(const struct tier_pattern *pattern, tier_progress progress,
				tier_set tiers);

// After any number of such steps, or none.
tier_progress tier_pattern_steps(const struct tier_pattern *pattern, tier_progress progress,
				 tier_set tiers);

bool tier_pattern_accepts(const struct tier_pattern *pattern, tier_progress progress);
