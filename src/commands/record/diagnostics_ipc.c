#include "commands/record/diagnostics_ipc.h"

#include "os/signals.h"
#include "os/system.h"

#include <errno.h>

enum {
	ANSWER_SECONDS = 5, // for a question that is no work
	WORK_SECONDS = 60,  // for a command, and for a pause in the rundown
	RUNDOWN_SECONDS = 600,
	POLL_MS = 50,
	PERF_MAP_JITDUMP = 2,
};

#define SCOPED_LINK SCOPED(proc_disconnect)

// ---- Commands ----

static struct clrtrace_error *cannot_connect(const struct ipc_client *client)
{
	int pid = client->process.pid;
	const char *path = client->socket.text;
	if (errno == ENOENT)
		return error_new(CLRTRACE_ERROR_INPUT,
				 "the diagnostics socket of process %d, %s, was removed; only a "
				 "restart makes a new one",
				 pid, path);
	if (errno == EPERM)
		return error_new(CLRTRACE_ERROR_INPUT,
				 "the diagnostics socket of process %d, %s, was replaced by "
				 "something else",
				 pid, path);
	return error_errno(CLRTRACE_ERROR_INPUT, "cannot connect to process %d at %s", pid, path);
}

static struct clrtrace_error *send_request(const struct ipc_client *client,
					   enum ipc_command command, const struct text *payload,
					   int *link)
{
	SCOPED(text_deinit) struct text message = {0};
	TRY(ipc_encode(command, payload, &message));
	*link = proc_connect(&client->process, client->socket.text, ANSWER_SECONDS * 1000);
	if (*link < 0)
		return cannot_connect(client);
	link_send(*link, message.bytes, message.size);
	return NULL;
}

static struct clrtrace_error *silent(const struct ipc_client *client, int seconds)
{
	return error_new(CLRTRACE_ERROR_INPUT,
			 "process %d did not answer on %s within %d seconds: it may be stopped, or "
			 "busy with another tool",
			 client->process.pid, client->socket.text, seconds);
}

// Takes no byte beyond the reply, since a stream may follow it.
static struct clrtrace_error *receive_reply(const struct ipc_client *client,
					    enum ipc_command command, int link,
					    struct ipc_reply *reply)
{
	int seconds = command == IPC_PROCESS_INFO_2 ? ANSWER_SECONDS : WORK_SECONDS;
	int64_t deadline = monotonic_ms() + (int64_t)seconds * 1000;
	uint8_t bytes[IPC_MESSAGE_BYTES_MAX];
	size_t received = 0, size = IPC_HEADER_BYTES;
	while (received < size) {
		TRY(interrupt_check());
		if (monotonic_ms() >= deadline)
			return silent(client, seconds);
		ptrdiff_t count = link_receive(link, bytes + received, size - received, POLL_MS);
		if (!count)
			break;
		received += (size_t)MAX(count, 0);
		if (received == IPC_HEADER_BYTES)
			TRY(ipc_reply_size(client->socket.text, cursor_over(bytes, received, 0),
					   &size));
	}
	if (!received)
		return error_new(CLRTRACE_ERROR_INPUT, "process %d closed %s without an answer",
				 client->process.pid, client->socket.text);
	return ipc_decode(client->socket.text, command, cursor_over(bytes, received, 0), reply);
}

static struct clrtrace_error *check_accepted(const struct ipc_client *client,
					     const struct ipc_reply *reply, const char *what)
{
	return reply->refusal ? error_new(CLRTRACE_ERROR_INPUT,
					  "process %d refused to %s (HRESULT 0x%08" PRIx32 ")",
					  client->process.pid, what, reply->refusal)
			      : NULL;
}

static struct clrtrace_error *call(const struct ipc_client *client, enum ipc_command command,
				   const struct text *payload, struct ipc_reply *reply)
{
	SCOPED_LINK int link = -1;
	TRY(send_request(client, command, payload, &link));
	return receive_reply(client, command, link, reply);
}

struct clrtrace_error *ipc_enable_jitdump(const struct ipc_client *client)
{
	SCOPED(text_deinit) struct text payload = {0};
	ipc_add_number(&payload, PERF_MAP_JITDUMP, 4);
	struct ipc_reply reply = {0};
	TRY(call(client, IPC_ENABLE_PERF_MAP, &payload, &reply));
	return check_accepted(client, &reply, "write a jitdump");
}

struct clrtrace_error *ipc_disable_perf_map(const struct ipc_client *client)
{
	struct ipc_reply reply = {0};
	TRY(call(client, IPC_DISABLE_PERF_MAP, &(struct text){0}, &reply));
	return check_accepted(client, &reply, "end its jitdump");
}

// ---- Finding the runtime ----

static const char *variable(const struct ipc_client *client, const char *prefix, const char *name)
{
	struct cursor c = cursor_over(client->environment.bytes, client->environment.size, 0);
	while (cursor_left(&c)) {
		bool wanted = cursor_accept_text(&c, prefix) && cursor_accept_text(&c, name) &&
			      cursor_accept_text(&c, "=");
		const char *value = cursor_string(&c);
		if (wanted && *value)
			return value;
	}
	return NULL;
}

const char *ipc_client_knob(const struct ipc_client *client, const char *knob)
{
	const char *value = variable(client, "DOTNET_", knob);
	return value ? value : variable(client, "COMPlus_", knob);
}

static struct clrtrace_error *cannot_inspect(const struct proc *process)
{
	int pid = process->pid;
	if (errno == ENOMEM)
		return error_no_memory();
	if (errno == ESRCH)
		return error_new(CLRTRACE_ERROR_INPUT, "no process has the id %d", pid);
	if ((errno == EACCES || errno == EPERM) && !proc_has_our_user(process))
		return error_new(CLRTRACE_ERROR_INPUT,
				 "process %d belongs to another user (uid %u): record as that "
				 "user, or as root with CAP_SYS_PTRACE",
				 pid, process->user);
	return error_errno(CLRTRACE_ERROR_INPUT, "cannot look into process %d", pid);
}

static struct clrtrace_error *explain_no_socket(const struct ipc_client *client)
{
	int pid = client->process.pid;
	SCOPED(text_deinit) struct text maps = {0};
	if (!proc_read(&client->process, "maps", &maps))
		return cannot_inspect(&client->process);
	// A single-file program has the runtime inside, and shows only its executable heap.
	if (!strstr(text_string(&maps), "/libcoreclr.so") &&
	    !strstr(text_string(&maps), "/memfd:doublemapper"))
		return error_new(CLRTRACE_ERROR_INPUT,
				 "process %d is no .NET process: it has not loaded the runtime",
				 pid);
	static const char *const knobs[] = {"EnableDiagnostics", "EnableDiagnostics_IPC"};
	for (size_t i = 0; i < COUNT_OF(knobs); i++) {
		const char *value = ipc_client_knob(client, knobs[i]);
		if (value && !strtoul(value, NULL, 16))
			return error_new(CLRTRACE_ERROR_INPUT,
					 "process %d has diagnostics off: it was started with "
					 "DOTNET_%s=0",
					 pid, knobs[i]);
	}
	return error_new(CLRTRACE_ERROR_INPUT,
			 "process %d has no diagnostics socket: its runtimeconfig.json turns "
			 "diagnostics off, or its TMPDIR is read-only, missing or too long a path",
			 pid);
}

struct clrtrace_error *ipc_client_open(struct ipc_client *client, int pid)
{
	struct proc *process = &client->process;
	if (!proc_open(process, pid) || !proc_read(process, "environ", &client->environment))
		return cannot_inspect(process);
	if (process->leader != pid)
		return error_new(CLRTRACE_ERROR_INPUT, "%d is a thread of process %d", pid,
				 process->leader);
	if (!proc_find_listener(process, "dotnet-diagnostic-", &client->socket))
		return errno == ENOENT ? explain_no_socket(client) : cannot_inspect(process);

	struct ipc_reply reply = {0};
	TRY(call(client, IPC_PROCESS_INFO_2, &(struct text){0}, &reply));
	client->major = reply.major;
	return reply.refusal == IPC_UNKNOWN_COMMAND
		       ? NULL
		       : check_accepted(client, &reply, "tell its version");
}

void ipc_client_deinit(struct ipc_client *client)
{
	proc_deinit(&client->process);
	text_deinit(&client->environment);
}

// ---- Sessions ----

// A runtime that is not told ends the session when it next fails to send.
static void session_close(struct ipc_session *session)
{
	proc_disconnect(&session->link);
	file_close(TAKE(session->file));
}

static struct clrtrace_error *request_session(struct ipc_session *session,
					      const struct ipc_client *client,
					      const struct ipc_tracing *tracing)
{
	SCOPED(text_deinit) struct text payload = {0};
	enum ipc_command command = ipc_add_tracing(&payload, tracing, client->major);
	struct ipc_reply reply = {0};
	TRY(send_request(client, command, &payload, &session->link));
	TRY(receive_reply(client, command, session->link, &reply));
	session->id = reply.session_id;
	return check_accepted(client, &reply, "start a trace");
}

struct clrtrace_error *ipc_session_start(struct ipc_session *session,
					 const struct ipc_client *client,
					 const struct ipc_tracing *tracing, const char *path)
{
	*session = (struct ipc_session){.link = -1};
	TRY(file_create(path, &session->file));
	struct clrtrace_error *error = request_session(session, client, tracing);
	if (error)
		session_close(session);
	return error;
}

struct clrtrace_error *ipc_session_save(struct ipc_session *session, int timeout_ms)
{
	uint8_t bytes[1 << 16];
	ptrdiff_t count = link_receive(session->link, bytes, sizeof(bytes), timeout_ms);
	if (!count)
		proc_disconnect(&session->link);
	if (count <= 0)
		return NULL;
	session->file->size += (size_t)count;
	return write_all(session->file->fd, bytes, (size_t)count)
		       ? NULL
		       : error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write %s", session->file->name);
}

// The runtime answers only when the rundown has been read. The end of the stream says as much, so
// the answer matters only if it is a refusal.
static struct clrtrace_error *drain(struct ipc_session *session, const struct ipc_client *client)
{
	SCOPED(text_deinit) struct text payload = {0};
	ipc_add_number(&payload, session->id, 8);
	SCOPED_LINK int link = -1;
	// A runtime that is shutting down has removed its socket, and ends the stream by itself.
	clrtrace_error_free(send_request(client, IPC_STOP_TRACING, &payload, &link));

	int64_t began_ms = monotonic_ms(), heard_ms = began_ms;
	while (session->link >= 0) {
		uint64_t before = session->file->size;
		TRY(ipc_session_save(session, POLL_MS));
		int64_t now_ms = monotonic_ms();
		if (session->file->size > before) {
			heard_ms = now_ms;
		} else if (session->link >= 0 && link >= 0 && link_is_readable(link)) {
			struct ipc_reply reply = {0};
			TRY(receive_reply(client, IPC_STOP_TRACING, link, &reply));
			TRY(check_accepted(client, &reply, "end the trace"));
			proc_disconnect(&link);
		}
		if (signals_take_stop())
			return error_new(CLRTRACE_ERROR_INPUT, "the wait for it was interrupted");
		if (now_ms - heard_ms >= (int64_t)WORK_SECONDS * 1000)
			return silent(client, WORK_SECONDS);
		if (now_ms - began_ms >= (int64_t)RUNDOWN_SECONDS * 1000)
			return silent(client, RUNDOWN_SECONDS);
	}
	return NULL;
}

struct clrtrace_error *ipc_session_stop(struct ipc_session *session,
					const struct ipc_client *client)
{
	if (!session->file)
		return NULL;
	struct clrtrace_error *error = session->link >= 0 ? drain(session, client) : NULL;
	session_close(session);
	return error;
}
