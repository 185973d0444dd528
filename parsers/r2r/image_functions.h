// The table of runtime functions, whose layout depends on the CPU. Private to image_code.c.
#pragma once

#include "parsers/r2r/image_code.h"

// Fills `functions` and `extent`. No function has a body yet.
MUST_USE struct clrtrace_error *image_read_functions(const struct image *image,
						     struct image_code *code);
