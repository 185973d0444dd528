#include "parsers/machine/sweep.h"

#include <stdio.h>

enum {
	MARK_CODE = 1, // an earlier instruction jumps here
	MARK_DATA = 2, // an earlier instruction reads this byte
	DATA_ROW_BYTES = 8,

	MACHINE_386 = 3,
	MACHINE_ARM = 40,
	MACHINE_X86_64 = 62,
	MACHINE_AARCH64 = 183,
};

enum image_cpu cpu_of_elf_machine(unsigned machine)
{
	return machine == MACHINE_X86_64    ? CPU_X64
	       : machine == MACHINE_AARCH64 ? CPU_ARM64
	       : machine == MACHINE_386	    ? CPU_X86
	       : machine == MACHINE_ARM	    ? CPU_ARM
					    : CPU_UNKNOWN;
}

struct pointer_range jitted_pointers(uint64_t address)
{
	uint64_t end = UINT64_C(1) << 32;
	while (end <= address && end < UINT64_C(1) << 63)
		end *= 2;
	// Masks and limits lie at the very ends.
	uint64_t start = MAX(address / 2, address >> 32 ? UINT64_C(1) << 32 : 0);
	return (struct pointer_range){start + 1, end - 4096, 0};
}

struct label_name label_name(bool cold, uint32_t offset)
{
	struct label_name name;
	snprintf(name.text, sizeof(name.text), "%c%04" PRIx32, cold ? 'C' : 'L', offset);
	return name;
}

void disassembly_deinit(struct disassembly *disassembly)
{
	vec_free(&disassembly->instructions);
	arena_deinit(&disassembly->texts);
	*disassembly = (struct disassembly){0};
}

uint32_t disassembly_find(const struct disassembly *disassembly, bool cold, uint64_t offset)
{
	size_t begun = vec_partition(&disassembly->instructions, item,
				     item->cold == cold ? item->offset <= offset : cold);
	const struct machine_instruction *last =
		begun ? &disassembly->instructions.items[begun - 1] : NULL;
	return last && last->cold == cold && offset - last->offset < last->size
		       ? (uint32_t)begun - 1
		       : ID_NONE;
}

bool sweep_resolve_pointer(const struct sweep *sweep, uint64_t *constant)
{
	const struct pointer_range *pointers = &sweep->code->pointers;
	if (*constant < pointers->start || *constant >= pointers->end)
		return false;
	*constant += pointers->bias;
	return true;
}

void decoding_follow(struct decoding *decoding, const struct register_value *value, bool indirect,
		     int64_t displacement)
{
	if (!value->kind || (indirect && value->kind == TARGET_CELL))
		return;
	decoding->target_kind = indirect ? TARGET_CELL : value->kind;
	decoding->target = value->value + (uint64_t)displacement;
	decoding->origin = value->origin;
}

// Keeps `text` with the `size` bytes at `at` replaced.
static const char *keep_text(struct sweep *sweep, const char *text, size_t at, size_t size,
			     const char *replacement)
{
	size_t replaced = strlen(replacement), rest = strlen(text + at + size);
	char *kept = arena_array(&sweep->disassembly->texts, at + replaced + rest + 1, 1);
	if (!kept) {
		error_keep(&sweep->error, error_no_memory());
		return "";
	}
	memcpy(mempcpy(mempcpy(kept, text, at), replacement, replaced), text + at + size, rest + 1);
	return kept;
}

void sweep_hide_constant(struct sweep *sweep, uint32_t index)
{
	struct machine_instruction *instruction = &sweep->disassembly->instructions.items[index];
	const char *text = instruction->normalized, *number = text ? strchr(text, '#') : NULL;
	if (number)
		instruction->normalized = keep_text(sweep, text, (size_t)(number - text),
						    strcspn(number, ",]"), "address");
}

// The position among the body's bytes, or ID_NONE.
static uint32_t position_of(const struct machine_code *code, uint64_t address)
{
	if (address - code->address < code->size)
		return (uint32_t)(address - code->address);
	return address - code->cold_address < code->cold_size
		       ? code->size + (uint32_t)(address - code->cold_address)
		       : ID_NONE;
}

static void decode_as_data(struct decoding *decoding, size_t size)
{
	decoding->size = (uint8_t)size;
	decoding->flow = FLOW_DATA;
	decoding->target_kind = TARGET_NONE;
	decoding->address_size = 0;
	char *end = decoding->text;
	for (size_t i = 0; i < size; i++)
		end += sprintf(end, i ? ", 0x%02x" : "db 0x%02x", decoding->bytes[i]);
}

// A jump's target starts an instruction, which brings the sweep back in step after bad bytes.
static void decode_next(struct sweep *sweep, struct decoding *decoding, const uint8_t *marks,
			unsigned unit, instruction_decoder *decode, void *decoder)
{
	size_t room = 1;
	while (room < MIN(decoding->left, 16) && !(marks[room] & MARK_CODE) &&
	       (marks[room] & MARK_DATA) == (marks[0] & MARK_DATA))
		room++;
	if (marks[0] == MARK_DATA) {
		decode_as_data(decoding, MIN(room, DATA_ROW_BYTES));
		return;
	}
	decoding->left = room;
	decode(decoder, sweep, decoding);
	if (!decoding->size)
		decode_as_data(decoding, MIN(room, unit));
}

// Until link_targets(), a target inside the body is a position among its bytes.
static void add_instruction(struct sweep *sweep, const struct decoding *decoding, bool cold,
			    uint32_t offset)
{
	const struct machine_code *code = sweep->code;
	struct machine_instruction added = {.offset = offset,
					    .size = decoding->size,
					    .cold = cold,
					    .flow = decoding->flow,
					    .target_kind = decoding->target_kind,
					    .target = decoding->target};
	uint32_t inside = added.target_kind ? position_of(code, added.target) : ID_NONE;
	size_t at = decoding->address_at, size = decoding->address_size;
	bool recurses = added.flow == FLOW_CALL && inside == 0;
	if (added.target_kind == TARGET_CODE && inside != ID_NONE && !recurses && size) {
		bool to_cold = inside >= code->size;
		added.target_kind = TARGET_INSIDE;
		added.target = inside;
		if (added.flow != FLOW_NEXT)
			sweep->marks[inside] |= MARK_CODE;
		added.text =
			keep_text(sweep, decoding->text, at, size,
				  label_name(to_cold, inside - (to_cold ? code->size : 0)).text);
		added.normalized = keep_text(sweep, decoding->text, at, size, "label");
	} else {
		added.text = keep_text(sweep, decoding->text, 0, 0, "");
		added.normalized =
			size ? keep_text(sweep, decoding->text, at, size, "address") : added.text;
	}
	for (uint32_t i = 0; added.target_kind == TARGET_CELL && inside != ID_NONE &&
			     i < MIN(decoding->read_size, code->size + code->cold_size - inside);
	     i++)
		sweep->marks[inside + i] |= MARK_DATA;
	if (added.target_kind == TARGET_CODE && added.flow == FLOW_NEXT)
		added.target_kind = TARGET_NONE;
	if (added.flow == FLOW_PADDING)
		added.normalized = NULL;
	error_keep(&sweep->error, vec_push(&sweep->disassembly->instructions, added));
	error_keep(&sweep->error, vec_push(&sweep->origins, decoding->origin));
}

// On arm64 an address often waits in a register that calls preserve.
static void forget_registers(struct sweep *sweep, enum instruction_flow flow)
{
	for (size_t i = 0; i < TRACKED_REGISTERS && (flow == FLOW_CALL || !flow_goes_on(flow));
	     i++) {
		bool preserved = sweep->code->cpu == CPU_ARM64 && i >= 19 && i <= 28;
		if (flow != FLOW_CALL || !preserved)
			sweep->registers[i] = (struct register_value){0};
	}
}

struct clrtrace_error *sweep_body(struct sweep *sweep, unsigned unit, instruction_decoder *decode,
				  void *decoder)
{
	const struct machine_code *code = sweep->code;
	uint32_t total = code->size + code->cold_size;
	for (uint32_t at = 0; at < total && !sweep->error;) {
		bool cold = at >= code->size;
		uint32_t offset = at - (cold ? code->size : 0);
		uint32_t index = (uint32_t)sweep->disassembly->instructions.count;
		struct decoding decoding = {
			.bytes = code->bytes + at,
			.left = (cold ? total : code->size) - at,
			.address = (cold ? code->cold_address : code->address) + offset,
			.index = index,
			.origin = index,
		};
		decode_next(sweep, &decoding, sweep->marks + at, unit, decode, decoder);
		add_instruction(sweep, &decoding, cold, offset);
		forget_registers(sweep, decoding.flow);
		at += decoding.size;
	}
	return TAKE(sweep->error);
}

static void link_targets(const struct machine_code *code, struct disassembly *disassembly)
{
	vec_each(instruction, &disassembly->instructions) {
		if (instruction->target_kind != TARGET_INSIDE)
			continue;
		bool cold = instruction->target >= code->size;
		uint64_t offset = instruction->target - (cold ? code->size : 0);
		instruction->target = disassembly_find(disassembly, cold, offset);
		struct machine_instruction *target =
			&disassembly->instructions.items[instruction->target];
		if (target->offset == offset)
			target->labelled = true;
		else
			instruction->target_kind = TARGET_NONE;
	}
}

// A register may hold something else where another path joins.
static void forget_across_labels(struct sweep *sweep)
{
	uint32_t last_label = 0;
	for (uint32_t i = 0; i < sweep->origins.count; i++) {
		struct machine_instruction *instruction =
			&sweep->disassembly->instructions.items[i];
		last_label = instruction->labelled ? i : last_label;
		if (last_label > sweep->origins.items[i] &&
		    instruction->target_kind != TARGET_INSIDE)
			instruction->target_kind = TARGET_NONE;
	}
}

static void sweep_deinit(struct sweep *sweep)
{
	free(sweep->marks);
	vec_free(&sweep->origins);
}

struct clrtrace_error *disassemble(const struct machine_code *code, struct disassembly *disassembly)
{
	disassembly_deinit(disassembly);
	if (code->cpu == CPU_UNKNOWN)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "its processor is not known");
	if ((uint64_t)code->size + code->cold_size > MACHINE_CODE_MAX_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT, "it is past the limit of %d bytes of code",
				 MACHINE_CODE_MAX_BYTES);
	SCOPED(sweep_deinit) struct sweep sweep = {.code = code, .disassembly = disassembly};
	TRY_ALLOC(sweep.marks = new_array((size_t)code->size + code->cold_size, 1));
	TRY(code->cpu == CPU_X64 || code->cpu == CPU_X86 ? sweep_x86(&sweep) : sweep_arm(&sweep));
	link_targets(code, disassembly);
	forget_across_labels(&sweep);
	return interrupt_check();
}
