// The method names that a pattern which matched nothing was probably meant for.
#pragma once

#include "profile/profile.h"

enum {
	NEAR_NAMES_MAX = 5
};

// Fills `names`, nearest first, with names that live as long as the trace. Returns how many.
size_t find_near_names(const struct profile *profile, const char *pattern,
		       const char *names[NEAR_NAMES_MAX]);
