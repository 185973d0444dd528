// The questions that users bring, and how far a trace can answer each for one process.
#pragma once

#include "profile/analysis.h"

struct doctor_answer {
	const char *word; // "yes", "partly" or "no"
	const char *reason;
};

struct ability {
	const char *key, *question;
	struct doctor_answer answer;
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
