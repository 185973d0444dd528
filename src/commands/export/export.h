// The selected samples in the formats of other viewers. Each counts every sample once, under its
// top frame, so its totals are the report's. A method or module pattern keeps the samples that have
// a match anywhere on their stack.
#pragma once

#include "commands/export/frames.h"
#include "profile/analysis.h"
#include "profile/stack_tree.h"
#include "render/json.h"

struct timed_sample {
	int64_t time_ns;
	uint32_t stack;
	uint32_t weight_id; // see export_weight()
};

// Which of a track's two lists is filled. Only times take memory for each sample.
enum sample_detail {
	SAMPLES_COUNTED,
	SAMPLES_TIMED
};

// A thread that has samples.
struct export_track {
	const struct thread *thread;
	uint64_t weight;		  // a shown_weight()
	uint64_t running;		  // the part that was not in a known blocking call
	VEC(struct timed_sample) samples; // in time order
	VEC(uint32_t) sums;		  // into the tree's, in order of first sample

	const char *process_label, *thread_label; // "dotnet (pid 71)", "Finalizer (tid 75)"
	// The system's ids, or made-up ones for those that are reused, unknown or too large.
	uint32_t pid, tid;
	bool opens_process; // it is the first track of its process
};

struct sample_export {
	const struct trace *trace;
	const struct selection *selection;
	const struct profile *profile;
	const char *title; // the trace's file name
	struct frame_table frames;
	struct stack_tree tree;		 // of those frames; a sum's owner is its thread's index
	VEC(struct export_track) tracks; // by process; in each, the lowest thread id first
	VEC(uint64_t) weights;		 // of the timed samples, only where weights vary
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

// Start `export` as all zero. It has no tracks if no sample was selected.
MUST_USE struct clrtrace_error *sample_export_init(struct sample_export *export,
						   const struct analysis *analysis,
						   const struct export_format *format,
						   bool by_version);
void sample_export_deinit(struct sample_export *export);

// The time between samples: the sampler's own figure, else a millisecond.
int64_t export_interval_ns(const struct sample_export *export);

static inline uint64_t export_weight(const struct sample_export *export,
				     const struct timed_sample *sample)
{
	return export->weights.count ? export->weights.items[sample->weight_id] : 1;
}

static inline bool export_weighs_time(const struct sample_export *export)
{
	return same_text(shown_weight_unit(export->trace), "ns");
}

// ---- Slices: a thread's samples as nested stretches of time, for viewers that know no samples
// ----
//
// Samples that follow one another and share a frame with all its callers make one slice of it.

#define SLICE_NONE SIZE_MAX

struct slice {
	size_t caller; // the slice around it, or SLICE_NONE
	uint32_t frame;
	int64_t start_ns, end_ns; // never equal
	uint64_t samples, self;
};

typedef VEC(struct slice) slice_list;

// Fills the empty `slices` by start, callers first. A sample lasts until the next one; before a gap
// of several intervals, it lasts one. A sample that weighs a time lasts no longer than that.
MUST_USE struct clrtrace_error *slices_cut(const struct sample_export *export,
					   const struct export_track *track, slice_list *slices);

// ---- Markers: compilations and the like, for the exports that have a time axis ----

enum activity_kind {
	ACTIVITY_COMPILATION,
	ACTIVITY_TIERING_PAUSE,
	ACTIVITY_BACKGROUND_BATCH,
	ACTIVITY_ITERATION, // only with --benchmark
};

struct export_activity {
	enum activity_kind kind;
	int64_t start_ns, end_ns;      // equal where the trace has only one of the two
	const struct version *version; // of a compilation, else NULL
	const char *name;	       // "Compile Tier1"; in the export's strings
	const char *method;	       // with `version`
};

typedef VEC(struct export_activity) activity_list;

// Fills the empty list with those of one process that meet the selected times, by start.
MUST_USE struct clrtrace_error *export_activities(struct sample_export *export,
						  const struct process *process,
						  activity_list *activities);

// For a compilation, the members "method", "tier", "size" and, if it is known, "thread".
void json_activity_details(struct json *json, const struct export_activity *activity);
