// What in a method's metadata and IL keeps Crossgen2 from compiling it.
//
// The rules differ between its versions and targets. So an obstacle explains a body that an image
// lacks, and does not predict that it is lacking. docs/internals/jit-causes.md has the evidence.
#pragma once

#include "base/text.h"
#include "parsers/r2r/image.h"

// Of two obstacles, the earlier is given.
enum obstacle {
	OBSTACLE_AGGRESSIVE_OPTIMIZATION,
	OBSTACLE_PINVOKE,
	OBSTACLE_BYPASS_ATTRIBUTE,
	OBSTACLE_HARDWARE_INTRINSIC,
	OBSTACLE_NO_IL,
	OBSTACLE_ALWAYS_THROWS,
	// The rest may stop one instantiation of a generic method and not another.
	OBSTACLE_INSTRUCTION_SET,
	OBSTACLE_TAIL_CALL,
	OBSTACLE_UNSTABLE_SIGNATURE,
	OBSTACLE_UNSTABLE_CALL,
	OBSTACLE_UNMANAGED_CALL,
	OBSTACLE_STATIC_VIRTUAL_CALL,
	OBSTACLE_STATIC_SYNCHRONIZED,
	OBSTACLE_TYPED_REFERENCE,
	OBSTACLE_NOT_VISIBLE,
	OBSTACLE_NONE,
};

// `image` holds the metadata, and `row` is in MethodDef. Adds a phrase for people to `detail`,
// unless there is no obstacle.
MUST_USE struct clrtrace_error *image_find_obstacle(struct image *image, uint32_t row,
						    enum obstacle *obstacle, struct text *detail);

// The IL of a MethodDef row; nothing if it has none. `has_clauses` may be NULL.
MUST_USE struct clrtrace_error *image_load_il(struct image *image, uint32_t row,
					      struct loaded_bytes *code, bool *has_clauses);
