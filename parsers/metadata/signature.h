// Signatures in ECMA-335 metadata: stepping through them, and spelling them as the runtime does.
#pragma once

#include "base/text.h"
#include "parsers/metadata/metadata.h"

// ---- element.c ----
// The elements that type signatures are made of (ECMA-335 II.23.1.16), with ReadyToRun's own.

enum element {
	ELEMENT_POINTER = 0x0f,
	ELEMENT_BY_REF = 0x10,
	ELEMENT_VALUE_TYPE = 0x11,
	ELEMENT_CLASS = 0x12,
	ELEMENT_TYPE_VARIABLE = 0x13,
	ELEMENT_ARRAY = 0x14,
	ELEMENT_GENERIC = 0x15,
	ELEMENT_FUNCTION_POINTER = 0x1b,
	ELEMENT_VECTOR = 0x1d,
	ELEMENT_METHOD_VARIABLE = 0x1e,
	ELEMENT_REQUIRED_MODIFIER = 0x1f,
	ELEMENT_OPTIONAL_MODIFIER = 0x20,
	ELEMENT_CANON = 0x3e,  // stands for any reference type in shared generic code
	ELEMENT_MODULE = 0x3f, // the tokens of the type that follows are another module's
	ELEMENT_SENTINEL = 0x41,
};

enum {
	TYPE_DEPTH_MAX = 128,
	NAME_BYTES_MAX = 64 * 1024,
};

// An element that is a whole type.
struct simple_type {
	const char *name;	  // "System.Int32"
	const char *in_signature; // "int32"
};

// NULL for any other element.
const struct simple_type *element_simple_type(uint8_t element);

// What follows the element type of a pointer, a reference or a vector; else NULL.
const char *element_suffix(uint8_t element);

// The token after ELEMENT_CLASS and its like.
uint32_t cursor_type_token(struct cursor *c);

// The shape after an array's element type. Gives its rank.
uint32_t cursor_array_shape(struct cursor *c);

// ---- signature.c ----
// Names from metadata, spelled exactly as the runtime spells them in its events. That is what lets
// a body from an image be joined to the versions that the trace names.
//
// Each function adds to `text`, and returns false if the metadata makes no sense.

// A TypeDef or TypeRef: "N.Outer`1+Inner".
bool spell_type(struct text *text, const struct metadata *metadata, uint32_t token);

// A method's signature blob: "instance void  (int32,class System.String)".
bool spell_signature(struct text *text, const struct metadata *metadata, struct cursor blob);

// The signature of a method's async variant, from the spelled one of the method: a result of Task
// or ValueTask becomes void, and one of Task<T> or ValueTask<T> becomes T. False for another
// result.
bool spell_async_signature(struct text *text, const char *declared);

// "[,]" for a rank of 2.
void spell_rank(struct text *text, uint32_t rank);

// The token of the type that a MethodDef row belongs to, or 0.
uint32_t method_owner(const struct metadata *metadata, uint32_t row);

// The token of the type that a TypeDef or TypeRef is nested in, or 0.
uint32_t type_enclosing(const struct metadata *metadata, uint32_t token);
