// Makes the names that Microsoft's C and C++ compilers give to the linker readable.
#pragma once

#include "base/text.h"

// Adds the function's qualified name, without its parameters: "?Alloc@gc_heap@WKS@@QEAAPEAX_K@Z"
// gives "WKS::gc_heap::Alloc". Template arguments become "<...>". A name that is not understood is
// added as it is. `x86` says that C names are decorated too.
void undecorate(const char *decorated, bool x86, struct text *text);
