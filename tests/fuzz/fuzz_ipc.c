// Replies on the runtime's diagnostics socket, each read as the answer to every kind of command.
#include "commands/record/ipc_message.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const enum ipc_command commands[] = {IPC_STOP_TRACING, IPC_COLLECT_TRACING_4,
						    IPC_PROCESS_INFO_2, IPC_ENABLE_PERF_MAP};
	struct cursor message = cursor_over(bytes, size, 0);
	size_t stated = 0;
	bool has_header = fuzz_passed(ipc_reply_size("socket", message, &stated));
	FUZZ_REQUIRE(!has_header ||
		     (stated >= IPC_HEADER_BYTES && stated <= IPC_MESSAGE_BYTES_MAX));
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		struct ipc_reply reply = {0};
		if (!fuzz_passed(ipc_decode("socket", commands[i], message, &reply)))
			continue;
		FUZZ_REQUIRE(has_header && stated <= size);
		FUZZ_REQUIRE(!reply.refusal || (!reply.session_id && !reply.major));
	}
	return 0;
}
