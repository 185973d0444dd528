#include "commands/record/record.h"

#include "commands/record/attach.h"
#include "commands/record/benchmarks.h"
#include "commands/record/folder.h"
#include "commands/record/perf.h"
#include "commands/record/symbols.h"
#include "commands/record/watch.h"
#include "os/signals.h"
#include "parsers/input/archive.h"

#include <errno.h>

struct record_session {
	const struct record_options *options;
	const char *output;
	struct path_buffer default_output;
	struct out *device;	   // the output if it is a device or a pipe, which opens only once
	struct path_buffer folder; // "" until it is made
	bool keep_folder;	   // it holds a recording that no archive does
	struct record_manifest manifest;
	struct perf_recorder perf;
	struct record_watch watch;
	struct child program, watchdog;
	time_t began;
	struct attach_target running; // in place of the program
};

static void session_deinit(struct record_session *session)
{
	child_deinit(&session->watchdog);
	child_deinit(&session->program);
	perf_recorder_deinit(&session->perf);
	attach_deinit(&session->running);
	record_watch_deinit(&session->watch);
	if (!session->keep_folder)
		folder_remove(session->folder.text);
	out_close(session->device);
	signals_release();
}

// The program is forked first and held back, so that perf can attach before its first instruction,
// and so that its environment can depend on whether perf did. One byte on its link lets it go, and
// an errno comes back if it cannot be started.
static int become_program(void *context, int link)
{
	const struct record_session *session = context;
	bool eventpipe_samples = false;
	if (link_receive(link, &eventpipe_samples, sizeof(eventpipe_samples), WAIT_FOREVER) > 0) {
		int failure = record_set_environment(session->options, session->folder.text,
						     eventpipe_samples)
				      ? child_exec(session->options->command)
				      : ENOMEM;
		link_send(link, &failure, sizeof(failure));
	}
	return EXIT_FAILURE;
}

// Returns that errno, or 0. If a signal has ended the program already, waiting for it will say so.
static int release_program(const struct record_session *session)
{
	bool eventpipe_samples = !session->manifest.perf_samples;
	int failure = 0;
	link_send(session->program.link, &eventpipe_samples, sizeof(eventpipe_samples));
	link_receive(session->program.link, &failure, sizeof(failure), WAIT_FOREVER);
	return failure;
}

static struct clrtrace_error *choose_sampler(struct record_session *session)
{
	const struct record_options *options = session->options;
	if (options->sampler == RECORD_SAMPLER_EVENTPIPE)
		return NULL;
	session->perf =
		(struct perf_recorder){.options = options,
				       .target = options->pid ? options->pid : session->program.pid,
				       .data = path_printf("%s/perf.data", session->folder.text)};
	TRY(perf_recorder_start(&session->perf));
	session->manifest.perf_samples = session->perf.process.pid;
	if (session->manifest.perf_samples)
		return NULL;

	const char *failure = session->manifest.perf_failure = session->perf.failure;
	if (options->sampler == RECORD_SAMPLER_PERF)
		return error_new(CLRTRACE_ERROR_OUTPUT, "perf cannot be used: %s", failure);
	invocation_warn(
		session->options->invocation,
		"perf cannot be used (%s); falling back to EventPipe's samples, which are taken "
		"only at safe points",
		failure);
	return NULL;
}

static void describe_archive(const struct record_session *session, const struct record_files *files)
{
	size_t traces = files->traces;
	bool perf = session->manifest.perf_samples;
	if (traces)
		invocation_warn(session->options->invocation,
				"wrote %s: %zu .NET process%s, sampled by %s", session->output,
				traces, traces == 1 ? "" : "es", perf ? "perf" : "EventPipe");
	else
		invocation_warn(session->options->invocation,
				"wrote %s: no .NET runtime wrote a trace, so it holds %s",
				session->output, perf ? "only perf's samples" : "no samples");
}

// For a failure that is no reason to give up the recording.
static void warn_of(const struct record_session *session, struct clrtrace_error *error)
{
	if (error)
		invocation_warn(session->options->invocation, "%s", error->message);
	clrtrace_error_free(error);
}

static void complete_folder(struct record_session *session)
{
	const struct record_options *options = session->options;
	const char *folder = session->folder.text;
	if (options->code && !options->pid)
		record_remove_perf_maps(folder, session->began);
	// After that, as only its trace shows that a process's map is ours.
	if (options->benchmarks_only && session->manifest.end)
		warn_of(session, record_keep_benchmarks(folder, options->invocation));
	struct path_buffer root = {""};
	if (options->pid)
		root = proc_root(&session->running.client.process);
	struct record_symbols_options symbols = {.folder = folder,
						 .root = *root.text ? root.text : NULL,
						 .code = options->code || options->pid,
						 .sources = options->sources};
	record_store_symbols(&symbols, options->invocation);
	if (path_exists(path_printf("%s/" RECORD_SYMBOLS_NAME, folder).text))
		folder_remove(path_printf("%s/" WATCH_COPIES_FOLDER, folder).text);
}

static struct clrtrace_error *deliver(struct record_session *session)
{
	complete_folder(session);
	SCOPED(record_files_deinit) struct record_files files = {0};
	TRY(record_files_init(&files, session->folder.text));
	AUTO(out_close) struct out *out = TAKE(session->device);
	if (!out)
		TRY(out_open(session->output, &out));
	TRY(zip_write(files.paths.items, files.paths.count, out));
	session->keep_folder = false;
	describe_archive(session, &files);
	return NULL;
}

// Takes over the reason why there is no archive, and adds what there is instead.
static struct clrtrace_error *undelivered(const struct record_session *session,
					  struct clrtrace_error *error)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *reason = error;
	if (!path_exists(session->folder.text))
		return error_new(
			CLRTRACE_ERROR_OUTPUT,
			"the recording is lost: its folder %s was removed while the program "
			"ran. Put -o where the program does not clean up",
			session->folder.text);
	return error_new(CLRTRACE_ERROR_OUTPUT,
			 "%s; the recording is kept in the folder %s, which every command reads",
			 reason->message, session->folder.text);
}

// The watchdog's link closes only when the recorder dies, since a living one kills it first.
static int become_watchdog(void *context, int link)
{
	struct record_session *session = context;
	if (link_receive(link, &(char){0}, 1, WAIT_FOREVER) != 0)
		return EXIT_FAILURE;
	perf_recorder_await(&session->perf);
	struct clrtrace_error *error = deliver(session);
	if (error)
		invocation_warn(session->options->invocation, "%s",
				undelivered(session, error)->message);
	else
		folder_remove(session->folder.text);
	return EXIT_SUCCESS;
}

static struct clrtrace_error *create_folder(struct record_session *session)
{
	const char *output = session->options->output;
	session->output = output ? output : session->default_output.text;
	if (!output)
		return record_folder_create_named(session->manifest.command[0],
						  &session->default_output, &session->folder);
	if (same_text(output, "-"))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"the archive cannot go to standard output, which is the program's");
	// Better to learn before the run than after it that this fails.
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(output, &out));
	if (out->in_place)
		session->device = TAKE(out);
	// There is no room beside a device.
	return record_folder_create(session->device ? NULL : output, &session->folder);
}

static struct clrtrace_error *fill_manifest(struct record_session *session)
{
	struct record_manifest *manifest = &session->manifest;
	const struct attach_target *running = session->options->pid ? &session->running : NULL;
	manifest->no_rundown =
		!running && !record_wants_rundown(session->options, !manifest->perf_samples);
	manifest->costly_options = session->options->costly_options;
	manifest->settings = &session->watch.settings;
	return record_settings_add(&session->watch.settings, 0,
				   running ? &running->client.environment : NULL,
				   &session->watch.arena);
}

static struct clrtrace_error *start_watchdog(struct record_session *session)
{
	return child_start(&session->watchdog, (struct child_options){.kind = CHILD_WATCHDOG},
			   become_watchdog, session);
}

// Until the signals are held, one of them stops the recorder and the program never starts.
static struct clrtrace_error *prepare(struct record_session *session)
{
	TRY(create_folder(session));
	TRY(child_start(&session->program, (struct child_options){.kind = CHILD_PROGRAM},
			become_program, session));
	TRY(choose_sampler(session));
	TRY(fill_manifest(session));
	TRY(record_write_manifest(&session->manifest, session->folder.text));
	session->began = time(NULL);
	signals_hold();
	TRY(interrupt_check());
	return start_watchdog(session);
}

static void stop_perf(struct record_session *session)
{
	if (!perf_recorder_stop(&session->perf))
		invocation_warn(session->options->invocation,
				"perf ended early (%s), so samples may be missing",
				session->perf.failure);
}

static struct child_exit follow_program(struct record_session *session)
{
	struct record_watch *watch = &session->watch;
	watch->folder = session->folder.text;
	watch->program = session->program.pid;
	watch->holds_pdbs = session->options->sources;
	watch->holds_images =
		session->manifest.no_rundown || session->options->code || watch->holds_pdbs;
	struct clrtrace_error *error = NULL;
	do
		error = error ? error : record_watch_look(watch);
	while (signals_forward(&session->program, WATCH_INTERVAL_MS));
	warn_of(session, error);
	return child_wait(&session->program, WAIT_FOREVER);
}

static struct clrtrace_error *conclude(struct record_session *session)
{
	size_t unfinished = 0;
	struct clrtrace_error *error = record_folder_settle(session->folder.text, &unfinished);
	if (unfinished)
		invocation_warn(session->options->invocation,
				"%zu .NET process%s still running; the recording ends here",
				unfinished, unfinished == 1 ? " is" : "es are");
	// Also after an error, so that the folder holds a finished perf.data.
	stop_perf(session);
	TRY(error);
	warn_of(session, record_watch_conclude(&session->watch, session->options->invocation));
	TRY(record_write_manifest(&session->manifest, session->folder.text));
	return deliver(session);
}

static struct clrtrace_error *record_running(struct record_session *session)
{
	struct attach_target *target = &session->running;
	TRY(attach_open(target, session->options));
	session->manifest.command = target->command.items;
	TRY(create_folder(session));
	signals_hold();
	TRY(interrupt_check());
	TRY(attach_prepare(target, session->folder.text));
	TRY(choose_sampler(session));
	TRY(attach_start(target, !session->manifest.perf_samples));
	TRY(fill_manifest(session));
	TRY(record_write_manifest(&session->manifest, session->folder.text));
	TRY(start_watchdog(session));

	session->keep_folder = true;
	struct clrtrace_error *error = attach_wait(target);
	stop_perf(session);
	error_keep(&error, attach_finish(target));
	if (!error)
		error = deliver(session);
	return error ? undelivered(session, error) : NULL;
}

struct clrtrace_error *record_run(const struct record_options *options,
				  struct record_result *result)
{
	TRY(record_check_providers(options));
	SCOPED(session_deinit)
	struct record_session session = {.options = options, .manifest.command = options->command};
	if (options->pid)
		return record_running(&session);
	TRY(prepare(&session));
	result->start_errno = release_program(&session);
	if (result->start_errno)
		return result->start_errno == ENOMEM ? error_no_memory() : NULL;
	session.keep_folder = true;
	result->end = follow_program(&session);
	session.manifest.end = &result->end;
	struct clrtrace_error *error = conclude(&session);
	return error ? undelivered(&session, error) : NULL;
}
