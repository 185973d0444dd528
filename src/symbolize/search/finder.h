// Finds the files that a trace names. It offers candidates, and the caller checks their identity.
//
// The order: files that came with the trace; the path in the trace; beside the trace; --images;
// .NET installs; the NuGet cache. Names match without regard to case, and Windows paths work.
// Only regular files are opened. A folder is listed when it is first needed, and once.
#pragma once

#include "symbolize/symbolize.h"

// A path in `options->images` that cannot be read is an error. Both arguments are borrowed, and
// `trace` may be NULL. With `no_images`, only the files that came with the trace are offered.
MUST_USE struct clrtrace_error *finder_create(const struct trace *trace,
					      const struct symbolize_options *options,
					      struct finder **finder);
void finder_destroy(struct finder *finder);
DEFINE_AUTO(finder_destroy, struct finder)

// To keep the file and end the search, take it: `TAKE(*file)`. A file that is left is closed.
// An error that is not fatal only skips this candidate.
typedef struct clrtrace_error *finder_visitor(void *context, struct file **file);

// Offers each file that has the base name of `path`. .NET installs and the NuGet cache are searched
// only for a `process` that ran .NET; it may be NULL.
MUST_USE struct clrtrace_error *finder_search(struct finder *finder, const struct process *process,
					      const char *path, finder_visitor *visit,
					      void *context);

// The same, of the files under --images alone.
MUST_USE struct clrtrace_error *finder_search_given(struct finder *finder, const char *path,
						    finder_visitor *visit, void *context);

// Offers every .dll that came with the trace, is under --images or lies beside the runtime of
// `process`: for code whose module the trace does not name.
MUST_USE struct clrtrace_error *finder_search_all(struct finder *finder,
						  const struct process *process,
						  finder_visitor *visit, void *context);

// For a visitor: whether its file is from a fallback, a .NET install or the NuGet cache. Neither
// the trace nor the user pointed to it, so it may well be another build; its name proves nothing.
bool finder_in_fallback(const struct finder *finder);

// Why the last search skipped a candidate, if it was for an error; or NULL. Lent until the
// next.
const struct clrtrace_error *finder_last_failure(const struct finder *finder);
