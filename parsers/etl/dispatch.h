// From the records of an ETL file to facts: what the decoders gather, and which reads which record.
#pragma once

#include "parsers/clr/clr.h"
#include "parsers/etl/record.h"
#include "parsers/etl/sampling.h"

// ---- images.c ----
// The images that the kernel mapped. They wait until the last file is read, since what identifies
// an image is added by merging, in records of its own that may be in another file.
// All zero is empty.

// What the records of one image event share.
struct image_key {
	uint64_t ticks, base;
	uint64_t pid;
};

struct image_event {
	struct image_key key;
	enum life life;
	int64_t time_ns;
	uint64_t size;
	uint32_t pe_timestamp; // or 0
	const char *path;
};

struct images {
	VEC(struct image_event) events;
	VEC(struct file_identity) identities;
	struct idmap identity_by_key;
	VEC(const char *) drive_paths;
	struct idmap drive_path_by_volume;
	struct pool strings;
};

void images_deinit(struct images *images);

// Strings are borrowed for the call.
MUST_USE struct clrtrace_error *images_add(struct images *images, struct image_event event);

// Adds what `known` knows to the identity of the image event with that key.
MUST_USE struct clrtrace_error *images_identify(struct images *images, struct image_key key,
						struct file_identity known);

// Paths that start with `volume`, such as "\Device\HarddiskVolume2\", are under `drive_path`.
MUST_USE struct clrtrace_error *images_map_volume(struct images *images, const char *volume,
						  const char *drive_path);

MUST_USE struct clrtrace_error *images_emit(struct images *images, struct facts *facts);

// ---- threads.c ----
// A sample names only its thread. Where the kernel's record of a thread is missing, its stacks and
// its runtime events still show whose it is. All zero is empty.

struct threads {
	struct idmap by_tid;
	VEC(struct origin) hints; // the first of each thread; without a pid if it is of no use
};

void threads_deinit(struct threads *threads);

// The kernel has a record of this thread, so no hint is needed.
MUST_USE struct clrtrace_error *threads_note_record(struct threads *threads, uint64_t tid);

MUST_USE struct clrtrace_error *threads_note_hint(struct threads *threads, struct origin at);

// Emits those `wanted` threads that have no record, and whose hints agree on a process.
void threads_emit(const struct threads *threads, const struct idmap *wanted, struct facts *facts);

// ---- kernel.c ----
// Decodes the records that Windows itself writes: the kernel's, and those that merging adds.

// What the decoders read into. It spans the files of a recording.
struct etl_reader {
	struct facts *facts;
	struct fields fields;
	struct images images;
	struct etl_sampling sampling;
	struct threads threads;
	const char *arch; // or NULL
	struct file_header first_header;
	struct file_header header; // of the file being read
	uint16_t processor;	   // of the buffer being read
	enum life life;		   // of the type being decoded

	// For dispatch.c.
	VEC(struct etl_record_type) types;
	struct idmap type_by_hash;
	struct arena type_keys;
	struct clr_decoder *clr;
	uint32_t last_32_bit_pid;
	struct origin last_managed; // of the runtime's previous event
};

// One type of record. A decoder reads `record->payload`, and emits nothing if that fails. It puts
// the ids that the record is about into `record->at`, and a stack into `record->frames`.
struct kernel_type {
	uint16_t id;
	enum life life; // for the types that begin or end something
	const char *name;
	struct clrtrace_error *(*decode)(struct etl_reader *reader, struct record *record);
};

// NULL if the record is of no known type.
const struct kernel_type *kernel_type_of(const struct record *record);

// ---- dispatch.c ----
// Counts a record, hands it to its decoder, and lists it.

// A record that cannot be decoded is a loss in `file`, at its payload's offset.
MUST_USE struct clrtrace_error *dispatch(struct etl_reader *reader, const char *file,
					 struct record *record);

// Emits all that had to wait for the last file.
MUST_USE struct clrtrace_error *dispatch_finish(struct etl_reader *reader);
