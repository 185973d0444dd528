// Names from metadata, spelled exactly as the runtime spells them in its events. That is what lets
// a body from an image be joined to the versions that the trace names.
//
// Each function adds to `text`, and returns false if the metadata makes no sense.
#pragma once

#include "base/text.h"
#include "parsers/metadata/metadata.h"

// A TypeDef or TypeRef: "N.Outer`1+Inner".
bool spell_type(struct text *text, const struct metadata *metadata, uint32_t token);

// A method's signature blob: "instance void  (int32,class System.String)".
bool spell_signature(struct text *text, const struct metadata *metadata, struct cursor blob);

// "[,]" for a rank of 2.
void spell_rank(struct text *text, uint32_t rank);

// The token of the type that a MethodDef row belongs to, or 0.
uint32_t method_owner(const struct metadata *metadata, uint32_t row);

// The token of the type that a TypeDef or TypeRef is nested in, or 0.
uint32_t type_enclosing(const struct metadata *metadata, uint32_t token);
