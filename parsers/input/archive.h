// Archives and compression, each known by its content. All use of libarchive is here.
//
//	SCOPED(unpacker_deinit) struct unpacker unpacker = {.name = name, .packing = ..., .file =
// f}; 	while (unpacker_next(&unpacker)) ... unpacker_read(&unpacker, ...) ... 	return
// TAKE(unpacker.error);
#pragma once

#include "base/text.h"
#include "os/out.h"
#include "parsers/input/inflate.h"

#include <locale.h>

enum packing {
	PACKING_NONE,
	PACKING_GZIP,
	PACKING_COMPRESSED, // any other single stream: zstd, xz, bzip2, lz4
	PACKING_TAR,
	PACKING_INDEXED, // zip and 7z, whose directory comes last
	PACKING_PACKAGE, // a zip read by its directory alone, so that skipping a member is cheap
};

// Never PACKING_PACKAGE.
enum packing packing_of(struct stream *stream);

struct unpacker {
	const char *name;
	enum packing packing;
	const struct file *file; // what is packed, for the two packings that seek
	struct stream *stream;	 // the same for the others; it has not moved yet

	// The current member. A compressed stream has one, whose path is NULL.
	const char *member_path; // lent until the next member
	struct text member_name; // for messages: "a.zip:dir/b.etl"
	bool member_is_file;
	struct clrtrace_error *error; // why the members ended early
	uint64_t position;	      // in `file`

	struct archive *archive;
	locale_t utf8; // or 0, if the system lacks it
	struct inflater inflater;
	uint8_t *block;
	uint64_t member_offset;
	struct cursor unread; // of the last block that was unpacked
	bool ended;	      // no member can follow
};

void unpacker_deinit(struct unpacker *unpacker);

// Moves to the next member. False at the end, and after an error.
bool unpacker_next(struct unpacker *unpacker);

// A stream_source for the current member, whose context is the unpacker.
MUST_USE struct clrtrace_error *unpacker_read(void *context, void *to, size_t size, size_t *got);

// Writes a zip whose members are named after the files, and commits `out`. A file that still grows
// is packed as far as it has come.
MUST_USE struct clrtrace_error *zip_write(const char *const *paths, size_t count, struct out *out);
