// Finding an image's base from what the trace says outright: the system's mapping, a method event
// or an entry-point event. `chosen` is as for fit_judge().
#pragma once

#include "symbolize/r2r/fit.h"

// Adds the image to the scene's `placed`, once for each place at which it was mapped.
MUST_USE struct clrtrace_error *find_load_address(struct r2r_resolver *resolver,
						  struct placement *placement, bool chosen,
						  enum verdict *verdict);

// The first rung alone. It leaves `*verdict` as it is if no mapping tells for or against the file.
MUST_USE struct clrtrace_error *load_address_from_mapping(struct r2r_resolver *resolver,
							  const struct placement *placement,
							  bool chosen, enum verdict *verdict);

// A bundle maps its images where they lie, so a base need not start a page. Gives the offsets in a
// page that the image's base can have, and their number.
size_t base_offsets(const struct image *image, uint32_t offsets[2]);
