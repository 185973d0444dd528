// The selected samples in the formats of other viewers. Each counts every sample once, under its
// top frame, so its totals are the report's.
#pragma once

#include "commands/export/frames.h"
#include "os/out.h"

// What a writer needs to know of a track.
struct track_label {
	const char *process, *thread; // "dotnet (pid 71)", "Finalizer (tid 75)"
	// The system's ids, or made-up ones for those that are reused, unknown or too large.
	uint32_t pid, tid;
	bool opens_process; // it is the first track of its process
};

struct sample_export {
	const struct trace *trace;
	const struct selection *selection;
	const char *title; // the trace's file name
	struct frame_table frames;
	struct sample_tree tree;
	VEC(struct track_label) labels; // one for each track
	size_t process_count;
	size_t busiest; // the track that a viewer should open with
};

struct export_format {
	const char *name;
	const char *suffixes[3]; // file names that imply it
	enum sample_detail detail;
	bool names_only; // as in struct frame_table
	bool binary;
	struct clrtrace_error *(*write)(struct out *out, struct sample_export *export);
};

extern const struct export_format speedscope_export, folded_export, pprof_export, firefox_export,
	chromium_export;

// Ends with NULL.
extern const struct export_format *const export_formats[];

// Start `export` as all zero. It has no tracks if no sample was selected.
MUST_USE struct clrtrace_error *sample_export_init(struct sample_export *export,
						   const struct selection *selection,
						   const struct export_format *format,
						   bool by_version);
void sample_export_deinit(struct sample_export *export);

// The time between samples: the sampler's own figure, else a millisecond.
int64_t export_interval_ns(const struct sample_export *export);
