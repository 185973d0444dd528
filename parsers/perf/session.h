// All of perf's files in one recording. They are gathered first and emitted last, because they
// depend on each other: several may hold the same samples, and side files are tied to a process by
// the mappings in a perf.data.
#pragma once

#include "parsers/format.h"
#include "parsers/perf/code_list.h"
#include "parsers/perf/mappings.h"
#include "parsers/perf/samples.h"

// A file of samples: a perf.data, or perf script's text.
struct perf_source {
	struct file *file;
	const char *path; // on disk, or NULL
	bool text;
	// From a first, quiet scan, where there is a choice to make.
	struct sample_extent extent;
	int64_t start_ns; // of its first record
	bool injected;	  // rewritten by `perf inject --jit`
	// From script_survey().
	struct idmap pid_by_tid;
	uint64_t injected_code_offset; // where the code starts in the files of `perf inject --jit`
	enum source_use {
		USE_SAMPLES,
		USE_NAMES, // a text whose samples are in a perf.data
		USE_NOTHING,
	} use;
};

struct perf_session {
	struct reading *reading;
	struct facts *facts;
	struct pool strings;
	bool perfcollect;

	VEC(struct perf_source) sources;
	VEC(struct file *) pieces; // see records_scan_piece()
	VEC(struct code_list) code_lists;
	struct idmap used_lists; // by kind and pid, into `code_lists`
	// Of the side files beside the sources, those that have capitals.
	VEC(const char *) upper_case_paths;
	VEC(struct image_load) image_loads;
	struct idmap load_by_path; // by the writer's pid and the path, into `image_loads`

	mapping_list mappings;
	struct clrtrace_error *first_problem; // see session_error_to_loss()
	bool joined;			      // the recording has a part that is not perf's
	bool off_clock;			      // the times of a perf.data are not CLOCK_MONOTONIC
};

extern const struct format_traits perf_traits;

// Notes that the times in `file` are not the runtime's. An error refuses the file.
MUST_USE struct clrtrace_error *session_off_clock(struct perf_session *session, const char *file);

// Turns the failure of one source among several into a loss, and drops the source.
MUST_USE struct clrtrace_error *session_error_to_loss(struct perf_session *session,
						      struct perf_source *source,
						      struct clrtrace_error *error);

// Pools the path, which is as perf gives it, and sets the kind.
MUST_USE struct clrtrace_error *session_add_mapping(struct perf_session *session,
						    struct perf_mapping mapping, size_t path_size);

// side_files.c: reads a jitdump or a map, and adds it to `code_lists`.
MUST_USE struct clrtrace_error *session_add_code_list(struct perf_session *session,
						      struct stream *stream);

// side_files.c: the same for a file on disk. One that is missing adds nothing, and one that is
// broken a list that is refused.
MUST_USE struct clrtrace_error *side_file_read(struct perf_session *session,
					       enum code_list_kind kind, const char *path);

// image_maps.c: keeps one line of a perfinfo map.
MUST_USE struct clrtrace_error *image_load_add(struct perf_session *session,
					       const struct image_load *load);

// ---- The steps of finishing, in their order ----

// session.c: sets each source's `use`.
MUST_USE struct clrtrace_error *sources_choose(struct perf_session *session);

// data_facts.c. The first fills in what the choice needs. Both add to the session's mappings.
MUST_USE struct clrtrace_error *data_measure(struct perf_session *session,
					     struct perf_source *source);
MUST_USE struct clrtrace_error *data_emit(struct perf_session *session,
					  const struct perf_source *source);

// script_survey.c. The first fills in what the choice needs. The second adds the mappings that the
// text lists.
MUST_USE struct clrtrace_error *script_measure(struct perf_source *source);
MUST_USE struct clrtrace_error *script_survey(struct perf_session *session,
					      struct perf_source *source);

// side_files.c: finds jitdumps and perf maps, gives each to its process, and emits their symbols.
MUST_USE struct clrtrace_error *side_files_emit(struct perf_session *session);

// script_facts.c. Needs sorted mappings, and adds those that it makes up.
MUST_USE struct clrtrace_error *script_emit(struct perf_session *session,
					    const struct perf_source *source);

// image_maps.c: where a perfinfo map says that the process loaded the image at `path`, or 0.
uint64_t image_base_of(const struct perf_session *session, uint32_t pid, const char *path);

// image_maps.c: emits the symbols of the maps of precompiled images. Needs sorted mappings.
MUST_USE struct clrtrace_error *image_maps_emit(struct perf_session *session);

// refusals.c: raises a finding for each side file that was refused.
MUST_USE struct clrtrace_error *refusals_raise(struct perf_session *session);
