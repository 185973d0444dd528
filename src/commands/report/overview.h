// All that the HTML page of one trace shows, within bounds that keep the page small.
#pragma once

#include "commands/report/slices.h"
#include "profile/analysis.h"
#include "profile/rejit_summary.h"
#include "profile/stack_tree.h"
#include "profile/timeline.h"

enum {
	OVERVIEW_PROCESSES = 24,
	OVERVIEW_LINKS = 10 // of one method, each way
};

// The direct callers or callees of a method. A sample counts once in each.
struct call_links {
	size_t count; // the heaviest OVERVIEW_LINKS of them are kept, in order
	struct call_link {
		frame_id subject;
		uint64_t weight; // a shown_weight()
	} kept[OVERVIEW_LINKS];
};

struct listed_method {
	const struct method_row *row;
	frame_id subject; // FRAME_ALL for a method without a name, which no frame stands for
	struct call_links callers, callees;
};

struct process_overview {
	const struct process_profile *profile;
	const struct timeline *timeline;
	struct rejit_summary rejit;
	// Waits can be most of the samples, and would crowd the rest out of a single tree.
	struct pruned_tree flame, flame_with_waits; // the latter is empty without any
	VEC(struct listed_method) methods;	    // in the profile's order
	struct slices slices;
};

struct overview {
	const struct analysis *analysis; // borrowed
	struct frame_traits *traits;
	struct timelines timelines;
	VEC(struct process_overview) processes; // the primary one first
	size_t processes_left_out;		// of those with samples or methods
	bool *mentioned;			// by frame: whether anything above refers to it
};

// `top` bounds each list of methods further.
MUST_USE struct clrtrace_error *overview_init(struct overview *overview,
					      const struct analysis *analysis, size_t top);
void overview_deinit(struct overview *overview);
