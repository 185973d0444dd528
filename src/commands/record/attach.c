#include "commands/record/attach.h"

#include "os/signals.h"
#include "os/system.h"

enum {
	FIRST_WITH_SNAPSHOTS = 8, // major version of the runtime
	POLL_MS = 50,
};

static struct clrtrace_error *read_command(struct attach_target *target)
{
	struct text *line = &target->command_line;
	if (!proc_read(&target->client.process, "cmdline", line))
		return error_errno(CLRTRACE_ERROR_INPUT, "cannot look into process %d",
				   target->options->pid);
	// A process that has rewritten its title may have left out the last zero.
	for (size_t at = 0; at < line->size; at += strlen(line->bytes + at) + 1)
		TRY(vec_push(&target->command, line->bytes + at));
	if (!target->command.count)
		TRY(vec_push(&target->command, "dotnet"));
	return vec_push(&target->command, NULL);
}

struct clrtrace_error *attach_open(struct attach_target *target,
				   const struct record_options *options)
{
	target->options = options;
	TRY(ipc_client_open(&target->client, options->pid));
	return read_command(target);
}

void attach_deinit(struct attach_target *target)
{
	clrtrace_error_free(ipc_session_stop(&target->session, &target->client));
	code_snapshots_deinit(&target->snapshots);
	ipc_client_deinit(&target->client);
	vec_free(&target->command);
	text_deinit(&target->command_line);
}

// Passes on a fatal error. Any other costs only a part of the recording, and becomes a warning.
static struct clrtrace_error *tolerate(const struct attach_target *target, const char *loss,
				       struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error))
		return error;
	invocation_warn(target->options->invocation, "%s: %s", loss, error->message);
	clrtrace_error_free(error);
	return NULL;
}

// A whole rundown lists every precompiled method that is loaded, run or not, which can take
// seconds. Beside perf's mappings and a snapshot, that adds nothing. .NET 8 offers only all or
// none, and none would cost the IL maps, and the ids that tell generic instantiations apart.
static bool needs_whole_rundown(const struct attach_target *target, bool eventpipe_samples)
{
	return !target->takes_snapshots || target->client.major < IPC_FIRST_WITH_CHOICES ||
	       record_wants_rundown(target->options, eventpipe_samples);
}

// A session cannot be changed, so one that does not fit is replaced.
struct clrtrace_error *attach_start(struct attach_target *target, bool eventpipe_samples)
{
	bool whole_rundown = needs_whole_rundown(target, eventpipe_samples);
	if (target->session.file && target->whole_rundown == whole_rundown &&
	    target->eventpipe_samples == eventpipe_samples)
		return NULL;
	TRY(ipc_session_stop(&target->session, &target->client));
	target->whole_rundown = whole_rundown;
	target->eventpipe_samples = eventpipe_samples;

	SCOPED(text_deinit) struct text providers = {0};
	TRY(record_list_providers(target->options, eventpipe_samples, &providers));
	struct ipc_tracing tracing = {
		.providers = text_string(&providers),
		.whole_rundown = whole_rundown,
		.stacks = record_wants_event_stacks(target->options, eventpipe_samples),
	};
	struct path_buffer path =
		path_printf("%s/%d.nettrace", target->folder, target->options->pid);
	return ipc_session_start(&target->session, &target->client, &tracing, path.text);
}

struct clrtrace_error *attach_prepare(struct attach_target *target, const char *folder)
{
	target->folder = folder;
	target->has_own_map = snapshot_would_disturb(&target->client);
	bool too_old = target->client.major < FIRST_WITH_SNAPSHOTS;
	target->takes_snapshots = !target->has_own_map && !too_old;
	if (too_old && !target->has_own_map)
		invocation_warn(
			target->options->invocation,
			"a runtime before .NET 8 gives no code bytes, and names its earlier "
			"code only when the recording ends");
	bool eventpipe_samples = target->options->sampler == RECORD_SAMPLER_EVENTPIPE;
	TRY(attach_start(target, eventpipe_samples));
	if (!target->takes_snapshots)
		return NULL;
	struct clrtrace_error *error = snapshot_take(&target->snapshots, &target->client, folder);
	target->takes_snapshots = !error;
	TRY(tolerate(target, "there will be no code bytes", error));
	return attach_start(target, eventpipe_samples);
}

static bool has_ended(const struct attach_target *target)
{
	return target->session.link < 0 || !proc_is_running(&target->client.process);
}

struct clrtrace_error *attach_wait(struct attach_target *target)
{
	const struct record_options *options = target->options;
	if (options->duration_ms)
		invocation_warn(options->invocation, "recording process %d for %g s", options->pid,
				(double)options->duration_ms / 1000);
	else
		invocation_warn(options->invocation, "recording process %d until Ctrl-C",
				options->pid);
	int64_t deadline = options->duration_ms ? monotonic_ms() + options->duration_ms : INT64_MAX;
	for (int64_t left_ms; (left_ms = deadline - monotonic_ms()) > 0 && !signals_take_stop();) {
		TRY(ipc_session_save(&target->session, (int)MIN(left_ms, POLL_MS)));
		if (has_ended(target)) {
			invocation_warn(options->invocation,
					"process %d has ended, or has closed the session",
					options->pid);
			break;
		}
	}
	return NULL;
}

// A process that was killed gives no rundown, so only its own files can name its earlier code.
static struct clrtrace_error *add_own_code(struct attach_target *target)
{
	TRY(tolerate(target,
		     "the process's own perf map or jitdump stays on, and gives no code bytes",
		     snapshot_copy_own(&target->snapshots, &target->client, target->folder)));
	if (target->snapshots.merged || !has_ended(target))
		return NULL;
	return tolerate(target, "earlier code may have no name",
			snapshot_copy_own_map(&target->client, target->folder));
}

static struct clrtrace_error *add_last_code(struct attach_target *target)
{
	if (target->has_own_map)
		return add_own_code(target);
	if (!target->takes_snapshots || has_ended(target) ||
	    snapshot_would_disturb(&target->client))
		return NULL;
	return tolerate(target, "code that was compiled during the recording has no bytes",
			snapshot_take(&target->snapshots, &target->client, target->folder));
}

struct clrtrace_error *attach_finish(struct attach_target *target)
{
	struct clrtrace_error *error = add_last_code(target);
	error_keep(&error, tolerate(target, "the rundown may be cut",
				    ipc_session_stop(&target->session, &target->client)));
	return error;
}
