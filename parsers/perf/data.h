// The layout of a perf.data: its header and its records.
#pragma once

#include "base/cursor.h"
#include "parsers/fields.h"
#include "parsers/format.h"
#include "parsers/perf/mappings.h"

// ---- data_header.c ----
// What a perf.data says about itself: its events, its clock, and the build ids of its files.
//
// A file keeps this in sections around its records. A pipe sends it as records, so there the header
// fills while they are read. The format is described in Linux's
// tools/perf/Documentation/perf.data-file-format.txt and in perf_event_open(2).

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
	bool inherited; // by new threads, each of which counts from 0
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

// ---- data_gaps.c ----
// When samples were lost. The kernel writes a LOST record with the next record that fits into the
// processor's buffer, however much later. So a loss began after that processor's last sample, and
// at any time if samples do not say which is theirs.

// Start one with `facts`, and `latest_ns` at TIME_DAWN.
struct data_gaps {
	struct facts *facts;
	VEC(int64_t) by_processor; // the time of its last sample
	int64_t latest_ns;
	// perf empties every buffer in each round, so no sample is still to come that is older than
	// the latest of the round before.
	bool in_rounds;
	int64_t round_ns, settled_ns;
};

void data_gaps_deinit(struct data_gaps *gaps);
MUST_USE struct clrtrace_error *data_gaps_sample(struct data_gaps *gaps, uint32_t processor,
						 int64_t time_ns);
// The processor may be ID_NONE, and the time TIME_UNKNOWN.
void data_gaps_lost(struct data_gaps *gaps, uint32_t processor, int64_t time_ns);
void data_gaps_round(struct data_gaps *gaps);
// What follows in the file is missing, or cannot be read.
void data_gaps_cut(const struct data_gaps *gaps);

// ---- data_records.c ----
// Splits a perf.data into records, through compression, and feeds a pipe's header to `header`.
// Records come in the order of the file, which is time order only within one processor's buffer.

enum perf_record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	// From here on they are perf's own, not the kernel's.
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPE_LIMIT = 256, // a larger type is damage
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; // lent for the call
	const char *file;
};

struct record_scan {
	struct data_header *header;
	struct reading *reading; // gets losses and progress; NULL for a quiet scan
	struct clrtrace_error *(*visit)(void *context, const struct perf_record *record);
	void *context;
	const struct data_gaps *gaps; // with `reading`
};

// The records of the header's own file.
MUST_USE struct clrtrace_error *records_scan(const struct record_scan *scan);

// Those of a file that holds nothing else: a `data.N` of `perf record --threads`.
MUST_USE struct clrtrace_error *records_scan_piece(const struct record_scan *scan,
						   const struct file *piece);
bool records_recognize_piece(struct cursor head, const char *name);

// ---- data_decode.c ----
// Decodes the kernel's records. Strings and cursors in the results point into the record.
// Each function returns false if the record is too short for what its event promises.

// The event that wrote a record, or NULL if the header does not list it.
const struct perf_event *record_event(const struct data_header *header,
				      const struct perf_record *record);

// The time in the trailer of a record that is no sample. It is TIME_UNKNOWN in the records that
// perf makes up for what was there before it started.
int64_t record_time(const struct perf_event *event, const struct perf_record *record);

// The processor in that trailer, or ID_NONE.
uint32_t record_processor(const struct perf_event *event, const struct perf_record *record);

struct perf_sample {
	uint32_t processor; // or ID_NONE
	struct origin at;
	uint64_t ip, period;
	struct cursor chain;  // of 64-bit entries: addresses, and marks of whose they are
	struct cursor counts; // see decode_count()
	bool in_kernel, in_guest;
};

// What one event had counted when a sample was taken: `perf record -e '{A,B}:S'`.
struct perf_count {
	uint64_t id, value;
};

// Takes the next one off a sample's `counts`. False at their end.
bool decode_count(const struct perf_event *event, struct cursor *counts, struct perf_count *count);

bool decode_sample(const struct perf_event *event, const struct perf_record *record,
		   struct perf_sample *sample);

// RECORD_MMAP or RECORD_MMAP2. It leaves the time and the kind unset, and the path is not pooled.
bool decode_mmap(const struct perf_record *record, struct perf_mapping *mmap);
bool maps_code(const struct perf_record *record);

struct perf_task {
	uint32_t pid, tid, parent_pid;
	const char *name; // RECORD_COMM
	bool exec;	  // RECORD_COMM
};

// RECORD_FORK, RECORD_EXIT or RECORD_COMM.
bool decode_task(const struct perf_record *record, struct perf_task *task);

// RECORD_LOST or RECORD_LOST_SAMPLES.
bool decode_lost(const struct perf_record *record, uint64_t *count);

// ---- data_listing.c ----
// The records of a perf.data as `clrtrace events` shows them. A record's key is "perf/TYPE".

void record_list(struct facts *facts, struct fields *fields, const struct data_header *header,
		 const struct perf_record *record);

void records_count(struct facts *facts, const uint64_t counts[RECORD_TYPE_LIMIT]);
