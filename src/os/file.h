// A regular file that is read at any offset: one on disk, or an unlinked temporary one.
// Reads use pread and never mmap, so a file that shrinks gives an error and not a signal.
#pragma once

#include "base/error.h"

struct file {
	int fd;
	uint64_t start; // where in `fd` its bytes begin: 0 unless it is a slice
	uint64_t size;
	char name[]; // for messages
};

// Opens regular files only, and never blocks on a pipe or a device: a path may come from a trace.
MUST_USE struct clrtrace_error *file_open(const char *path, struct file **file);

// Opens what the user named, for file_read_next(): also a pipe or a device, or standard input as
// "-". The size of those is 0.
MUST_USE struct clrtrace_error *file_open_sequential(const char *path, struct file **file);

// An empty file for this user alone, to be written with write_all(). It replaces any earlier one.
MUST_USE struct clrtrace_error *file_create(const char *path, struct file **file);

// An empty file in the temporary folder that has no name there.
MUST_USE struct clrtrace_error *file_create_temporary(const char *name, struct file **file);

// The same for a few bytes, with no need of that folder.
MUST_USE struct clrtrace_error *file_create_in_memory(const char *name, struct file **file);

// A part of `whole` as a file of its own, which may outlive it. A range outside it is an error.
MUST_USE struct clrtrace_error *file_slice(const struct file *whole, uint64_t offset, uint64_t size,
					   const char *name, struct file **file);

void file_close(struct file *file);
DEFINE_AUTO(file_close, struct file)

// Reads exactly `size` bytes.
MUST_USE struct clrtrace_error *file_read(const struct file *file, uint64_t offset, void *to,
					  size_t size);

// The same into new memory, once the range is known to lie in the file. The caller frees `*bytes`.
MUST_USE struct clrtrace_error *file_load(const struct file *file, uint64_t offset, uint64_t size,
					  uint8_t **bytes);

// Reads on from where the last call ended, which is `offset`. `*got` is 0 at the end.
MUST_USE struct clrtrace_error *file_read_next(const struct file *file, uint64_t offset, void *to,
					       size_t size, size_t *got);

// For temporary files.
MUST_USE struct clrtrace_error *file_append(struct file *file, const void *bytes, size_t size);

// Makes `path` a symbolic link to the open file, which needs no name of its own. The link works in
// this process and its forks, and only if file_can_link(). Both leave the cause of false in errno.
bool file_link(const struct file *file, const char *path);
bool file_can_link(void);

// Writes all the bytes, or returns false with errno set.
bool write_all(int fd, const void *bytes, size_t size);

// $TMPDIR, or /tmp.
const char *temporary_folder(void);
