// The runtime spells a signature one way for perf, and another in its events. Bodies from both are
// joined, and traces compared, by the second.
#pragma once

#include "base/text.h"

// Adds "instance char& (valuetype [Lib]N.Outer/Inner)" as "instance wchar&  (value class Inner)".
// Only a signature that uses a method's type parameters is known to be "generic".
void text_add_event_signature(struct text *text, struct cursor result, struct cursor parameters);
