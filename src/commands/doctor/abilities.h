// The questions that users bring, and how far a trace can answer each for one process.
#pragma once

#include "profile/analysis.h"

enum answer {
	ANSWER_NO,
	ANSWER_PARTLY,
	ANSWER_YES
};

struct ability {
	const char *key, *question;
	enum answer answer;
	const char *reason;
};

enum {
	ABILITY_COUNT = 9
};

struct abilities {
	struct ability all[ABILITY_COUNT];
};

// All the strings are static.
struct abilities abilities_of(const struct analysis *analysis,
			      const struct process_profile *profile);

const char *answer_name(enum answer answer);
