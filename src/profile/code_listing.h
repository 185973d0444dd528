// A body's instructions as they are compared: without padding, and each with a key in which
// addresses, handles and branch distances have no part. docs/reference/code-diff.md has the rules.
#pragma once

#include "profile/callees.h"

struct listed_instruction {
	const char *text;
	struct callee callee;
	uint64_t key;
	uint64_t shape;	 // the key, without constants that may be one process's own
	uint32_t offset; // from the start of its part
	uint32_t target; // the index of the instruction that its label is at, or ID_NONE
	uint8_t size;
	bool cold;
	enum instruction_flow flow;
	double self; // with those of the padding before it
};

struct code_listing {
	struct listed_instruction *items; // the hot part, and then the cold one
	uint32_t count;
	enum image_cpu cpu;
	enum code_source source;
	uint64_t address, cold_address;
};

// All of the listing lives in `arena`. `callees` is by instruction, or NULL.
MUST_USE struct clrtrace_error *code_listing_init(struct code_listing *listing,
						  const struct machine_code *code,
						  const struct disassembly *disassembly,
						  const struct callee *callees,
						  enum code_source source, struct arena *arena);
MUST_USE struct clrtrace_error *code_listing_copy(struct code_listing *copy,
						  const struct code_listing *listing,
						  struct arena *arena);

// Counts samples at an offset of a part.
void code_listing_add_samples(struct code_listing *listing, bool cold, uint64_t offset,
			      double samples);

// Whether some jump leads backwards.
bool code_listing_may_loop(const struct code_listing *listing);

// The smallest loop that has half of a body's samples.
struct hot_loop {
	uint32_t first, instructions; // by index in the listing; 0 instructions if there is none
	uint32_t offset, size;	      // in its part, in bytes
	uint64_t address;
};

// How many multiples of `boundary` lie inside the loop.
static inline uint64_t loop_crossings(const struct hot_loop *loop, uint64_t boundary)
{
	return (loop->address % boundary + loop->size - 1) / boundary;
}

// What a report keeps of a body's code. Fingerprints can be compared only if their schemes are
// equal.
struct code_fingerprint {
	uint64_t scheme; // stands for these rules, the processor and its decoder; never 0
	uint64_t code;	 // a hash of the keys, and of where each branch goes
	uint64_t shape;	 // the same, of the shapes
	uint64_t layout; // of where each instruction lies in its 64 bytes
	struct hot_loop loop;
};

MUST_USE struct clrtrace_error *code_listing_fingerprint(const struct code_listing *listing,
							 struct code_fingerprint *fingerprint);

enum code_change {
	CODE_UNKNOWN,
	CODE_SAME,
	CODE_RELOCATED, // the same instructions, aligned otherwise
	CODE_CHANGED,
};

// NULL for CODE_UNKNOWN.
const char *code_change_name(enum code_change change);

// Two listings, aligned. A row lacks the side that does not have its instruction.
struct listing_row {
	const struct listed_instruction *base, *compare;
};

struct listing_diff {
	struct listing_row *items; // NULL if there is no diff
	size_t count;
};

// The rows live in `arena`, and borrow from the listings. Two calls also differ if their images
// name different callees.
MUST_USE struct clrtrace_error *listing_diff_init(struct listing_diff *diff,
						  const struct code_listing *base,
						  const struct code_listing *compare,
						  struct arena *arena);
