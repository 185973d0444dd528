// What the shared options mean, for the commands that read a trace.
#pragma once

#include "commands/command.h"
#include "profile/analysis.h"
#include "profile/load.h"
#include "render/page.h"
#include "symbolize/r2r/image_cache.h"

// The shared options, parsed. Start it as all zero.
struct request {
	struct invocation *invocation;
	text_list with, images;
	struct load_options load; // all but the path; a command may set `facts`
	struct selection_options selection;
	size_t top; // SIZE_MAX unless --top was given
	struct image_cache kept_images;
	// After request_open().
	struct out *out;
	struct analysis *analysis;
};

MUST_USE struct clrtrace_error *request_init(struct request *request,
					     struct invocation *invocation);
void request_deinit(struct request *request);

// Has traces read so that analysis_read_code() finds their code, and opens no image twice.
void request_keep_code(struct request *request);

// Loads a trace, with progress on a terminal. With --strict, a loss sets the exit status.
MUST_USE struct clrtrace_error *request_trace(struct request *request, const char *path,
					      struct trace **trace);

// Opens the output, unless the command has, and then loads and analyses the command's one trace.
MUST_USE struct clrtrace_error *request_open(struct request *request);

// For output that has no room for findings: says on stderr what was cut, damaged or dropped.
void request_warn_of_losses(const struct request *request);

// --top, or `fallback`.
static inline size_t request_top(const struct request *request, size_t fallback)
{
	return request->top == SIZE_MAX ? fallback : request->top;
}
