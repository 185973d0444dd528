#include "commands/record/record.h"

#include "commands/record/environment.h"
#include "commands/record/manifest.h"
#include "commands/record/perf.h"
#include "commands/record/program.h"
#include "os/child.h"
#include "os/out.h"
#include "parsers/input/archive.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define PERF_DATA_NAME "perf.data"

struct recorder {
	const struct record_options *options;
	struct text output;
	struct out
		*device; // the output, if it is a device or a pipe: a pipe can be opened only once
	struct record_folder folder;
	bool keep_folder; // it holds a recording that no archive does
	struct record_manifest manifest;
	struct program program;
	struct perf_recorder perf;
	struct child watchdog;
};

static void recorder_deinit(struct recorder *recorder)
{
	child_deinit(&recorder->watchdog);
	program_deinit(&recorder->program);
	perf_recorder_deinit(&recorder->perf);
	if (!recorder->keep_folder)
		record_folder_remove(&recorder->folder);
	out_close(recorder->device);
	text_deinit(&recorder->output);
}

PRINTF_LIKE(2, 3) static void notify(const struct recorder *recorder, const char *format, ...)
{
	char line[PATH_MAX + 256];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	recorder->options->notify(recorder->options->context, line);
}

static struct clrtrace_error *choose_sampler(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	if (options->sampler == RECORD_SAMPLER_EVENTPIPE)
		return NULL;
	char path[sizeof(recorder->folder.path) + sizeof(PERF_DATA_NAME)];
	snprintf(path, sizeof(path), "%s/" PERF_DATA_NAME, recorder->folder.path);
	TRY(perf_recorder_start(&recorder->perf, options, recorder->program.process.pid, path));
	recorder->manifest.perf_samples = recorder->perf.process.pid;
	if (recorder->manifest.perf_samples)
		return NULL;

	const char *failure = recorder->manifest.perf_failure = recorder->perf.failure;
	if (options->sampler == RECORD_SAMPLER_PERF)
		return error_new(CLRTRACE_ERROR_OUTPUT, "perf cannot be used: %s", failure);
	notify(recorder,
	       "perf cannot be used (%s); falling back to EventPipe's samples, which are taken "
	       "only at safe points",
	       failure);
	return NULL;
}

static void describe_archive(const struct recorder *recorder, const struct record_files *files)
{
	size_t traces = 0;
	for (size_t i = 0; i < files->paths.count; i++)
		traces += ends_with_nocase(files->paths.items[i], ".nettrace");
	bool perf = recorder->manifest.perf_samples;
	if (traces)
		notify(recorder, "wrote %s: %zu .NET process%s, sampled by %s",
		       recorder->output.bytes, traces, traces == 1 ? "" : "es",
		       perf ? "perf" : "EventPipe");
	else
		notify(recorder, "wrote %s: no .NET runtime wrote a trace, so it holds %s",
		       recorder->output.bytes, perf ? "only perf's samples" : "no samples");
}

static struct clrtrace_error *deliver(struct recorder *recorder)
{
	SCOPED(record_files_deinit) struct record_files files = {0};
	TRY(record_files_init(&files, &recorder->folder));
	AUTO(out_close) struct out *out = TAKE(recorder->device);
	if (!out)
		TRY(out_open(recorder->output.bytes, &out));
	TRY(zip_write(files.paths.items, files.paths.count, out));
	recorder->keep_folder = false;
	describe_archive(recorder, &files);
	return NULL;
}

// Takes over the reason why there is no archive, and adds what there is instead.
static struct clrtrace_error *undelivered(const struct recorder *recorder,
					  struct clrtrace_error *error)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *reason = error;
	if (access(recorder->folder.path, F_OK) != 0)
		return error_new(
			CLRTRACE_ERROR_OUTPUT,
			"the recording is lost: its folder %s was removed while the program "
			"ran. Put -o where the program does not clean up",
			recorder->folder.path);
	return error_new(CLRTRACE_ERROR_OUTPUT,
			 "%s; the recording is kept in the folder %s, which every command reads",
			 reason->message, recorder->folder.path);
}

// The keeper's link closes only when the recorder dies, since a living one kills it first.
static _Noreturn void become_watchdog(struct recorder *recorder)
{
	setsid();
	char nothing = 0;
	if (read(recorder->watchdog.link, &nothing, 1) == 0) {
		perf_recorder_await(&recorder->perf);
		struct clrtrace_error *error = deliver(recorder);
		if (error)
			notify(recorder, "%s", undelivered(recorder, error)->message);
		else
			record_folder_remove(&recorder->folder);
	}
	_exit(EXIT_SUCCESS);
}

static struct clrtrace_error *create_folder(struct recorder *recorder)
{
	const char *output = recorder->options->output;
	if (!output)
		return record_folder_create_named(&recorder->folder, recorder->options->command[0],
						  &recorder->output);
	if (same_text(output, "-"))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"the archive cannot go to standard output, which is the program's");
	text_add(&recorder->output, output);
	TRY(text_check(&recorder->output));
	// Better to learn before the run than after it that this fails.
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(output, &out));
	if (out->in_place)
		recorder->device = TAKE(out);
	// There is no room beside a device.
	return record_folder_create(&recorder->folder, recorder->device ? NULL : output);
}

// Until the signals are blocked, one of them stops the recorder and the program never starts.
static struct clrtrace_error *prepare(struct recorder *recorder, const sigset_t *signals)
{
	TRY(create_folder(recorder));
	TRY(program_fork(&recorder->program, recorder->options, recorder->folder.path));
	TRY(choose_sampler(recorder));
	TRY(record_write_manifest(&recorder->manifest, &recorder->folder));
	sigprocmask(SIG_BLOCK, signals, NULL);
	TRY(interrupt_check());
	TRY(child_start(&recorder->watchdog, 0));
	if (!recorder->watchdog.pid)
		become_watchdog(recorder);
	return NULL;
}

static struct clrtrace_error *conclude(struct recorder *recorder)
{
	size_t unfinished = 0;
	struct clrtrace_error *error = record_folder_settle(&recorder->folder, &unfinished);
	if (unfinished)
		notify(recorder, "%zu .NET process%s still running; the recording ends here",
		       unfinished, unfinished == 1 ? " is" : "es are");
	// Also after an error, so that the folder holds a finished perf.data.
	if (!perf_recorder_stop(&recorder->perf))
		notify(recorder, "perf ended early (%s), so samples may be missing",
		       recorder->perf.failure);
	TRY(error);
	TRY(record_write_manifest(&recorder->manifest, &recorder->folder));
	return deliver(recorder);
}

static struct clrtrace_error *record(const struct record_options *options, const sigset_t *signals,
				     struct record_result *result)
{
	SCOPED(recorder_deinit)
	struct recorder recorder = {.options = options, .manifest.command = options->command};
	TRY(prepare(&recorder, signals));
	result->start_errno = program_release(&recorder.program, !recorder.manifest.perf_samples);
	if (result->start_errno)
		return result->start_errno == ENOMEM ? error_no_memory() : NULL;
	recorder.keep_folder = true;
	result->wait_status = program_wait(&recorder.program);
	recorder.manifest.wait_status = &result->wait_status;
	struct clrtrace_error *error = conclude(&recorder);
	return error ? undelivered(&recorder, error) : NULL;
}

struct clrtrace_error *record_run(const struct record_options *options,
				  struct record_result *result)
{
	*result = (struct record_result){0};
	TRY(record_check_providers(options));

	sigset_t signals = program_signals(), before;
	sigprocmask(SIG_SETMASK, NULL, &before);
	signal(SIGCHLD, SIG_DFL); // if it is ignored, the program's status is thrown away
	struct clrtrace_error *error = record(options, &signals, result);
	// What came after the program's end was meant to stop something that is now over.
	while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &before, NULL);
	return error;
}
