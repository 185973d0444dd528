// Fix-ups: what the runtime must look up or check before it may run a precompiled body. If a check
// fails, it refuses the body. Eager ones are made as the image loads, and go for all its code.
#pragma once

#include "base/text.h"
#include "parsers/r2r/image.h"

enum {
	INSTRUCTION_SETS_MAX = 128,
	FIXUP_SIGNATURE_BYTES_MAX = 512,
};

// The signature of one cell.
struct fixup {
	unsigned kind; // 0 if there is no such fix-up
	bool has_module;
	uint32_t module; // an index that says whose tokens follow
	struct cursor data;
	uint8_t buffer[FIXUP_SIGNATURE_BYTES_MAX];
};

MUST_USE struct clrtrace_error *image_read_cell(const struct image *image, uint64_t rva,
						struct fixup *fixup);

// By ReadyToRun's numbers.
struct instruction_sets {
	bool has[INSTRUCTION_SETS_MAX];
};

struct fixup_checks {
	struct instruction_sets present, absent; // what the code takes for granted of the CPU
	bool type_layout, field_offset, virtual_override, inlined_il;
};

// `list` is the `fixups` of a struct image_entry.
MUST_USE struct clrtrace_error *image_read_checks(const struct image *image, uint32_t list,
						  struct fixup_checks *checks);
MUST_USE struct clrtrace_error *image_read_eager_checks(const struct image *image,
							struct fixup_checks *checks);

// The RVA of the resumption stub that the list refers to, or 0. Each fix-up takes one of `*budget`.
MUST_USE struct clrtrace_error *image_find_resumption_stub(const struct image *image,
							   struct cursor list, uint64_t *budget,
							   uint32_t *rva);

// As its maker spells it, or NULL for a number that is not known.
const char *instruction_set_name(unsigned set);

// Leaves out each set that only a CPU with another of them can have.
void instruction_sets_keep_bases(struct instruction_sets *sets);

// Whether every CPU of the last fifteen years has it.
bool instruction_set_is_universal(unsigned set);

// For the sets that stand for a width of Vector<T>: that width. Else 0.
unsigned instruction_set_vector_bits(unsigned set);
