#include "parsers/metadata/il.h"

enum {
	HEADER_KIND = 0x3,
	HEADER_TINY = 0x2,
	HEADER_FAT = 0x3,
	HEADER_MORE_SECTIONS = 0x8,
	TWO_BYTE_OPCODE = 0xfe,
};

struct il_header cursor_il_header(struct cursor *c)
{
	uint8_t flags = cursor_u8(c);
	if ((flags & HEADER_KIND) == HEADER_TINY)
		return (struct il_header){.size = 1, .code_size = flags >> 2};
	struct il_header header = {.size = 4U * (cursor_u8(c) >> 4),
				   .has_clauses = flags & HEADER_MORE_SECTIONS};
	cursor_skip(c, 2); // the depth of the stack
	header.code_size = cursor_u32(c);
	header.locals = cursor_u32(c);
	if ((flags & HEADER_KIND) != HEADER_FAT || header.size < IL_HEADER_BYTES_MAX)
		cursor_fail(c);
	return header;
}

// Runs of opcodes that have an operand, in ascending order.
static const struct opcode_run {
	uint16_t first, last;
	uint8_t operand_size;
	bool branches;
} runs[] = {
	{0x0e, 0x13, 1, false},	    // ldarg.s to stloc.s
	{0x1f, 0x1f, 1, false},	    // ldc.i4.s
	{0x20, 0x20, 4, false},	    // ldc.i4
	{0x21, 0x21, 8, false},	    // ldc.i8
	{0x22, 0x22, 4, false},	    // ldc.r4
	{0x23, 0x23, 8, false},	    // ldc.r8
	{0x27, 0x29, 4, false},	    // jmp, call, calli
	{0x2b, 0x37, 1, true},	    // br.s to blt.un.s
	{0x38, 0x45, 4, true},	    // br to blt.un, and switch
	{0x6f, 0x75, 4, false},	    // callvirt to isinst
	{0x79, 0x79, 4, false},	    // unbox
	{0x7b, 0x81, 4, false},	    // ldfld to stobj
	{0x8c, 0x8d, 4, false},	    // box, newarr
	{0x8f, 0x8f, 4, false},	    // ldelema
	{0xa3, 0xa5, 4, false},	    // ldelem, stelem, unbox.any
	{0xc2, 0xc2, 4, false},	    // refanyval
	{0xc6, 0xc6, 4, false},	    // mkrefany
	{0xd0, 0xd0, 4, false},	    // ldtoken
	{0xdd, 0xdd, 4, true},	    // leave
	{0xde, 0xde, 1, true},	    // leave.s
	{0xfe06, 0xfe07, 4, false}, // ldftn, ldvirtftn
	{0xfe09, 0xfe0e, 2, false}, // ldarg to stloc
	{0xfe12, 0xfe12, 1, false}, // unaligned.
	{0xfe15, 0xfe16, 4, false}, // initobj, constrained.
	{0xfe19, 0xfe19, 1, false}, // no.
	{0xfe1c, 0xfe1c, 4, false}, // sizeof
};

bool cursor_il_instruction(struct cursor *c, struct il_instruction *instruction)
{
	uint16_t opcode = cursor_u8(c);
	if (opcode == TWO_BYTE_OPCODE)
		opcode = (uint16_t)(opcode << 8 | cursor_u8(c));
	*instruction = (struct il_instruction){.opcode = opcode};
	for (const struct opcode_run *run = runs;
	     run < runs + COUNT_OF(runs) && run->first <= opcode; run++) {
		if (opcode > run->last)
			continue;
		instruction->branches = run->branches;
		if (run->operand_size == 4)
			instruction->operand = cursor_u32(c);
		else
			cursor_skip(c, run->operand_size);
	}
	if (opcode == OP_SWITCH)
		cursor_skip(c, 4 * (uint64_t)instruction->operand);
	return !cursor_failed(c);
}
