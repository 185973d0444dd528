// What a perf.data says about itself: its events, its clock, and the build ids of its files.
//
// A file keeps this in sections around its records. A pipe sends it as records, so there the header
// fills while they are read. The format is described in Linux's
// tools/perf/Documentation/perf.data-file-format.txt and in perf_event_open(2).
#pragma once

#include "base/cursor.h"
#include "base/pool.h"
#include "model/facts.h"

// What a sample holds, in the order of its fields but for the last.
enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_ID = 1 << 6,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_IDENTIFIER = 1 << 16, // comes first in a sample, and last in other records
};

// One thing that was sampled: a `struct perf_event_attr`.
struct perf_event {
	const char *name;
	uint64_t period; // or samples a second, with `by_frequency`
	uint64_t sample_fields, read_format;
	uint32_t depth_limit;
	bool by_frequency;
	bool has_trailer; // records other than samples end in a time and ids
	bool monotonic;	  // its samples have times, and they are CLOCK_MONOTONIC
	bool lacks_user_chain;
};

struct data_header {
	const struct file *file;
	bool pipe;
	bool unfinished; // perf was killed before it wrote the sizes and the features
	bool split;	 // more records are in files beside it: `perf record --threads`
	uint64_t records_offset, records_size;
	const char *damage; // why some features are missing, or NULL
	uint64_t damage_offset;

	VEC(struct perf_event) events;
	struct idmap event_by_id;
	const char *arch;
	int64_t clock_ns,
		clock_unix_ms; // one moment on both clocks; the latter may be TIME_UNKNOWN

	VEC(struct file_identity) build_ids;
	struct idmap build_id_by_path; // by pool_id()
	struct pool *strings;
};

bool data_header_recognizes(struct cursor head);

// `file` and `strings` are borrowed. Call data_header_deinit() even after an error.
MUST_USE struct clrtrace_error *data_header_init(struct data_header *header,
						 const struct file *file, struct pool *strings);
void data_header_deinit(struct data_header *header);

// The bodies of the records that stand for the header in a pipe. A bad one fails the cursor.
MUST_USE struct clrtrace_error *data_header_add_event(struct data_header *header, struct cursor *c);
MUST_USE struct clrtrace_error *data_header_add_feature(struct data_header *header,
							uint64_t feature, struct cursor *c);
MUST_USE struct clrtrace_error *data_header_add_build_id(struct data_header *header, uint16_t misc,
							 struct cursor *c);

// Fills in the build id of a pooled path, if exactly one is known.
void data_header_identify(const struct data_header *header, const char *path,
			  struct file_identity *identity);

// perf gives a build id 20 bytes, padded with zeros.
enum {
	PERF_BUILD_ID_BYTES = 20
};
