// A method's IL (ECMA-335 II.25.4 and III): its header, and one instruction after another.
#pragma once

#include "base/cursor.h"

enum {
	IL_HEADER_BYTES_MAX = 12
};

struct il_header {
	uint32_t size; // of the header; the code follows
	uint32_t code_size;
	uint32_t locals; // a StandAloneSig token, or 0
	bool has_clauses;
};

// `c` fails if there is no header.
struct il_header cursor_il_header(struct cursor *c);

// Those that are looked for. One of two bytes has 0xfe as its high byte.
enum il_opcode {
	OP_JMP = 0x27,
	OP_CALL = 0x28,
	OP_CALLI = 0x29,
	OP_SWITCH = 0x45,
	OP_CALLVIRT = 0x6f,
	OP_NEWOBJ = 0x73,
	OP_THROW = 0x7a,
	OP_REFANYVAL = 0xc2,
	OP_LDFTN = 0xfe06,
	OP_TAIL = 0xfe14,
	OP_CONSTRAINED = 0xfe16,
	OP_REFANYTYPE = 0xfe1d,
};

struct il_instruction {
	uint16_t opcode;
	uint32_t operand; // if it has four bytes, as a token does
	bool branches;
};

// False at the end of the code, and where that is cut short.
bool cursor_il_instruction(struct cursor *c, struct il_instruction *instruction);
