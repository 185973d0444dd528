// What a user expects of a trace. commands/verify/verify.h judges it; commands/verify/expect_file.h
// reads it.
#pragma once

#include "base/pattern.h"
#include "base/vec.h"
#include "commands/verify/tier_pattern.h"

enum check_kind {
	CHECK_SEQUENCE,	  // each method's versions match `sequence`
	CHECK_TIER_SHARE, // `min_share` of each method's samples fell in `tier`
	CHECK_FINAL_TIER, // `min_share` of the samples fell in code that was at its final tier
	CHECK_TIERING,	  // tiered compilation was as `tiering` says
	CHECK_NAMED,	  // `min_share` of the samples have a method name
};

// A few samples always fall in the harness, which runs too seldom to be promoted.
#define FINAL_TIER_DEFAULT_SHARE 0.99

struct check {
	enum check_kind kind;
	struct pattern *method; // NULL for a check of whole processes
	struct tier_pattern *sequence;
	enum tier tier;
	enum maybe tiering;
	double min_share;
	size_t line; // in its file, or 0
};

// Owns the patterns of its checks. All zero is empty.
typedef VEC(struct check) check_list;

void check_list_deinit(check_list *checks);
