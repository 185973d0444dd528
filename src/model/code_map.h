// The code map: which range covered an address at a time. Immutable once built.
//
// Ranges are half open in address and in time. Of two that cover the same point, the one that
// became live later wins; on a tie, the one that ends sooner; then the one given later.
//
// It is a segment tree in arrays. Each node holds the ranges that span it, flattened to a timeline
// of winners, so a look-up costs O(log^2 n) however often an address was reused.
#pragma once

#include "base/clock.h"
#include "base/idmap.h"

struct code_range {
	uint64_t start, end;
	struct span live;
	uint32_t value;
};

struct code_map {
	struct code_range *ranges;
	uint64_t *bounds; // sorted; leaf i is [bounds[i], bounds[i + 1])
	size_t leaf_count;
	uint32_t *first_interval; // by node, into `intervals`
	struct code_interval *intervals;
};

// Takes over `ranges`, which came from malloc. After a failure the map can only be freed. All zero
// is an empty map.
MUST_USE struct clrtrace_error *code_map_init(struct code_map *map, struct code_range *ranges,
					      size_t count);
void code_map_deinit(struct code_map *map);

// The winner's value, or ID_NONE. Narrows `*stable` to a span around `time_ns` in which the answer
// is the same.
uint32_t code_map_find(const struct code_map *map, uint64_t address, int64_t time_ns,
		       struct span *stable);
