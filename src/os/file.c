#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Takes over `fd`.
static struct clrtrace_error *wrap(int fd, uint64_t size, const char *name, struct file **file)
{
	size_t name_size = strlen(name) + 1;
	*file = malloc(sizeof(**file) + name_size);
	if (!*file) {
		close(fd);
		return error_no_memory();
	}
	(*file)->fd = fd;
	(*file)->start = 0;
	(*file)->size = size;
	memcpy((*file)->name, name, name_size);
	return NULL;
}

struct clrtrace_error *file_open(const char *path, struct file **file)
{
	// Merely opening a device can act on it, so look first; and again, in case it was swapped.
	struct stat status;
	if (stat(path, &status) != 0)
		return error_errno(CLRTRACE_ERROR_INPUT, "%s", path);
	if (S_ISREG(status.st_mode)) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			return error_errno(CLRTRACE_ERROR_INPUT, "%s", path);
		if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
			return wrap(fd, (uint64_t)status.st_size, path, file);
		close(fd);
	}
	return error_new(CLRTRACE_ERROR_INPUT, "%s: not a regular file", path);
}

struct clrtrace_error *file_open_sequential(const char *path, struct file **file)
{
	bool standard = same_text(path, "-");
	const char *name = standard ? "standard input" : path;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return error_errno(CLRTRACE_ERROR_INPUT, "%s", name);
	struct stat status;
	bool regular = !standard && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	return wrap(fd, regular ? (uint64_t)status.st_size : 0, name, file);
}

struct clrtrace_error *file_create(const char *path, struct file **file)
{
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
	return fd < 0 ? error_errno(CLRTRACE_ERROR_OUTPUT, "cannot create %s", path)
		      : wrap(fd, 0, path, file);
}

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}

struct clrtrace_error *file_create_temporary(const char *name, struct file **file)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/clrtrace-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return error_errno(CLRTRACE_ERROR_OUTPUT,
				   "cannot create a temporary file in %s (TMPDIR picks the folder)",
				   temporary_folder());
	unlink(path);
	return wrap(fd, 0, name, file);
}

struct clrtrace_error *file_create_in_memory(const char *name, struct file **file)
{
	int fd = memfd_create(name, MFD_CLOEXEC);
	return fd < 0 ? error_errno(CLRTRACE_ERROR_OUTPUT, "cannot create a file for %s", name)
		      : wrap(fd, 0, name, file);
}

bool file_can_link(void)
{
	return access("/proc/self/fd", X_OK) == 0;
}

bool file_link(const struct file *file, const char *path)
{
	char target[32];
	snprintf(target, sizeof(target), "/proc/self/fd/%d", file->fd);
	return symlink(target, path) == 0;
}

static struct clrtrace_error *check_range(const struct file *file, uint64_t offset, uint64_t size)
{
	if (offset <= file->size && size <= file->size - offset)
		return NULL;
	return error_at(CLRTRACE_ERROR_INPUT, file->name, offset,
			"%" PRIu64 " bytes are needed, but the file ends at %" PRIu64, size,
			file->size);
}

struct clrtrace_error *file_slice(const struct file *whole, uint64_t offset, uint64_t size,
				  const char *name, struct file **file)
{
	TRY(check_range(whole, offset, size));
	int fd = fcntl(whole->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return error_errno(CLRTRACE_ERROR_INPUT, "%s", name);
	TRY(wrap(fd, size, name, file));
	(*file)->start = whole->start + offset;
	return NULL;
}

void file_close(struct file *file)
{
	if (file && file->fd >= 0)
		close(file->fd);
	free(file);
}

struct clrtrace_error *file_read(const struct file *file, uint64_t offset, void *to, size_t size)
{
	TRY(check_range(file, offset, size));
	for (size_t done = 0; done < size;) {
		TRY(interrupt_check());
		ssize_t got = pread(file->fd, (char *)to + done, size - done,
				    (off_t)(file->start + offset + done));
		if (got > 0)
			done += (size_t)got;
		else if (got == 0)
			return error_at(CLRTRACE_ERROR_INPUT, file->name, offset + done,
					"the file shrank while it was read");
		else if (errno != EINTR)
			return error_errno(CLRTRACE_ERROR_INPUT, "%s: at offset %" PRIu64,
					   file->name, offset + done);
	}
	return NULL;
}

struct clrtrace_error *file_read_next(const struct file *file, uint64_t offset, void *to,
				      size_t size, size_t *got)
{
	ssize_t count;
	while ((count = read(file->fd, to, size)) < 0 && errno == EINTR)
		TRY(interrupt_check());
	if (count < 0)
		return error_errno(CLRTRACE_ERROR_INPUT, "%s: at offset %" PRIu64, file->name,
				   offset);
	if (!count && offset < file->size)
		return error_at(CLRTRACE_ERROR_INPUT, file->name, offset,
				"the file shrank while it was read");
	*got = (size_t)count;
	return NULL;
}

struct clrtrace_error *file_load(const struct file *file, uint64_t offset, uint64_t size,
				 uint8_t **bytes)
{
	TRY(check_range(file, offset, size));
	AUTO(free) uint8_t *loaded = malloc(size ? size : 1);
	TRY_ALLOC(loaded);
	TRY(file_read(file, offset, loaded, size));
	*bytes = TAKE(loaded);
	return NULL;
}

bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)bytes + done, size - done);
		if (put < 0 && (errno != EINTR || interrupt_check()))
			return false;
		done += put < 0 ? 0 : (size_t)put;
	}
	return true;
}

struct clrtrace_error *file_append(struct file *file, const void *bytes, size_t size)
{
	if (!write_all(file->fd, bytes, size))
		return error_errno(CLRTRACE_ERROR_OUTPUT,
				   "cannot write a temporary file in %s (TMPDIR picks the folder)",
				   temporary_folder());
	file->size += size;
	return NULL;
}
