// A client of one runtime's diagnostics socket. Each command has a connection of its own, and every
// wait has a time limit.
#pragma once

#include "commands/record/ipc_message.h"
#include "os/proc.h"

// All zero is closed.
struct ipc_client {
	struct proc process;
	struct text environment; // at its start: "NAME=VALUE", each with a zero
	struct path_buffer socket;
	unsigned major; // of the runtime; 0 before .NET 6, which does not say
};

// Changes nothing in the process. An error says why it cannot be attached to.
MUST_USE struct clrtrace_error *ipc_client_open(struct ipc_client *client, int pid);
void ipc_client_deinit(struct ipc_client *client);

// The value of DOTNET_`knob` or COMPlus_`knob` in the process, or NULL.
const char *ipc_client_knob(const struct ipc_client *client, const char *knob);

// The first returns once the runtime has written all the code that it has. The second also ends a
// perf map.
MUST_USE struct clrtrace_error *ipc_enable_jitdump(const struct ipc_client *client);
MUST_USE struct clrtrace_error *ipc_disable_perf_map(const struct ipc_client *client);

// An EventPipe session, whose nettrace goes to a file as it comes. All zero is closed.
struct ipc_session {
	struct file *file; // NULL if it is closed
	uint64_t id;
	int link; // -1 once the runtime has ended the stream
};

// Replaces the file at `path`.
MUST_USE struct clrtrace_error *ipc_session_start(struct ipc_session *session,
						  const struct ipc_client *client,
						  const struct ipc_tracing *tracing,
						  const char *path);

// Saves what arrives next, if it does in time.
MUST_USE struct clrtrace_error *ipc_session_save(struct ipc_session *session, int timeout_ms);

// Has the runtime end the session, saves the rest with the rundown, and closes. A held signal to
// stop ends the wait.
MUST_USE struct clrtrace_error *ipc_session_stop(struct ipc_session *session,
						 const struct ipc_client *client);
