// Whether tiered compilation was on, and how that is known. A missing settings event proves
// nothing: .NET Core 3.1 and .NET 10 send none, and no runtime sends one to a late session.
#pragma once

#include "model/model.h"

enum tiering_basis {
	BASIS_NONE,
	BASIS_EVENT,
	BASIS_INFERRED
};

enum {
	TIERING_EVIDENCE_MAX = 6
};

struct tiering {
	enum maybe enabled;
	enum tiering_basis basis;
	enum maybe quick_jit, quick_jit_for_loops, tiered_pgo, ready_to_run;
	bool rejit_requested; // a profiler or hot reload made some method start over
	size_t evidence_count;
	const char *evidence[TIERING_EVIDENCE_MAX];
	struct arena *arena; // which holds those
};

MUST_USE struct clrtrace_error *tiering_judge(const struct trace *trace,
					      const struct process *process, struct arena *arena,
					      struct tiering *tiering);

const char *tiering_state_name(const struct tiering *tiering); // "enabled", "disabled", "unknown"
const char *tiering_basis_name(const struct tiering *tiering);

// Whether tiered compilation never compiles a method again after a body of this tier.
bool tier_is_final(enum tier tier, const struct tiering *tiering);
