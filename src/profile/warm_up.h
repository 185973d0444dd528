// When a process's warm-up ended. It has two parts, early code and the JIT, and ends with the
// later. Each ends where its weight so far most exceeds WARM_PERCENT of the whole. So from there
// on, however far one looks, it has no more than that share.
//
// Early code is measured against the managed samples, and the JIT against all that ran. Where no
// sample shows the JIT, as with EventPipe's, the time of its compilations is held against the
// clock.
#pragma once

#include "profile/profile.h"

enum {
	WARM_PERCENT = 10
};

enum warm_up_state {
	WARM_UP_UNKNOWN, // no sample has a tier that would tell
	WARM_UP_NONE,	 // warm from the first sample on
	WARM_UP_OVER,
	WARM_UP_NOT_OVER, // a few samples at the very end do not show a steady state
};

const char *warm_up_state_name(enum warm_up_state state);

// Of the samples that were not waiting. `early` is a part of `managed`; see version_is_early().
struct warm_up_samples {
	struct sample_tally running, managed, early, jit;
};

struct warm_up {
	enum warm_up_state state;
	int64_t end_ns; // TIME_UNKNOWN unless it is over
	// The ends of the parts; TIME_UNKNOWN for one that never had more than its share.
	int64_t early_until_ns, jit_until_ns;
	struct warm_up_samples all, during; // the latter is `all` if it is not over
};

// Gives one for each process of the trace, by index, in `arena`. `profile` is the selection's, and
// has the recorder's own work apart. Samples are read again only as far as a warm-up can reach.
MUST_USE struct clrtrace_error *warm_ups_find(const struct selection *selection,
					      const struct profile *profile, struct arena *arena,
					      const struct warm_up **by_process);
