// The messages of the runtime's diagnostics socket, as bytes. The protocol is specified in
// ipc-protocol.md of dotnet/diagnostics. Replies are untrusted input.
#pragma once

#include "base/text.h"

enum {
	IPC_HEADER_BYTES = 20,
	IPC_MESSAGE_BYTES_MAX = UINT16_MAX,
};

// The command set, then the command.
enum ipc_command {
	IPC_STOP_TRACING = 0x0201,
	IPC_COLLECT_TRACING = 0x0202,
	IPC_COLLECT_TRACING_4 =
		0x0205,		      // .NET 9: chooses the rundown, and whether events have stacks
	IPC_PROCESS_INFO_2 = 0x0404,  // .NET 6
	IPC_ENABLE_PERF_MAP = 0x0405, // .NET 8
	IPC_DISABLE_PERF_MAP = 0x0406,
};

#define IPC_UNKNOWN_COMMAND UINT32_C(0x80131385)

enum {
	IPC_FIRST_WITH_CHOICES = 9 // major version; earlier runtimes act as if both were true
};

struct ipc_tracing {
	const char *providers; // as in DOTNET_EventPipeConfig: "NAME:0xKEYWORDS:LEVEL:,..."
	bool whole_rundown;    // else it has modules and jitted code, but no precompiled methods
	bool stacks;
};

void ipc_add_number(struct text *payload, uint64_t value, size_t size);

// Writes the payload of the latest CollectTracing that this major version knows.
enum ipc_command ipc_add_tracing(struct text *payload, const struct ipc_tracing *tracing,
				 unsigned major);

MUST_USE struct clrtrace_error *ipc_encode(enum ipc_command command, const struct text *payload,
					   struct text *message);

// The size of the whole reply that starts with this header. `name` is the socket's, for errors.
MUST_USE struct clrtrace_error *ipc_reply_size(const char *name, struct cursor header,
					       size_t *size);

struct ipc_reply {
	uint32_t refusal;    // an HRESULT, or 0
	uint64_t session_id; // of a CollectTracing
	unsigned major;	     // the runtime's version, from ProcessInfo2; 0 if it names none
};

MUST_USE struct clrtrace_error *ipc_decode(const char *name, enum ipc_command command,
					   struct cursor message, struct ipc_reply *reply);
