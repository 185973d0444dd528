// The debug information of a ReadyToRun image: which IL each stretch of a body's code came from.
#pragma once

#include "parsers/r2r/image_code.h"

// It holds from its native offset to that of the next. In the cold part of a body, offsets go on
// from the end of the hot part.
struct image_bound {
	uint32_t native_offset;
	int32_t il_offset; // or -1 for none, -2 for the prolog, -3 for an epilog
};

typedef VEC(struct image_bound) image_bound_list;

// `section` is the image's R2R_DEBUG_INFO. Adds the bounds of the body by native offset, if it has
// any.
MUST_USE struct clrtrace_error *image_read_bounds(const struct image *image, struct cursor section,
						  const struct image_body *body,
						  image_bound_list *bounds);
