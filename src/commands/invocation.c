// What a running command may ask about how it was called.
#include "commands/command.h"
#include "commands/terminal.h"
#include "os/path.h"
#include "profile/method_pattern.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

static const struct given_option *find_given(const struct invocation *invocation, const char *name)
{
	vec_each(given, &invocation->given) {
		if (strcmp(given->option->name, name) == 0)
			return given;
	}
	return NULL;
}

bool option_given(const struct invocation *invocation, const char *name)
{
	return find_given(invocation, name);
}

const char *option_text(const struct invocation *invocation, const char *name)
{
	const struct given_option *given = find_given(invocation, name);
	return given ? given->value : NULL;
}

struct clrtrace_error *option_list(const struct invocation *invocation, const char *name,
				   text_list *values)
{
	vec_each(given, &invocation->given) {
		if (strcmp(given->option->name, name) == 0)
			TRY(vec_push(values, given->value));
	}
	return NULL;
}

struct clrtrace_error *option_uint(const struct invocation *invocation, const char *name,
				   uint64_t max, uint64_t *value)
{
	const char *text = option_text(invocation, name);
	if (!text)
		return NULL;
	char *end;
	errno = 0;
	uint64_t number =
		strtoull(text, &end, starts_with(text, "0x") || starts_with(text, "0X") ? 16 : 10);
	if (!isdigit((unsigned char)text[0]) || *end)
		return error_new(CLRTRACE_ERROR_USAGE, "--%s takes a whole number, not '%s'", name,
				 text);
	if (errno || number > max)
		return error_new(CLRTRACE_ERROR_USAGE, "--%s takes at most %" PRIu64 ", not %s",
				 name, max, text);
	*value = number;
	return NULL;
}

struct clrtrace_error *option_real(const struct invocation *invocation, const char *name,
				   double *value)
{
	const char *text = option_text(invocation, name);
	if (!text)
		return NULL;
	char *end;
	double number = strtod(text, &end);
	if (end == text || *end || !isfinite(number))
		return error_new(CLRTRACE_ERROR_USAGE, "--%s takes a number, not '%s'", name, text);
	*value = number;
	return NULL;
}

struct clrtrace_error *option_pattern(const struct invocation *invocation, const char *dashed,
				      struct pattern **pattern)
{
	const char *source = option_text(invocation, dashed + strlen("--"));
	return source ? pattern_compile(dashed, source, pattern) : NULL;
}

struct clrtrace_error *option_method_pattern(const struct invocation *invocation,
					     const char *dashed, struct pattern **pattern)
{
	const char *source = option_text(invocation, dashed + strlen("--"));
	return source ? method_pattern_compile(dashed, source, pattern) : NULL;
}

static bool is_an_input(const struct invocation *invocation, const char *path)
{
	static const char *const input_options[] = {"with", "base", "compare", "expect", "images"};
	struct path_status file = path_status(path);
	if (file.kind != PATH_FILE)
		return false;
	vec_each(operand, &invocation->operands) {
		if (same_file(file, path_status(*operand)))
			return true;
	}
	vec_each(given, &invocation->given) {
		for (size_t i = 0; i < COUNT_OF(input_options); i++) {
			if (strcmp(given->option->name, input_options[i]) == 0 &&
			    same_file(file, path_status(given->value)))
				return true;
		}
	}
	return false;
}

struct clrtrace_error *invocation_open_output(const struct invocation *invocation, struct out **out)
{
	const char *path = option_text(invocation, "output");
	if (path && is_an_input(invocation, path))
		return error_new(CLRTRACE_ERROR_USAGE, "-o %s would overwrite an input", path);
	return out_open(path, out);
}

struct page invocation_page(const struct invocation *invocation, struct out *out)
{
	return page_begin(out, invocation->format == FORMAT_MARKDOWN);
}

void invocation_warn(const struct invocation *invocation, const char *format, ...)
{
	if (option_given(invocation, "quiet"))
		return;
	SCOPED(text_deinit) struct text text = {0};
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	terminal_say(text_string(&text));
}
