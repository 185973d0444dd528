// The test of one method. Three replicates estimate a variance badly, so Welch's test gets a floor
// under it: counting noise, plus the scatter that is usual for the hottest methods of these runs.
// The floor is known better than a method's own scatter, and adds degrees of freedom.
#pragma once

#include "commands/diff/table.h"

enum {
	SAMPLES_TO_TEST = 10
};

struct noise_model {
	const struct diff_table *table;
	bool counting_only;
	double usual_scatter; // beyond counting: a replicate's variance over its squared mean
	double usual_freedom;
	double overdispersed_share; // of the hot methods, those that scatter far more than is usual
};

MUST_USE struct clrtrace_error *noise_init(struct noise_model *noise,
					   const struct diff_table *table, const struct diff *diff);

enum reference {
	AGAINST_NOTHING,
	AGAINST_STEADY,
	AGAINST_OTHER_STEADY
};

// Gives all of `change` but its verdict, with a p-value that is not yet corrected. False if the
// reference has no samples.
bool test_change(const struct noise_model *noise, const struct diff_row *row,
		 enum reference reference, struct change *change);
