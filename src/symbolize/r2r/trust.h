// Files whose code the trace cannot test, as with samples that have no stacks. At most the IL's
// identity vouches for one, and else its name and its size in pages. Any sign that it is from
// another build is enough to refuse it.
#pragma once

#include "symbolize/r2r/resolver.h"

// Whether neither an identity nor the code vouches for the file.
static inline bool is_by_name_only(const struct placement *placement)
{
	return placement->untested && placement->likeness == LIKE_UNKNOWN;
}

// Whether a sample falls between the image's functions, where no instruction runs.
bool runs_in_padding(const struct r2r_resolver *resolver, const struct placement *placement);

// Whether the file's folder and the recorded one are named for different versions.
bool is_of_another_version(const struct placement *placement);

// Takes a file back that only its name vouches for, if its neighbour in the recorded folder was
// found to be another build.
MUST_USE struct clrtrace_error *drop_doubtful(struct r2r_resolver *resolver);

// Whether an event gives one of the module's tokens another name than the file does. An edit that
// renames or reorders methods can leave all the code as it was.
bool events_contradict(const struct r2r_resolver *resolver, const struct placement *placement);
