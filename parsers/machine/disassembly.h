// Machine code as instructions: x64 and x86 through Zydis, arm64 and Thumb-2 through Capstone. Each
// library is loaded when it is first needed.
//
// Every byte of a body belongs to exactly one instruction, in order: what does not decode, or is
// read as a constant, is an instruction whose flow is FLOW_DATA. No bytes make decoding fail.
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "parsers/r2r/image.h"

enum {
	MACHINE_CODE_MAX_BYTES = 4 * 1024 * 1024 // in one body
};

// One body. Its addresses are those of a process, or RVAs.
struct machine_code {
	enum image_cpu cpu;
	const uint8_t *bytes; // the hot part and then the cold one
	uint64_t address, cold_address;
	uint32_t size, cold_size;
	// Constants from `start` up to `end` are addresses or handles, once `bias` is added.
	struct pointer_range {
		uint64_t start, end, bias;
	} pointers;
};

enum instruction_flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, // a conditional jump
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_TRAP,
	FLOW_PADDING,
	FLOW_DATA,
};

enum target_kind {
	TARGET_NONE,   // there is none, or it is computed
	TARGET_INSIDE, // `target` is the index of an instruction of this body
	TARGET_CODE,   // `target` is an address elsewhere
	TARGET_CELL,   // `target` is the address of a pointer to it
};

struct machine_instruction {
	uint32_t offset; // from the start of its part
	uint8_t size;
	bool cold;
	bool labelled; // an instruction of the body jumps here, calls here or takes its address
	enum instruction_flow flow;
	// Where a call or a jump goes. Any other has TARGET_INSIDE if it takes a label's address,
	// and TARGET_CELL if it reads from a fixed address.
	enum target_kind target_kind;
	uint64_t target;
	const char *text; // "jne L002a", "mov rdi, 0x7f3a1c0452e8"
	// The same without addresses, handles and branch distances: "jne label", "mov rdi,
	// address". NULL for padding. To tell where a branch goes, count the others up to its
	// `target`.
	const char *normalized;
};

// All zero is empty.
struct disassembly {
	VEC(struct machine_instruction) instructions; // the hot part, and then the cold one
	struct arena texts;
};

void disassembly_deinit(struct disassembly *disassembly);

// Replaces what `disassembly` held. A library that cannot be loaded is CLRTRACE_ERROR_UNSUPPORTED.
MUST_USE struct clrtrace_error *disassemble(const struct machine_code *code,
					    struct disassembly *disassembly);

// The index of the instruction that holds that byte, or ID_NONE.
uint32_t disassembly_find(const struct disassembly *disassembly, bool cold, uint64_t offset);

// What the texts call that place: "L002a", or "C002a" in the cold part.
struct label_name {
	char text[12];
} label_name(bool cold, uint32_t offset);

static inline bool flow_goes_on(enum instruction_flow flow)
{
	return flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_TRAP && flow != FLOW_DATA;
}

// The pointers that code jitted at `address` holds. A system puts its heaps and mappings in the
// upper half of the same range of addresses, where few other constants fall.
struct pointer_range jitted_pointers(uint64_t address);

// The processor of an ELF file or a jitdump, by its e_machine.
enum image_cpu cpu_of_elf_machine(unsigned machine);
