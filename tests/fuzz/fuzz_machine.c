// The decoders of machine code. An input is a processor, the 16-bit size of the hot part, and code.
#include "parsers/machine/control_flow.h"
#include "tests/fuzz/fuzz.h"

static void check_instructions(const struct machine_code *code,
			       const struct disassembly *disassembly)
{
	uint32_t ends[2] = {0};
	for (uint32_t i = 0; i < disassembly->instructions.count; i++) {
		const struct machine_instruction *at = &disassembly->instructions.items[i];
		FUZZ_REQUIRE(at->size && at->offset == ends[at->cold] && *at->text);
		FUZZ_REQUIRE(!at->normalized == (at->flow == FLOW_PADDING));
		FUZZ_REQUIRE(disassembly_find(disassembly, at->cold, at->offset + at->size - 1U) ==
			     i);
		FUZZ_REQUIRE(at->target_kind != TARGET_INSIDE ||
			     (at->target < disassembly->instructions.count &&
			      disassembly->instructions.items[at->target].labelled));
		ends[at->cold] += at->size;
	}
	FUZZ_REQUIRE(ends[0] == code->size && ends[1] == code->cold_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor c = cursor_over(bytes, MIN(size, MACHINE_CODE_MAX_BYTES), 0);
	struct machine_code code = {.cpu = (enum image_cpu)((cursor_u8(&c) + 3) % 4 + CPU_X64),
				    .address = 0x70000000,
				    .cold_address = 0x70020000,
				    .pointers = jitted_pointers(0x70000000)};
	size_t hot = cursor_u16(&c);
	code.bytes = c.at;
	code.size = (uint32_t)MIN(hot, cursor_left(&c));
	code.cold_size = (uint32_t)cursor_left(&c) - code.size;
	SCOPED(disassembly_deinit) struct disassembly disassembly = {0};
	FUZZ_REQUIRE(!disassemble(&code, &disassembly));
	check_instructions(&code, &disassembly);
	size_t count = disassembly.instructions.count;
	AUTO(free) struct loop_place *loops = new_array(count, sizeof(*loops));
	AUTO(free) bool *framed = new_array(count, sizeof(*framed));
	FUZZ_REQUIRE(loops && framed && !find_loops(&disassembly, loops));
	find_frames(&disassembly, code.cpu, framed);
	for (size_t i = 0; i < count; i++)
		FUZZ_REQUIRE(!loops[i].head || loops[i].depth);
	return 0;
}
