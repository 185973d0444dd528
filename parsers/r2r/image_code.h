// Where the code of a ReadyToRun image lies, and which entry point each piece belongs to.
//
// The image lists ranges of code, called functions. One that an entry point refers to starts a
// body. The functions after it are its funclets: the catch, finally and filter blocks. With
// hot/cold splitting, a body may go on in a second run of functions, after all the hot ones.
// A resumption stub has no entry point, and is a body because a fix-up of its method refers to it.
#pragma once

#include "base/idmap.h"
#include "parsers/r2r/image.h"

struct image_function {
	uint32_t begin, end;
	uint32_t body; // an index, or ID_NONE if no entry point leads here
};

// What an entry point says of its method. image_names.h spells it.
struct image_entry {
	uint32_t row;	    // in MethodDef; 0 if the method is given in another way
	uint32_t component; // of a composite, from 1; 0 for a generic method, and in other images
	uint32_t signature; // of a generic method or an async variant: its offset in `instances`;
			    // else 0
	uint32_t fixups;    // the RVA of its list of fix-ups, or 0
	bool resumes;	    // the code is not that async variant's own, but its resumption stub
};

struct image_body {
	struct pe_range hot, cold; // the latter is usually empty
	uint32_t function;	   // the first; it is also the key of the debug info
	struct image_entry entry;
	bool shared; // several methods enter here, so `entry` is only one of them
};

struct image_code {
	VEC(struct image_function) functions; // sorted and disjoint
	VEC(struct image_body) bodies;	      // by RVA
	struct pe_range extent;		      // from the first function to the end of the last
	struct loaded_bytes instances;
};

// Reads `image->code`, unless that was done. Only for an image that has code.
MUST_USE struct clrtrace_error *image_load_code(struct image *image);
void image_code_free(struct image_code *code);

enum image_part {
	PART_NONE,    // padding, data, or no part of the image
	PART_THUNK,   // a stub that loads a callee on its first call
	PART_UNOWNED, // code that no entry point leads to
	PART_MAIN,
	PART_FUNCLET,
	PART_COLD,
};

struct image_location {
	enum image_part part;
	const struct image_body *body; // from PART_MAIN on, else NULL
	uint32_t offset;	       // in the body, as if its cold part followed its hot part
};

// Both need the code loaded. The first gives NULL outside every function.
const struct image_function *image_function_at(const struct image *image, uint64_t rva);
struct image_location image_locate(const struct image *image, uint64_t rva);

// The RVA of the instruction that a code pointer means: on Arm, bit 0 only marks Thumb code.
static inline uint32_t image_code_rva(const struct image *image, uint32_t pointer)
{
	return image->cpu == CPU_ARM ? pointer & ~1U : pointer;
}
