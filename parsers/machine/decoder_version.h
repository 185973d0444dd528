#pragma once

#include "parsers/r2r/image.h"

// Of the library that spells that processor's instructions: 100 times the major version, plus the
// minor one. Another version may spell them otherwise.
unsigned decoder_version(enum image_cpu cpu);
