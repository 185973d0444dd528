// MSF 7, the container of a Windows PDB: numbered streams, each a list of blocks.
#pragma once

#include "base/cursor.h"
#include "os/file.h"

struct msf {
	const struct file *file;
	uint32_t block_size;
	uint32_t stream_count;
	struct msf_stream *streams;
	uint8_t *directory;
};

// `file` is borrowed. The error is CLRTRACE_ERROR_UNSUPPORTED if it is no MSF 7 file at all, such
// as a portable PDB. After an error too, `msf` needs msf_deinit().
MUST_USE struct clrtrace_error *msf_init(struct msf *msf, const struct file *file);
void msf_deinit(struct msf *msf);

// Part of a stream. It is empty if there is no such stream.
struct msf_range {
	uint32_t stream;
	uint64_t offset, size;
};

struct msf_range msf_whole(const struct msf *msf, uint32_t stream);

// All zero is empty.
struct msf_bytes {
	uint8_t *memory;
	struct cursor cursor;
};

void msf_bytes_deinit(struct msf_bytes *bytes);

MUST_USE struct clrtrace_error *msf_load(const struct msf *msf, struct msf_range range,
					 struct msf_bytes *bytes);

// "FILE: WHAT is damaged".
RETURNS_ERROR struct clrtrace_error *msf_damaged(const struct msf *msf, const char *what);
