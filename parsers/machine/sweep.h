// What the decoders of the processors share: one pass over a body, front to back.
#pragma once

#include "base/text.h"
#include "parsers/machine/disassembly.h"

enum {
	TRACKED_REGISTERS = 32,
	INSTRUCTION_TEXT_BYTES = 256,
};

// What a register is known to hold, within one run of instructions without a label.
struct register_value {
	enum target_kind kind; // TARGET_CODE for `value` itself, TARGET_CELL for what is there
	uint64_t value;
	uint32_t origin; // the first of the instructions that made it
	uint32_t last;	 // the last of them
	bool page;	 // only the upper bits of an address, as adrp gives them
};

// One instruction, as a decoder fills it in.
struct decoding {
	const uint8_t *bytes;
	size_t left;
	uint64_t address;
	uint32_t index;

	uint8_t size; // 0 if the bytes do not decode
	enum instruction_flow flow;
	enum target_kind target_kind; // never TARGET_INSIDE: the sweep finds that out
	uint64_t target;
	uint32_t origin;    // of the register that gave `target`; else `index`
	uint32_t read_size; // of a constant at `target`
	char text[INSTRUCTION_TEXT_BYTES];
	// The part of `text` that is an address, a handle or a piece of one.
	size_t address_at, address_size;
};

struct sweep {
	const struct machine_code *code;
	struct disassembly *disassembly;
	struct register_value registers[TRACKED_REGISTERS];
	uint8_t *marks;	       // by byte
	VEC(uint32_t) origins; // by instruction
	struct clrtrace_error *error;
};

typedef void instruction_decoder(void *decoder, struct sweep *sweep, struct decoding *decoding);

// `unit` is the size that every instruction is a multiple of.
MUST_USE struct clrtrace_error *sweep_body(struct sweep *sweep, unsigned unit,
					   instruction_decoder *decode, void *decoder);

// Whether the constant is an address. If so, it becomes the one that it stands for.
bool sweep_resolve_pointer(const struct sweep *sweep, uint64_t *constant);

// An earlier instruction has proved to load a piece of an address: its first constant.
void sweep_hide_constant(struct sweep *sweep, uint32_t index);

// Makes a call or a jump go where the register points, or with `indirect` through it.
void decoding_follow(struct decoding *decoding, const struct register_value *value, bool indirect,
		     int64_t displacement);

MUST_USE struct clrtrace_error *sweep_x86(struct sweep *sweep);
MUST_USE struct clrtrace_error *sweep_arm(struct sweep *sweep);

// False if `word` is no such instruction.
bool spell_arm64_atomic(uint32_t word, char text[INSTRUCTION_TEXT_BYTES]);
