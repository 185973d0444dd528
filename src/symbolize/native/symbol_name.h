// From a symbol as its producer spelled it to a method's name and tier.
#pragma once

#include "base/text.h"
#include "model/facts.h"

// All zero is empty. One may be used for one symbol after another. An empty part is unknown.
struct symbol_name {
	enum tier tier;
	bool cold; // the split-off part of a body
	struct text assembly, type, method, signature, type_arguments;
};

void symbol_name_deinit(struct symbol_name *name);
void symbol_name_clear(struct symbol_name *name, enum tier tier);
MUST_USE struct clrtrace_error *symbol_name_check(const struct symbol_name *name);

// A line of a perf map or a jitdump, "RETURN [Assembly] Type::Method(PARAMETERS)[Tier]", or a stub.
// Its parts come out as the runtime's events spell them. With `in_image`, the code is known to be
// precompiled, and the assembly may be missing. False if it is neither.
bool symbol_name_from_runtime(struct symbol_name *name, const char *symbol, bool in_image);

// C or C++. The method is the qualified name, and the signature its parameters.
void symbol_name_from_native(struct symbol_name *name, const char *symbol);

// A method that NativeAOT compiled. `program` is what nativeaot_program() gave, or empty.
void symbol_name_from_nativeaot(struct symbol_name *name, const char *symbol,
				struct cursor program);

// If `symbol` is the start-up code of a NativeAOT program: its assembly, as its symbols spell it.
// Otherwise empty.
struct cursor nativeaot_program(const char *symbol);

// The runtime spells a signature one way for perf, and another in its events. Bodies from both are
// joined, and traces compared, by the second.
//
// Adds "instance char& (valuetype [Lib]N.Outer/Inner)" as "instance wchar&  (value class Inner)".
// Only a signature that uses a method's type parameters is known to be "generic".
void text_add_event_signature(struct text *text, struct cursor result, struct cursor parameters);
