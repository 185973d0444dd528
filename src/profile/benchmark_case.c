#include "profile/benchmark_case.h"

// NULL for the default job, and for an unknown one.
static const char *own_job(struct benchmark_case measured)
{
	return same_text(measured.job, "Default") || same_text(measured.job, "DefaultJob")
		       ? NULL
		       : measured.job;
}

int benchmark_case_order(struct benchmark_case a, struct benchmark_case b)
{
	int order = compare_text(a.name, b.name);
	return order ? order : compare_text(own_job(a), own_job(b));
}

void text_add_case(struct text *text, struct benchmark_case measured)
{
	text_add(text, measured.name ? measured.name : "unnamed");
	if (own_job(measured))
		text_printf(text, ", job %s", measured.job);
}

const char *benchmark_case_label(struct arena *arena, struct benchmark_case measured)
{
	SCOPED(text_deinit) struct text label = {0};
	text_add_case(&label, measured);
	return label.failed ? NULL : arena_string(arena, text_string(&label));
}

const char *benchmark_case_parameters(struct benchmark_case measured, size_t *size)
{
	// The name of an F# method may have parentheses of its own.
	const char *name = measured.name, *open = name ? strstr(name, ": ") : NULL;
	if (!open || name[strlen(name) - 1] != ')')
		return NULL;
	while (open > name && *open != '(')
		open--;
	if (*open != '(')
		return NULL;
	*size = strlen(open) - strlen("()");
	return open + 1;
}

// The last `part` that begins in `start` up to `end`, or NULL.
static const char *find_last(const char *start, const char *end, const char *part)
{
	const char *last = NULL;
	for (const char *at = start; (at = strstr(at, part)) && at < end; at++)
		last = at;
	return last;
}

// Windows keeps the quotes around an argument, and Linux does not.
static struct clrtrace_error *copy_argument(struct arena *arena, const char *start, const char *end,
					    const char **value)
{
	size_t size = (size_t)(end - start);
	size_t quoted = size >= 2 && *start == '"' && end[-1] == '"';
	char *copy = arena_copy(arena, start + quoted, size - 2 * quoted);
	TRY_ALLOC(copy);
	char *to = copy;
	for (const char *from = copy; *from; from++) {
		from += quoted && starts_with(from, "\\\"");
		*to++ = *from;
	}
	*to = '\0';
	*value = *copy ? copy : NULL;
	return NULL;
}

// The line ends with "--benchmarkName NAME --job JOB --benchmarkId N". Both may hold spaces.
struct clrtrace_error *benchmark_case_complete(struct benchmark_case *measured,
					       const char *command_line, struct arena *arena)
{
	static const char name_option[] = "--benchmarkName ", job_option[] = " --job ";
	const char *name = command_line ? strstr(command_line, name_option) : NULL;
	if (!name)
		return NULL;
	name += strlen(name_option);
	const char *end = name + strlen(name), *id = find_last(name, end, " --benchmarkId ");
	const char *job = find_last(name, id ? id : end, job_option);
	if (!measured->name)
		TRY(copy_argument(arena, name, job ? job : name + strcspn(name, " "),
				  &measured->name));
	if (measured->job || !job)
		return NULL;
	job += strlen(job_option);
	return copy_argument(arena, job, id ? MAX(id, job) : end, &measured->job);
}

struct clrtrace_error *case_pattern_compile(const char *what, const char *source,
					    struct pattern **pattern)
{
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = pattern_compile(what, source, pattern);
	// The value of a parameter can be any text.
	if (error && error->code == CLRTRACE_ERROR_USAGE && strstr(source, ": "))
		return pattern_of_text(source, pattern);
	return TAKE(error);
}

bool case_matches(struct pattern *pattern, struct benchmark_case measured)
{
	if (!pattern)
		return true;
	SCOPED(text_deinit) struct text label = {0};
	text_add_case(&label, measured);
	if (label.failed)
		pattern_lacked_memory(pattern);
	const char *texts[] = {measured.name, measured.job, text_string(&label)};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (texts[i] && (strstr(texts[i], pattern_source(pattern)) ||
				 pattern_matches(pattern, texts[i])))
			return true;
	}
	return false;
}
