// What a trace cannot show, why, and how to mend it. docs/findings.md lists every code.
#pragma once

#include "profile/analysis.h"

// Fills `report->findings`: those of readers and resolvers, and those that the profile shows.
MUST_USE struct clrtrace_error *diagnose(struct analysis *analysis);
