// What a trace format provides. To add one, define a `struct format` and list it in registry.c.
#pragma once

#include "model/facts.h"
#include "parsers/input/walk.h"

enum {
	FORMAT_HEAD_BYTES = 4096
};

// One format's part in reading one recording.
struct reading {
	struct facts *facts;
	struct walk *walk; // for a format that is itself a container
	bool look_around;  // files that the input does not hold may be used: beside it, or in /tmp
	const char *const *images; // --images, or none without `look_around`
	size_t image_count;
	void *state; // the format's own, NULL at first
};

struct format {
	// `head` is the first FORMAT_HEAD_BYTES of a file. `name` is a hint for side files whose
	// content says too little.
	bool (*recognizes)(struct cursor head, const char *name);

	// Called for each file that it recognizes. An error says that nothing could be had from the
	// file; damage further in is a loss. A format that must first see all of its files keeps
	// them with stream_keep().
	struct clrtrace_error *(*read)(struct reading *reading, struct stream *stream);

	// Both optional, and called only if `state` was set: the first after the last file of the
	// recording, in registry order; the second at the very end, even after an error.
	struct clrtrace_error *(*finish)(struct reading *reading);
	void (*destroy)(void *state);

	bool side_file; // its files go with a trace, and are none themselves
};

enum {
	FORMAT_COUNT = 7
};

// In the order in which they are tried.
extern const struct format *const formats[FORMAT_COUNT];

// The format that recognizes the stream, or NULL. The stream does not move.
const struct format *format_of(struct stream *stream);

// For an empty file: the format that knows it as a side file by its name, and will report it.
const struct format *format_of_empty(struct stream *stream);
