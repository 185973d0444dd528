// Finding damage that would not stop an image from being read, and so would give wrong names.
#pragma once

#include "parsers/r2r/image.h"

// A checksum settles it. Without one, the metadata must keep the rules that every compiler keeps,
// which an overwritten block breaks and a single changed letter does not.
MUST_USE struct clrtrace_error *image_verify(struct image *image);
