// What follows from the order of a body's instructions: its loops, and where it has a frame.
#pragma once

#include "parsers/machine/disassembly.h"

struct loop_place {
	uint8_t depth; // of the loops that the instruction is in
	bool head;     // a loop starts over here
};

// Fills one for each instruction. A jump backwards that nothing leads back to, as from a rare path
// at the end of the body, is no loop.
MUST_USE struct clrtrace_error *find_loops(const struct disassembly *disassembly,
					   struct loop_place *places);

// Fills one for each instruction: whether, just before it runs, the frame pointer leads to the
// body's own return address. If not, a walk of frame pointers from there skips the caller.
void find_frames(const struct disassembly *disassembly, enum image_cpu cpu, bool *framed);

// Whether the instruction is a call, or a jump that leaves the body.
bool is_call_or_tail_call(const struct disassembly *disassembly, uint32_t index);
