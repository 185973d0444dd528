// `image --asm`: the instructions of an image's methods, or how those of two images differ.
#pragma once

#include "commands/image/image.h"
#include "profile/code_listing.h"

// One method's instructions. A body that cannot be read has none, and `error` says why.
struct image_method_code {
	struct machine_code machine; // at its RVAs
	struct disassembly disassembly;
	struct callee *callees; // by instruction
	struct clrtrace_error *error;
	struct text bytes;
	struct arena arena;
};

// Start `code` as all zero.
MUST_USE struct clrtrace_error *image_method_code_init(struct image_method_code *code,
						       const struct image_listing *listing,
						       const struct image_method *method);
void image_method_code_deinit(struct image_method_code *code);

// The member "instructions", and the same for people.
void json_method_instructions(struct json *json, const struct image_listing *listing,
			      const struct image_method *method);
void page_method_instructions(struct page *page, const struct image_listing *listing,
			      const struct image_method *method);

// One method of either image, or of both.
struct image_pair {
	const struct image_method *base, *compare; // or NULL
	enum code_change code;
	bool alone;		     // the other image surely lacks it
	struct listing_diff listing; // if its code changed
};

// Start it with only the two listings set, from which it borrows.
struct image_comparison {
	const struct image_listing *base, *compare;
	VEC(struct image_pair) pairs; // the base's methods in their order, and then the rest
	struct arena arena;
};

// Methods are matched by assembly, name, signature and type arguments. One that has no name, or
// shares all four with another, is left unmatched.
MUST_USE struct clrtrace_error *image_comparison_init(struct image_comparison *comparison);
void image_comparison_deinit(struct image_comparison *comparison);

// `top` is how many methods, or listings, are shown.
void write_comparison_json(struct out *out, const struct image_comparison *comparison, size_t top);
void write_comparison_page(struct page *page, const struct image_comparison *comparison,
			   size_t top);
