// What no real recording exceeds. A time or a count past it is damage, and is ignored.
#pragma once

#include "base/common.h"

// How far a record's time may be from the rest of its file.
#define DAY_NS (INT64_C(86400) * 1000000000)

static inline bool lost_count_is_plausible(uint64_t count, int64_t elapsed_ns)
{
	// Nothing tries to write events faster than this, and small counts are always accepted.
	const uint64_t fastest_event_ns = 10, always = 1 << 20;
	return count <= always + (uint64_t)MAX(elapsed_ns, 0) / fastest_event_ns;
}
