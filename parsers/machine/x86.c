// x64 and x86, in Intel's syntax.
#include "os/system.h"
#include "parsers/machine/sweep.h"

#include <Zydis/Zydis.h>
#include <stdio.h>

#define ZYDIS_FUNCTIONS(X) \
	X(DecoderInit) \
	X(DecoderDecodeFull) \
	X(FormatterInit) \
	X(FormatterSetProperty) \
	X(FormatterFormatInstruction) \
	X(CalcAbsoluteAddress) \
	X(RegisterGetLargestEnclosing)

struct zydis {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a new name.
#define X(name) __typeof__(Zydis##name) *name;
	ZYDIS_FUNCTIONS(X)
#undef X
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static struct clrtrace_error *zydis_init(struct zydis *zydis, bool wide)
{
#define X(name) {"Zydis" #name, &zydis->name},
	const struct library_function functions[] = {ZYDIS_FUNCTIONS(X){0}};
#undef X
	// Its structures change with the minor version.
	struct path_buffer name =
		path_printf("libZydis.so.%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
			    ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	const char *failure = library_load(name.text, functions, NULL);
	if (failure)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "%s", failure);
	zydis->DecoderInit(&zydis->decoder,
			   wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			   wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	zydis->FormatterInit(&zydis->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
		{ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
		{ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
		{ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
	};
	for (size_t i = 0; i < COUNT_OF(style); i++)
		zydis->FormatterSetProperty(&zydis->formatter, style[i].property, style[i].value);
	return NULL;
}

static enum instruction_flow flow_of(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return FLOW_PADDING;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_TRAP;
	default:
		break;
	}
	ZydisInstructionCategory category = instruction->meta.category;
	return category == ZYDIS_CATEGORY_CALL	      ? FLOW_CALL
	       : category == ZYDIS_CATEGORY_COND_BR   ? FLOW_BRANCH
	       : category == ZYDIS_CATEGORY_UNCOND_BR ? FLOW_JUMP
	       : category == ZYDIS_CATEGORY_RET	      ? FLOW_RETURN
						      : FLOW_NEXT;
}

// NULL unless it is a part of a general register.
static struct register_value *value_of(const struct zydis *zydis, struct sweep *sweep,
				       ZydisRegister name)
{
	ZydisRegister whole = zydis->RegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? &sweep->registers[whole - ZYDIS_REGISTER_RAX]
		       : NULL;
}

// A 32-bit constant with its top bit set may be spelled as a negative one.
static void mark_address(struct decoding *decoding, uint64_t spelled)
{
	char number[24];
	size_t size = (size_t)snprintf(number, sizeof(number), "0x%" PRIx64, spelled);
	const char *found = strstr(decoding->text, number);
	if (!found && spelled <= UINT32_MAX) {
		size = (size_t)snprintf(number, sizeof(number), "-0x%" PRIx32, -(uint32_t)spelled);
		found = strstr(decoding->text, number);
	}
	if (found) {
		decoding->address_at = (size_t)(found - decoding->text);
		decoding->address_size = size;
	}
}

static void read_immediate(const struct zydis *zydis, struct sweep *sweep,
			   const ZydisDecodedOperand *operand, struct decoding *decoding)
{
	uint64_t spelled = operand->imm.value.u;
	if (operand->imm.is_relative)
		zydis->CalcAbsoluteAddress(&zydis->instruction, operand, decoding->address,
					   &spelled);
	else if (sweep->code->cpu == CPU_X86)
		spelled = (uint32_t)spelled;
	uint64_t address = spelled;
	if (!operand->imm.is_relative && !sweep_resolve_pointer(sweep, &address))
		return;
	mark_address(decoding, spelled);
	decoding->target_kind = TARGET_CODE;
	decoding->target = address;
}

static void read_memory(const struct zydis *zydis, struct sweep *sweep,
			const ZydisDecodedOperand *operand, struct decoding *decoding)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
		return;
	bool relative = memory->base == ZYDIS_REGISTER_RIP;
	uint64_t spelled = (uint64_t)memory->disp.value;
	if (relative)
		zydis->CalcAbsoluteAddress(&zydis->instruction, operand, decoding->address,
					   &spelled);
	else if (sweep->code->cpu == CPU_X86)
		spelled = (uint32_t)spelled;
	uint64_t address = spelled;
	const struct register_value *base = value_of(zydis, sweep, memory->base);
	if (relative || sweep_resolve_pointer(sweep, &address)) {
		mark_address(decoding, spelled);
		if (base || memory->index)
			return;
		decoding->target_kind =
			memory->type == ZYDIS_MEMOP_TYPE_AGEN ? TARGET_CODE : TARGET_CELL;
		decoding->target = address;
		decoding->read_size = operand->size / 8U;
	} else if (base && !memory->index && memory->type == ZYDIS_MEMOP_TYPE_MEM) {
		decoding_follow(decoding, base, true, memory->disp.value);
	}
}

static void track_registers(const struct zydis *zydis, struct sweep *sweep,
			    const struct decoding *decoding)
{
	const ZydisDecodedInstruction *instruction = &zydis->instruction;
	bool loads = instruction->mnemonic == ZYDIS_MNEMONIC_MOV ||
		     instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
	for (size_t i = 0; i < instruction->operand_count; i++) {
		const ZydisDecodedOperand *operand = &zydis->operands[i];
		struct register_value *value = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
						       ? value_of(zydis, sweep, operand->reg.value)
						       : NULL;
		if (!value || !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		bool whole = operand->size == instruction->stack_width;
		*value = (struct register_value){.kind = loads && whole ? decoding->target_kind
									: TARGET_NONE,
						 .value = decoding->target,
						 .origin = decoding->origin};
	}
}

// Conditions have two names each. These are the ones in the JIT's listings.
static void respell_condition(char *text)
{
	static const char *const stems[] = {"j", "set", "cmov"};
	static const char *const conditions[][2] = {{"z ", "e "},   {"nz ", "ne "}, {"nb ", "ae "},
						    {"nbe ", "a "}, {"nl ", "ge "}, {"nle ", "g "}};
	for (size_t i = 0; i < COUNT_OF(stems); i++) {
		for (size_t j = 0; j < COUNT_OF(conditions) && starts_with(text, stems[i]); j++) {
			char *at = text + strlen(stems[i]);
			size_t from = strlen(conditions[j][0]), to = strlen(conditions[j][1]);
			if (!starts_with(at, conditions[j][0]))
				continue;
			memmove(at + to, at + from, strlen(at + from) + 1);
			memcpy(at, conditions[j][1], to);
			return;
		}
	}
}

__attribute__((nonnull)) static void decode(void *context, struct sweep *sweep,
					    struct decoding *decoding)
{
	struct zydis *zydis = context;
	ZydisDecodedInstruction *instruction = &zydis->instruction;
	if (ZYAN_FAILED(zydis->DecoderDecodeFull(&zydis->decoder, decoding->bytes, decoding->left,
						 instruction, zydis->operands)) ||
	    ZYAN_FAILED(zydis->FormatterFormatInstruction(
		    &zydis->formatter, instruction, zydis->operands,
		    instruction->operand_count_visible, decoding->text, sizeof(decoding->text),
		    decoding->address, NULL)))
		return;
	decoding->size = instruction->length;
	decoding->flow = flow_of(instruction);
	if (decoding->flow == FLOW_PADDING) {
		strcpy(decoding->text, "nop"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
		return;
	}
	respell_condition(decoding->text);
	for (size_t i = 0; i < instruction->operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &zydis->operands[i];
		const struct register_value *value = NULL;
		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			read_immediate(zydis, sweep, operand, decoding);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			read_memory(zydis, sweep, operand, decoding);
		else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 decoding->flow != FLOW_NEXT)
			value = value_of(zydis, sweep, operand->reg.value);
		if (value)
			decoding_follow(decoding, value, false, 0);
	}
	track_registers(zydis, sweep, decoding);
}

struct clrtrace_error *sweep_x86(struct sweep *sweep)
{
	struct zydis zydis;
	TRY(zydis_init(&zydis, sweep->code->cpu == CPU_X64));
	return sweep_body(sweep, 1, decode, &zydis);
}
