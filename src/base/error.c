#include "base/error.h"

#include <errno.h>
#include <signal.h> // for sig_atomic_t alone: the handlers are in src/os
#include <stdarg.h>
#include <stdio.h>

#undef error_no_memory
#undef error_new
#undef error_errno

enum {
	MESSAGE_SIZE = 4096
};

static struct clrtrace_error no_memory = {CLRTRACE_ERROR_NO_MEMORY, "out of memory", false};
static struct clrtrace_error interrupted = {CLRTRACE_ERROR_INTERRUPTED, "interrupted", false};
static volatile sig_atomic_t interrupt_requested;

struct clrtrace_error *error_no_memory(void)
{
	return &no_memory;
}

struct clrtrace_error *error_new(enum clrtrace_code code, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	size_t size = strlen(message) + 1;
	struct clrtrace_error *error = malloc(sizeof(*error) + size);
	if (!error)
		return &no_memory;
	*error = (struct clrtrace_error){code, memcpy(error + 1, message, size), false};
	return error;
}

struct clrtrace_error *error_as_cut(struct clrtrace_error *error)
{
	if (!error_is_fatal(error))
		error->cut = true;
	return error;
}

struct clrtrace_error *error_errno(enum clrtrace_code code, const char *format, ...)
{
	int number = errno;
	if (number == ENOMEM)
		return &no_memory;
	TRY(interrupt_check());
	char text[MESSAGE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return error_new(code, "%s: %s", text, strerror(number));
}

bool error_is_fatal(const struct clrtrace_error *error)
{
	return error &&
	       (error->code == CLRTRACE_ERROR_NO_MEMORY || error->code == CLRTRACE_ERROR_OUTPUT ||
		error->code == CLRTRACE_ERROR_INTERRUPTED);
}

bool error_keep(struct clrtrace_error **first, struct clrtrace_error *error)
{
	if (*first)
		clrtrace_error_free(error);
	else
		*first = error;
	return *first != NULL;
}

enum clrtrace_code clrtrace_error_code(const struct clrtrace_error *error)
{
	return error->code;
}

const char *clrtrace_error_message(const struct clrtrace_error *error)
{
	return error->message;
}

void clrtrace_error_free(struct clrtrace_error *error)
{
	if (error != &no_memory && error != &interrupted)
		free(error);
}

void interrupt_request(void)
{
	interrupt_requested = 1;
}

struct clrtrace_error *interrupt_check(void)
{
	return interrupt_requested ? &interrupted : NULL;
}
