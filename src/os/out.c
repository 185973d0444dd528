#include "os/out.h"

#include "os/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPORARY_PREFIX ".clrtrace-"

enum {
	BUFFER_SIZE = 128 * 1024,
	NAME_ATTEMPTS = 100
};

static struct clrtrace_error *cannot_write(const struct out *out)
{
	return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write %s",
			   out->path ? out->path : "the output");
}

static struct clrtrace_error *create(struct out **out)
{
	*out = calloc(1, sizeof(**out) + BUFFER_SIZE);
	TRY_ALLOC(*out);
	(*out)->at = (*out)->buffer = (char *)(*out + 1);
	(*out)->end = (*out)->buffer + BUFFER_SIZE;
	(*out)->fd = -1;
	return NULL;
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (int)(slash - path) + 1 : 0;
}

// Gives the output a hidden name beside its target: by linking its open file, else by creating one.
static struct clrtrace_error *name_temporary(struct out *out)
{
	char open_file[64], name[PATH_MAX + 64];
	snprintf(open_file, sizeof(open_file), "/proc/self/fd/%d", out->fd);
	bool linking = out->fd >= 0;
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		snprintf(name, sizeof(name), "%.*s" TEMPORARY_PREFIX "%d-%d.tmp",
			 folder_length(out->path), out->path, (int)getpid(), attempt);
		AUTO(free) char *copy = strdup(name);
		TRY_ALLOC(copy);
		if (!linking)
			out->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (linking ? linkat(AT_FDCWD, open_file, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0
			    : out->fd >= 0) {
			out->temporary = TAKE(copy);
			return NULL;
		}
		if (errno != EEXIST)
			break;
	}
	return cannot_write(out);
}

static struct clrtrace_error *open_file(struct out *out, const char *path)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	// /dev/stdout may lead to a regular file, yet that file is the shell's to replace.
	out->in_place = exists && (!S_ISREG(status.st_mode) || strcmp(path, "/dev/stdout") == 0 ||
				   starts_with(path, "/dev/fd/") || starts_with(path, "/proc/"));
	// A symbolic link stays, and its target is replaced.
	out->path = exists && !out->in_place ? realpath(path, NULL) : strdup(path);
	if (!out->path)
		return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write %s", path);
	if (out->in_place) {
		out->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
		return out->fd < 0 ? cannot_write(out) : NULL;
	}

	// A file without a name leaves nothing behind, even after SIGKILL.
	char folder[PATH_MAX + 2];
	snprintf(folder, sizeof(folder), "%.*s.", folder_length(out->path), out->path);
	if (file_can_link())
		out->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
	if (out->fd < 0)
		TRY(name_temporary(out));
	if (exists)
		fchmod(out->fd, status.st_mode & 0777);
	return NULL;
}

struct clrtrace_error *out_open(const char *path, struct out **out)
{
	AUTO(out_close) struct out *opened = NULL;
	TRY(create(&opened));
	if (path && strcmp(path, "-") != 0)
		TRY(open_file(opened, path));
	else
		opened->fd = STDOUT_FILENO;
	*out = TAKE(opened);
	return NULL;
}

struct clrtrace_error *out_open_memory(struct text *memory, struct out **out)
{
	TRY(create(out));
	(*out)->memory = memory;
	return NULL;
}

void out_fail(struct out *out, struct clrtrace_error *error)
{
	error_keep(&out->error, error);
}

static void deliver(struct out *out, const void *bytes, size_t size)
{
	if (error_keep(&out->error, interrupt_check()))
		return;
	out->written_bytes += size;
	if (out->on_large && out->written_bytes > out->large_bytes) {
		out->on_large(out->large_context);
		out->on_large = NULL;
	}
	if (out->memory) {
		text_add_bytes(out->memory, bytes, size);
		out->error = text_check(out->memory);
	} else if (!write_all(out->fd, bytes, size)) {
		out->error = cannot_write(out);
	}
}

static void flush(struct out *out)
{
	deliver(out, out->buffer, (size_t)(out->at - out->buffer));
	out->at = out->buffer;
}

void out_write_slowly(struct out *out, const void *bytes, size_t size)
{
	flush(out);
	if (size < BUFFER_SIZE)
		out->at = mempcpy(out->at, bytes, size);
	else
		deliver(out, bytes, size);
}

void out_printf(struct out *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	size_t room = (size_t)(out->end - out->at);
	int size = vsnprintf(out->at, room, format, arguments);
	va_end(arguments);
	if (size >= 0 && (size_t)size < room) {
		out->at += size;
		return;
	}
	SCOPED(text_deinit) struct text text = {0};
	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	out_fail(out, text_check(&text));
	out_write_slowly(out, text_string(&text), text.size);
}

struct clrtrace_error *out_commit(struct out *out)
{
	flush(out);
	if (out->error)
		return TAKE(out->error);
	if (!out->path || out->in_place)
		return NULL;
	if (!out->temporary)
		TRY(name_temporary(out));
	// A network file system may report a full disk only on close.
	int closed = close(out->fd);
	out->fd = -1;
	if (closed != 0 || rename(out->temporary, out->path) != 0)
		return cannot_write(out);
	free(TAKE(out->temporary));
	return NULL;
}

void out_close(struct out *out)
{
	if (!out)
		return;
	if (out->path && out->fd >= 0)
		close(out->fd);
	if (out->temporary)
		unlink(out->temporary);
	free(out->temporary);
	free(out->path);
	clrtrace_error_free(out->error);
	free(out);
}

bool out_is_terminal(const struct out *out)
{
	return out->fd >= 0 && isatty(out->fd);
}

size_t out_terminal_columns(const struct out *out)
{
	struct winsize window;
	return ioctl(out->fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

struct clrtrace_error *out_copy_file(const struct file *from, const char *path)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	for (uint64_t done = 0; done < from->size; done += BUFFER_SIZE) {
		size_t size = (size_t)MIN(BUFFER_SIZE, from->size - done);
		TRY(file_read(from, done, out->buffer, size));
		deliver(out, out->buffer, size);
	}
	return out_commit(out);
}

static bool is_abandoned(const char *name)
{
	if (!starts_with(name, TEMPORARY_PREFIX) || !ends_with_nocase(name, ".tmp"))
		return false;
	long pid = strtol(name + strlen(TEMPORARY_PREFIX), NULL, 10);
	return pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

void out_remove_abandoned(const char *folder)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC folder_entry_list entries = {0};
	clrtrace_error_free(folder_list(folder, SIZE_MAX, &arena, &entries));
	vec_each(entry, &entries)
		if (is_abandoned(entry->name))
			unlink(entry->path);
}
