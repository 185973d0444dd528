// arm64, and the Thumb-2 that .NET uses on arm32.
//
// An address takes several instructions here: adrp and add, movz and movk, or movw and movt. They
// are followed by their encodings, as the Arm Architecture Reference Manual gives them.
#include "os/system.h"
#include "parsers/machine/sweep.h"

#include <capstone/capstone.h>
#include <stdio.h>

#define CAPSTONE_FUNCTIONS(X) X(open) X(close) X(option) X(malloc) X(free) X(disasm_iter)

enum {
	THUMB_PC = 15,
	THUMB_LR = 14,
	ARM64_ZERO_OR_SP = 31,
};

struct capstone {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a new name.
#define X(name) __typeof__(cs_##name) *cs_##name;
	CAPSTONE_FUNCTIONS(X)
#undef X
	csh handle;
	cs_insn *instruction;
};

static void capstone_deinit(struct capstone *capstone)
{
	if (capstone->instruction)
		capstone->cs_free(capstone->instruction, 1);
	if (capstone->handle)
		capstone->cs_close(&capstone->handle);
}

static struct clrtrace_error *capstone_init(struct capstone *capstone, bool wide)
{
#define X(name) {"cs_" #name, &capstone->cs_##name},
	const struct library_function functions[] = {CAPSTONE_FUNCTIONS(X){0}};
#undef X
	const char *failure =
		library_load(path_printf("libcapstone.so.%d", CS_API_MAJOR).text, functions, NULL);
	if (failure)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "%s", failure);
	if (capstone->cs_open(wide ? CS_ARCH_ARM64 : CS_ARCH_ARM,
			      wide ? CS_MODE_ARM : CS_MODE_THUMB, &capstone->handle))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "this Capstone was built without Arm");
	capstone->cs_option(capstone->handle, CS_OPT_DETAIL, wide ? CS_OPT_OFF : CS_OPT_ON);
	TRY_ALLOC(capstone->instruction = capstone->cs_malloc(capstone->handle));
	return NULL;
}

static bool spell(struct capstone *capstone, struct decoding *decoding)
{
	const uint8_t *bytes = decoding->bytes;
	size_t left = decoding->left;
	uint64_t address = decoding->address;
	cs_insn *instruction = capstone->instruction;
	if (!capstone->cs_disasm_iter(capstone->handle, &bytes, &left, &address, instruction))
		return false;
	decoding->size = (uint8_t)instruction->size;
	snprintf(decoding->text, sizeof(decoding->text), "%s%s%s", instruction->mnemonic,
		 *instruction->op_str ? " " : "", instruction->op_str);
	return true;
}

// The last constant of the text.
static void mark_address(struct decoding *decoding)
{
	const char *number = strrchr(decoding->text, '#');
	if (number) {
		decoding->address_at = (size_t)(number - decoding->text);
		decoding->address_size = strcspn(number, ",]");
	}
}

static void aim(struct decoding *decoding, enum instruction_flow flow, enum target_kind kind,
		uint64_t target)
{
	decoding->flow = flow;
	decoding->target_kind = kind;
	decoding->target = target;
	mark_address(decoding);
}

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
	return word >> low & ((1U << width) - 1);
}

static uint64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
	uint64_t sign = UINT64_C(1) << (width - 1);
	return (field(word, low, width) ^ sign) - sign;
}

// The instructions that built a constant, which has proved to be an address.
static void hide_constants(struct sweep *sweep, const struct register_value *value,
			   struct decoding *decoding)
{
	sweep_hide_constant(sweep, value->origin);
	if (value->last != value->origin)
		sweep_hide_constant(sweep, value->last);
	const char *number = strchr(decoding->text, '#');
	if (number) {
		decoding->address_at = (size_t)(number - decoding->text);
		decoding->address_size = strcspn(number, ",]");
	}
}

// ---- arm64 ----

static bool read_arm64_flow(struct sweep *sweep, uint32_t word, struct decoding *decoding)
{
	uint64_t here = decoding->address;
	if ((word & 0x7c000000) == 0x14000000) { // b, bl
		aim(decoding, word >> 31 ? FLOW_CALL : FLOW_JUMP, TARGET_CODE,
		    here + 4 * signed_field(word, 0, 26));
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		aim(decoding, FLOW_BRANCH, TARGET_CODE, here + 4 * signed_field(word, 5, 19));
	} else if ((word & 0x7e000000) == 0x36000000) { // tbz, tbnz
		aim(decoding, FLOW_BRANCH, TARGET_CODE, here + 4 * signed_field(word, 5, 14));
	} else if ((word & 0xfe9f0000) == 0xd61f0000) { // br, blr, ret
		unsigned kind = field(word, 21, 2);
		decoding->flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_RETURN;
		if (decoding->flow != FLOW_RETURN)
			decoding_follow(decoding, &sweep->registers[field(word, 5, 5)], false, 0);
	} else if ((word & 0xffe0001f) == 0xd4200000) { // brk
		decoding->flow = FLOW_TRAP;
	} else if (word == 0xd503201f) {
		decoding->flow = FLOW_PADDING;
	}
	return decoding->flow != FLOW_NEXT;
}

// What the instruction leaves in the register that its lowest five bits name.
static struct register_value read_arm64_value(struct sweep *sweep, uint32_t word,
					      struct decoding *decoding)
{
	const struct register_value own = sweep->registers[field(word, 0, 5)];
	const struct register_value source = sweep->registers[field(word, 5, 5)];
	struct register_value made = {.origin = decoding->index, .last = decoding->index};
	unsigned shift = 16 * field(word, 21, 2);
	if ((word & 0x1f000000) == 0x10000000) { // adr, adrp
		uint64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
		made.kind = TARGET_CODE;
		made.page = word >> 31;
		made.value = made.page ? (decoding->address & ~UINT64_C(0xfff)) + distance * 4096
				       : decoding->address + distance;
		aim(decoding, FLOW_NEXT, made.page ? TARGET_NONE : TARGET_CODE, made.value);
	} else if ((word & 0x3b000000) == 0x18000000) { // a load of a literal
		aim(decoding, FLOW_NEXT, TARGET_CELL,
		    decoding->address + 4 * signed_field(word, 5, 19));
		bool vector = field(word, 26, 1);
		decoding->read_size = 4U << (vector ? word >> 30 : word >> 30 == 1);
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov
		made = sweep->registers[field(word, 16, 5)];
	} else if ((word & 0xff800000) == 0xd2800000) { // movz
		made.kind = TARGET_CODE;
		made.value = (uint64_t)field(word, 5, 16) << shift;
	} else if ((word & 0xff800000) == 0xf2800000 && own.kind == TARGET_CODE) { // movk
		made.kind = TARGET_CODE;
		made.origin = own.origin;
		made.value = (own.value & ~(UINT64_C(0xffff) << shift)) |
			     (uint64_t)field(word, 5, 16) << shift;
		if (sweep_resolve_pointer(sweep, &made.value))
			hide_constants(sweep, &own, decoding);
	} else if ((word & 0xffc00000) == 0x91000000 && source.page) { // add
		made.kind = TARGET_CODE;
		made.origin = source.origin;
		made.value = source.value + field(word, 10, 12);
		mark_address(decoding);
	} else if ((word & 0x3b000000) == 0x39000000 && source.kind == TARGET_CODE) {
		// A load or store at an offset.
		if (source.page)
			mark_address(decoding);
		if ((word & 0xffc00000) == 0xf9400000) {
			decoding_follow(decoding, &source, true, 8 * (int64_t)field(word, 10, 12));
			made.kind = TARGET_CELL;
			made.origin = source.origin;
			made.value = decoding->target;
		}
	}
	return made;
}

static void decode_arm64(void *context, struct sweep *sweep, struct decoding *decoding)
{
	struct cursor c = cursor_over(decoding->bytes, decoding->left, 0);
	uint32_t word = cursor_u32(&c);
	if (cursor_failed(&c) ||
	    !(spell_arm64_atomic(word, decoding->text) || spell(context, decoding)))
		return;
	decoding->size = sizeof(word);
	if (read_arm64_flow(sweep, word, decoding))
		return;
	struct register_value made = read_arm64_value(sweep, word, decoding);
	// Any other load or store may write the registers of its other fields too.
	if ((word & 0x0a000000) == 0x08000000 && (word & 0x3b000000) != 0x39000000) {
		sweep->registers[field(word, 5, 5)] = sweep->registers[field(word, 10, 5)] =
			sweep->registers[field(word, 16, 5)] = (struct register_value){0};
	}
	if (field(word, 0, 5) != ARM64_ZERO_OR_SP)
		sweep->registers[field(word, 0, 5)] = made;
}

// ---- Thumb-2 ----

// From 0 to 15, or -1.
static int thumb_register(int name)
{
	if (name >= ARM_REG_R0 && name <= ARM_REG_R12)
		return name - ARM_REG_R0;
	return name == ARM_REG_LR ? THUMB_LR : name == ARM_REG_PC ? THUMB_PC : -1;
}

static int operand_register(const cs_arm *arm, size_t index)
{
	return index < arm->op_count && arm->operands[index].type == ARM_OP_REG
		       ? thumb_register(arm->operands[index].reg)
		       : -1;
}

static bool read_thumb_flow(struct sweep *sweep, const cs_insn *instruction,
			    struct decoding *decoding)
{
	const cs_arm *arm = &instruction->detail->arm;
	const cs_arm_op *last = &arm->operands[arm->op_count ? arm->op_count - 1 : 0];
	int first = operand_register(arm, 0);
	unsigned id = instruction->id;
	bool always = arm->cc == ARM_CC_AL || arm->cc == ARM_CC_INVALID;
	if (id == ARM_INS_BL || id == ARM_INS_BLX)
		decoding->flow = FLOW_CALL;
	else if ((id == ARM_INS_BX && first == THUMB_LR) ||
		 (id == ARM_INS_POP && operand_register(arm, arm->op_count - 1U) == THUMB_PC))
		decoding->flow = always ? FLOW_RETURN : FLOW_BRANCH;
	else if (id == ARM_INS_B || id == ARM_INS_BX || id == ARM_INS_TBB || id == ARM_INS_TBH ||
		 (first == THUMB_PC && (id == ARM_INS_LDR || id == ARM_INS_MOV)))
		decoding->flow = always ? FLOW_JUMP : FLOW_BRANCH;
	else if (id == ARM_INS_CBZ || id == ARM_INS_CBNZ)
		decoding->flow = FLOW_BRANCH;
	else if (id == ARM_INS_BKPT || id == ARM_INS_UDF || id == ARM_INS_TRAP)
		decoding->flow = FLOW_TRAP;
	else if (id == ARM_INS_NOP)
		decoding->flow = FLOW_PADDING;
	else
		return false;
	if (decoding->flow >= FLOW_RETURN || !arm->op_count)
		return true;
	if (last->type == ARM_OP_IMM)
		aim(decoding, decoding->flow, TARGET_CODE, (uint32_t)last->imm);
	else if ((id == ARM_INS_BX || id == ARM_INS_BLX) && first >= 0)
		decoding_follow(decoding, &sweep->registers[first], false, 0);
	if (decoding->target_kind == TARGET_CODE)
		decoding->target &= ~UINT64_C(1);
	return true;
}

// What the instruction leaves in the register of its first operand, which held `own`.
static struct register_value read_thumb_value(struct sweep *sweep, const cs_insn *instruction,
					      struct register_value own, struct decoding *decoding)
{
	const cs_arm *arm = &instruction->detail->arm;
	const cs_arm_op *source = &arm->operands[1];
	struct register_value made = {.origin = own.origin, .last = decoding->index};
	unsigned id = instruction->id;
	if (arm->op_count != 2)
		return made;
	int base = source->type == ARM_OP_MEM && !source->mem.index
			   ? thumb_register((int)source->mem.base)
			   : -1;
	if (id == ARM_INS_MOVW && source->type == ARM_OP_IMM) {
		made.kind = TARGET_CODE;
		made.origin = decoding->index;
		made.value = (uint16_t)source->imm;
	} else if (id == ARM_INS_MOVT && own.kind == TARGET_CODE) {
		made.kind = TARGET_CODE;
		made.value = (uint16_t)own.value | (uint32_t)source->imm << 16;
		if (sweep_resolve_pointer(sweep, &made.value))
			hide_constants(sweep, &own, decoding);
	} else if (id == ARM_INS_ADD && operand_register(arm, 1) == THUMB_PC &&
		   own.kind == TARGET_CODE) {
		made.kind = TARGET_CODE;
		made.value = (uint32_t)(own.value + decoding->address + 4);
		hide_constants(sweep, &own, decoding);
	} else if (base == THUMB_PC) {
		aim(decoding, FLOW_NEXT, TARGET_CELL,
		    ((decoding->address + 4) & ~UINT64_C(3)) + (uint64_t)(int64_t)source->mem.disp);
		decoding->read_size = id == ARM_INS_VLDR && *instruction->op_str == 'd' ? 8 : 4;
	} else if (id == ARM_INS_LDR && base >= 0 && !arm->writeback) {
		decoding_follow(decoding, &sweep->registers[base], true, source->mem.disp);
		made.kind = decoding->target_kind;
		made.origin = decoding->origin;
		made.value = decoding->target;
	}
	return made;
}

static void decode_thumb(void *context, struct sweep *sweep, struct decoding *decoding)
{
	struct capstone *capstone = context;
	if (!spell(capstone, decoding) || read_thumb_flow(sweep, capstone->instruction, decoding))
		return;
	const cs_arm *arm = &capstone->instruction->detail->arm;
	int first = operand_register(arm, 0);
	struct register_value made = read_thumb_value(
		sweep, capstone->instruction,
		first >= 0 ? sweep->registers[first] : (struct register_value){0}, decoding);
	if (arm->writeback || (arm->cc != ARM_CC_AL && arm->cc != ARM_CC_INVALID)) {
		memset(sweep->registers, 0, sizeof(sweep->registers));
		return;
	}
	for (size_t i = 0; i < arm->op_count; i++) {
		int named = operand_register(arm, i);
		if (named >= 0)
			sweep->registers[named] =
				named == first ? made : (struct register_value){0};
	}
}

struct clrtrace_error *sweep_arm(struct sweep *sweep)
{
	bool wide = sweep->code->cpu == CPU_ARM64;
	SCOPED(capstone_deinit) struct capstone capstone = {0};
	TRY(capstone_init(&capstone, wide));
	return sweep_body(sweep, wide ? 4 : 2, wide ? decode_arm64 : decode_thumb, &capstone);
}
