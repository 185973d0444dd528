// The numbers are those of "readytorun.h" in dotnet/runtime.
#include "parsers/r2r/imports.h"

#include "parsers/r2r/fixups.h"

enum {
	IMPORT_HELPER = 0x1a,
	HELPER_MEMSET = 0x40,
	NATIVE_MEMSET_MINOR = 2, // of version 9, from which a managed one has the plain name
};

#define HELP(name) "CORINFO_HELP_" #name

// A helper that the runtime makes for one cell, a method, or a type.
static const struct import_kind {
	const char *helper;
	enum signature_kind signature;
} kinds[] = {
	[0x07] = {.helper = HELP(READYTORUN_GENERIC_HANDLE)},
	[0x08] = {.helper = HELP(READYTORUN_GENERIC_HANDLE)},
	[0x09] = {.helper = HELP(READYTORUN_GENERIC_HANDLE)},
	[0x13] = {NULL, SIGNATURE_METHOD},
	[0x14] = {NULL, SIGNATURE_METHOD_DEF},
	[0x15] = {NULL, SIGNATURE_MEMBER_REF},
	[0x16] = {NULL, SIGNATURE_METHOD}, // these three are virtual
	[0x17] = {NULL, SIGNATURE_METHOD_DEF},
	[0x18] = {NULL, SIGNATURE_MEMBER_REF},
	[0x1c] = {HELP(READYTORUN_NEW), SIGNATURE_TYPE},
	[0x1d] = {HELP(READYTORUN_NEWARR_1), SIGNATURE_TYPE},
	[0x1e] = {HELP(READYTORUN_ISINSTANCEOF), SIGNATURE_TYPE},
	[0x1f] = {HELP(READYTORUN_CHKCAST), SIGNATURE_TYPE},
	[0x21] = {HELP(READYTORUN_CCTOR_TRIGGER), SIGNATURE_TYPE},
	[0x22] = {HELP(READYTORUN_NONGCSTATIC_BASE), SIGNATURE_TYPE},
	[0x23] = {HELP(READYTORUN_GCSTATIC_BASE), SIGNATURE_TYPE},
	[0x24] = {HELP(READYTORUN_NONGCTHREADSTATIC_BASE), SIGNATURE_TYPE},
	[0x25] = {HELP(READYTORUN_THREADSTATIC_BASE), SIGNATURE_TYPE},
	[0x2c] = {.helper = HELP(READYTORUN_DELEGATE_CTOR)},
	[0x2f] = {NULL, SIGNATURE_METHOD}, // the target of a P/Invoke
};

static const char *const helpers[] = {
	[0x20] = HELP(THROW),
	[0x21] = HELP(RETHROW),
	[0x22] = HELP(OVERFLOW),
	[0x23] = HELP(RNGCHKFAIL),
	[0x24] = HELP(FAIL_FAST),
	[0x25] = HELP(THROWNULLREF),
	[0x26] = HELP(THROWDIVZERO),
	[0x30] = HELP(ASSIGN_REF),
	[0x31] = HELP(CHECKED_ASSIGN_REF),
	[0x32] = HELP(ASSIGN_BYREF),
	[0x33] = HELP(BULK_WRITEBARRIER),
	[0x38] = HELP(ARRADDR_ST),
	[0x39] = HELP(LDELEMA_REF),
	[0x3e] = HELP(MEMZERO),
	[0x3f] = HELP(MEMSET),
	[HELPER_MEMSET] = HELP(NATIVE_MEMSET),
	[0x41] = HELP(MEMCPY),
	[0x42] = HELP(JIT_PINVOKE_BEGIN),
	[0x43] = HELP(JIT_PINVOKE_END),
	[0x44] = HELP(POLL_GC),
	[0x45] = HELP(JIT_REVERSE_PINVOKE_ENTER),
	[0x46] = HELP(JIT_REVERSE_PINVOKE_EXIT),
	[0x50] = HELP(STRCNS),
	[0x54] = HELP(TYPEHANDLE_TO_RUNTIMETYPE),
	[0x55] = HELP(METHODDESC_TO_STUBRUNTIMEMETHOD),
	[0x56] = HELP(FIELDDESC_TO_STUBRUNTIMEFIELD),
	[0x58] = HELP(BOX),
	[0x59] = HELP(BOX_NULLABLE),
	[0x5a] = HELP(UNBOX),
	[0x5b] = HELP(UNBOX_NULLABLE),
	[0x5c] = HELP(NEW_MDARR),
	[0x5d] = HELP(UNBOX_TYPETEST),
	[0x60] = HELP(NEWFAST),
	[0x61] = HELP(NEWARR_1_DIRECT),
	[0x62] = HELP(CHKCASTANY),
	[0x63] = HELP(ISINSTANCEOFANY),
	[0x64] = HELP(GET_GCSTATIC_BASE),
	[0x65] = HELP(GET_NONGCSTATIC_BASE),
	[0x66] = HELP(GET_GCTHREADSTATIC_BASE),
	[0x67] = HELP(GET_NONGCTHREADSTATIC_BASE),
	[0x68] = HELP(VIRTUAL_FUNC_PTR),
	[0x69] = HELP(ISINSTANCEOF_EXCEPTION),
	[0x6a] = HELP(NEWARR_1_MAYBEFROZEN),
	[0x6b] = HELP(NEWFAST_MAYBEFROZEN),
	[0xc0] = HELP(LMUL),
	[0xc1] = HELP(LMUL_OVF),
	[0xc2] = HELP(ULMUL_OVF),
	[0xc3] = HELP(LDIV),
	[0xc4] = HELP(LMOD),
	[0xc5] = HELP(ULDIV),
	[0xc6] = HELP(ULMOD),
	[0xc7] = HELP(LLSH),
	[0xc8] = HELP(LRSH),
	[0xc9] = HELP(LRSZ),
	[0xca] = HELP(LNG2DBL),
	[0xcb] = HELP(ULNG2DBL),
	[0xcc] = HELP(DIV),
	[0xcd] = HELP(MOD),
	[0xce] = HELP(UDIV),
	[0xcf] = HELP(UMOD),
	[0xd0] = HELP(DBL2INT),
	[0xd1] = HELP(DBL2INT_OVF),
	[0xd2] = HELP(DBL2LNG),
	[0xd3] = HELP(DBL2LNG_OVF),
	[0xd4] = HELP(DBL2UINT),
	[0xd5] = HELP(DBL2UINT_OVF),
	[0xd6] = HELP(DBL2ULNG),
	[0xd7] = HELP(DBL2ULNG_OVF),
	[0xd8] = HELP(LNG2FLT),
	[0xd9] = HELP(ULNG2FLT),
	[0xe0] = HELP(DBLREM),
	[0xe1] = HELP(FLTREM),
	[0xf8] = HELP(MON_ENTER),
	[0xf9] = HELP(MON_EXIT),
	[0x100] = HELP(ASSIGN_REF_EAX),
	[0x101] = HELP(ASSIGN_REF_EBX),
	[0x102] = HELP(ASSIGN_REF_ECX),
	[0x103] = HELP(ASSIGN_REF_ESI),
	[0x104] = HELP(ASSIGN_REF_EDI),
	[0x105] = HELP(ASSIGN_REF_EBP),
	[0x106] = HELP(CHECKED_ASSIGN_REF_EAX),
	[0x107] = HELP(CHECKED_ASSIGN_REF_EBX),
	[0x108] = HELP(CHECKED_ASSIGN_REF_ECX),
	[0x109] = HELP(CHECKED_ASSIGN_REF_ESI),
	[0x10a] = HELP(CHECKED_ASSIGN_REF_EDI),
	[0x10b] = HELP(CHECKED_ASSIGN_REF_EBP),
	[0x110] = HELP(ENDCATCH),
	[0x111] = HELP(STACK_PROBE),
	[0x112] = HELP(GETCURRENTMANAGEDTHREADID),
};

static const char *helper_name(const struct image *image, struct cursor c)
{
	uint32_t number = cursor_compressed(&c);
	bool old = image->major < 9 || (image->major == 9 && image->minor < NATIVE_MEMSET_MINOR);
	if (number == HELPER_MEMSET && old)
		return HELP(MEMSET);
	return cursor_failed(&c) || number >= COUNT_OF(helpers) ? NULL : helpers[number];
}

struct clrtrace_error *image_name_import(struct image *image, uint64_t rva,
					 const struct assembly_source *source,
					 struct import_name *name)
{
	struct fixup fixup;
	name->helper = NULL;
	name->subject.known = false;
	TRY(image_read_cell(image, rva, &fixup));
	if (fixup.kind == IMPORT_HELPER)
		name->helper = helper_name(image, fixup.data);
	if (fixup.kind == IMPORT_HELPER || fixup.kind >= COUNT_OF(kinds))
		return NULL;
	name->helper = kinds[fixup.kind].helper;
	return image_name_signature(image, kinds[fixup.kind].signature, &fixup, source,
				    &name->subject);
}
