// The frames of stack parts, kept in a spill until the samples that they belong to are known.
// All zero is an empty store.
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "os/spill.h"

// A handle on a kernel part or a user part of a stack. Equal frames mostly get equal handles.
union part {
	struct {
		uint64_t offset : 48;
		uint64_t depth : 14; // a record holds no more
		uint64_t user : 1;   // its root is in user space
		uint64_t by_key : 1;
	};
	uint64_t bits; // 0 for no part at all
};

// A part that exists, but whose frames are not to be had.
static inline union part part_unknown(bool user)
{
	return (union part){.user = user, .by_key = true};
}

static inline bool part_is_unknown(union part part)
{
	return part.bits && part.depth == 0;
}

struct parts {
	struct spill frames;
	struct spill_reader reader;
	VEC(struct recent_part) recent;
	struct idmap by_hash;
};

void parts_deinit(struct parts *parts);

// Frees what serves to find equal frames. Handles stay good; later parts only take more room.
void parts_forget(struct parts *parts);

// `frames` is what is left of a record: addresses from leaf to root, at least one.
MUST_USE struct clrtrace_error *parts_add(struct parts *parts, struct cursor frames,
					  unsigned pointer_size, union part *part);

// Copies the part's frames as little-endian 64-bit addresses. Nothing may be added afterwards.
MUST_USE struct clrtrace_error *parts_read(struct parts *parts, union part part, uint64_t *frames);

// `pointer_size` is the kernel's.
static inline bool in_kernel_space(uint64_t address, unsigned pointer_size)
{
	return address >> (8 * pointer_size - 1);
}
