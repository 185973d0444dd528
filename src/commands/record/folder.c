#include "commands/record/folder.h"

#include "commands/record/record.h"
#include "os/system.h"
#include "parsers/record/manifest.h"
#include "render/json.h"

#include <errno.h>

enum {
	SETTLE_MS = 3000,
	SETTLE_POLL_MS = 20
};

static struct clrtrace_error *cannot_create(const char *path)
{
	return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot create the folder %s", path);
}

static struct clrtrace_error *prepare_for_runtimes(const char *folder)
{
	if (strstr(folder, RECORD_PID_PATTERN) || !utf8_valid(folder, strlen(folder)))
		return error_new(CLRTRACE_ERROR_OUTPUT,
				 ".NET cannot write traces in %s: the path must be UTF-8, and "
				 "without " RECORD_PID_PATTERN,
				 folder);
	struct path_buffer inner = path_printf("%s/" RECORD_TRACE_PATTERN, folder);
	return folder_create(inner) ? NULL : cannot_create(inner.text);
}

struct clrtrace_error *record_folder_create(const char *output, struct path_buffer *folder)
{
	struct path_buffer wanted =
		output ? path_printf("%s.partial-XXXXXX", output)
		       : path_printf("%s/clrtrace.partial-XXXXXX", temporary_folder());
	return folder_create_private(wanted, folder) ? prepare_for_runtimes(folder->text)
						     : cannot_create(wanted.text);
}

struct clrtrace_error *record_folder_create_named(const char *program, struct path_buffer *output,
						  struct path_buffer *folder)
{
	char now[32];
	strftime(now, sizeof(now), "%Y%m%d-%H%M%S",
		 localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
	// Of runs that start in one second, the first to make a name's folder has that name.
	for (int run = 1;; run++) {
		*output = run == 1 ? path_printf("%s-%s.clrtrace.zip", path_base(program), now)
				   : path_printf("%s-%s-%d.clrtrace.zip", path_base(program), now,
						 run);
		struct path_buffer wanted = path_printf("%s.partial-000000", output->text);
		if (!folder_create_private(wanted, folder)) {
			if (errno != EEXIST)
				return cannot_create(wanted.text);
		} else if (path_exists(output->text)) {
			folder_remove(folder->text);
		} else {
			return prepare_for_runtimes(folder->text);
		}
	}
}

struct clrtrace_error *record_write_manifest(const struct record_manifest *manifest,
					     const char *folder)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path_printf("%s/" RECORD_MANIFEST_NAME, folder).text, &out));

	struct json json = {.out = out, .line_depth = 1};
	json_begin_object(&json, NULL);
	json_text(&json, "schema", RECORD_SCHEMA);
	json_text(&json, "clrtrace", CLRTRACE_VERSION);
	json_begin_list(&json, "command");
	for (const char *const *word = manifest->command; *word; word++)
		json_text(&json, NULL, *word);
	json_end_list(&json);
	json_text(&json, "sampler",
		  sampler_name(manifest->perf_samples ? SAMPLER_PERF : SAMPLER_EVENTPIPE));
	json_text(&json, RECORD_KEY_PERF_FAILURE, manifest->perf_failure);
	struct child_exit end = manifest->end ? *manifest->end : (struct child_exit){.status = -1};
	json_uint_if(&json, "exit_status", end.status >= 0, (uint64_t)end.status);
	json_uint_if(&json, "signal", end.signal, (uint64_t)end.signal);
	json_bool(&json, "rundown", !manifest->no_rundown);
	json_texts(&json, "costly_options", manifest->costly_options.items,
		   manifest->costly_options.count);
	if (manifest->settings)
		record_settings_write(manifest->settings, &json);
	json_end_object(&json);
	return out_commit(out);
}

static int compare_paths(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	int manifest_first = same_text(path_base(b), RECORD_MANIFEST_NAME) -
			     same_text(path_base(a), RECORD_MANIFEST_NAME);
	return manifest_first ? manifest_first : strverscmp(a, b);
}

static struct clrtrace_error *add_file(void *context, struct tree_entry *entry)
{
	struct record_files *files = context;
	// A file that was left out here would be removed with the folder.
	if (entry->problem)
		return error_new(CLRTRACE_ERROR_OUTPUT, "cannot read %s: %s", entry->path,
				 strerror(entry->problem));
	if (entry->kind != PATH_FILE)
		return NULL;
	struct path_status status = path_status(entry->path);
	if (status.kind && !status.size)
		return NULL;
	files->traces += ends_with_nocase(entry->name, ".nettrace");
	const char *path = arena_string(&files->arena, entry->path);
	TRY_ALLOC(path);
	return vec_push(&files->paths, path);
}

struct clrtrace_error *record_files_init(struct record_files *files, const char *folder)
{
	TRY(tree_walk(folder, add_file, files));
	vec_sort(&files->paths, compare_paths);
	return NULL;
}

void record_files_deinit(struct record_files *files)
{
	vec_free(&files->paths);
	arena_deinit(&files->arena);
}

struct clrtrace_error *record_folder_settle(const char *folder, size_t *unfinished)
{
	for (int64_t deadline = monotonic_ms() + SETTLE_MS;; sleep_ms(SETTLE_POLL_MS)) {
		SCOPED(record_files_deinit) struct record_files files = {0};
		TRY(record_files_init(&files, folder));
		*unfinished = 0;
		vec_each(path, &files.paths)
			*unfinished +=
				ends_with_nocase(*path, ".nettrace") && path_has_writer(*path);
		if (!*unfinished || monotonic_ms() >= deadline)
			return NULL;
	}
}
