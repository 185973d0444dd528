// The distinct stacks of a trace. A stack is a run of address ids, leaf first, kept in a spill;
// only its depth and its leaf stay in memory. Stack STACK_NONE is the empty one.
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "model/facts.h"
#include "os/spill.h"

// A sampled address and a return address are different ids, even at the same number.
struct address {
	uint64_t lookup; // a return address is stepped back into its call
	bool is_return;
};

// Twelve bytes, without bit fields: building those in memory stalls the processor.
struct stack {
	uint32_t offset_low; // of its ids in `frames`
	uint8_t offset_high;
	bool narrow; // its ids take 16 bits each, and not 32
	uint16_t depth;
	uint32_t leaf;
};

struct stacks {
	VEC(struct stack) all;
	VEC(struct address) addresses;
	struct spill frames;
	struct span *seen; // by address id: all times at which a stack had it. From the survey.

	// Only while stacks are added. A stack is known by 96 bits of the hash of its bytes, since
	// its frames may already be on disk.
	struct stack_slot *slots;
	size_t slot_mask;
	struct idmap sampled_ids, return_ids;
	uint32_t *recent_returns; // a cache of `return_ids`, by recent_index()
	VEC(uint64_t) numbers;	  // by address id, as in the frames: denser than `addresses`
	VEC(uint32_t) scratch;
};

MUST_USE struct clrtrace_error *stacks_create(struct stacks **stacks);
void stacks_destroy(struct stacks *stacks);

// As facts_stacks().
MUST_USE struct clrtrace_error *stacks_intern(struct stacks *stacks, const struct raw_stack *raw,
					      size_t count, unsigned pointer_size, stack_id *ids);

// Frees what only interning needs.
void stacks_close(struct stacks *stacks);

struct stack_reader {
	struct spill_reader frames;
	VEC(uint32_t) widened;
};

struct stack_reader stack_reader_of(const struct stacks *stacks);
void stack_reader_deinit(struct stack_reader *reader);

// Lends a stack's address ids until the reader is next used.
MUST_USE struct clrtrace_error *stack_read(struct stack_reader *reader, const struct stack *stack,
					   const uint32_t **ids);
