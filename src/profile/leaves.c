#include "profile/leaves.h"

// A type, and what its method's name begins with; a final `$` asks for the whole name. Generated
// P/Invoke stubs are named like "<Sleep>g____PInvoke|12_0", and count as the name in the brackets.
struct known_call {
	const char *type, *method;
};

static bool fits(const char *method, const char *known)
{
	size_t size = strcspn(known, "$");
	return strncmp(method, known, size) == 0 &&
	       (!known[size] || !method[size] || method[size] == '>');
}

static bool is_listed(const struct known_call *calls, size_t count, const struct method_name *name)
{
	if (!name->type || !name->method)
		return false;
	const char *method = name->method + (name->method[0] == '<');
	for (size_t i = 0; i < count; i++) {
		if (strcmp(name->type, calls[i].type) == 0 && fits(method, calls[i].method))
			return true;
	}
	return false;
}

// Up to .NET 6 a P/Invoke has no frame of its own, so its caller is listed too. A socket's receive
// is not listed: in a busy server it is mostly work.
bool is_waiting_call(const struct method_name *name)
{
	static const struct known_call calls[] = {
		{"System.Threading.Thread", "Sleep"},
		{"System.Threading.Thread", "UninterruptibleSleep"},
		{"System.Threading.Thread", "Join"},
		{"System.Threading.Thread", "ReentrantWaitAny"},
		{"System.Threading.Monitor", "Wait"},
		{"System.Threading.Monitor", "ObjWait"},
		{"System.Threading.WaitHandle", "Wait"},
		{"System.Threading.WaitHandle", "SignalAndWait"},
		{"System.Threading.ManualResetEventSlim", "Wait"},
		{"System.Threading.SemaphoreSlim", "WaitUntilCountOrTimeout"},
		{"System.Threading.LowLevelLifoSemaphore", "WaitNative"},
		{"System.Threading.LowLevelLifoSemaphore", "WaitCore"},
		{"System.Threading.LowLevelLifoSemaphore", "WaitForSignal"},
		{"System.Threading.LowLevelLifoSemaphore", "Block$"},
		{"System.Threading.LowLevelMonitor", "Wait"},
		{"System.Threading.LowLevelThreadBlocker", "Wait$"},
		{"System.Threading.LowLevelThreadBlocker", "TimedWait$"},
		{"System.Threading.WaitSubsystem", "Sleep$"},
		{"System.Threading.WaitSubsystem+ThreadWaitInfo", "Wait$"},
		{"System.Threading.WaitSubsystem+ThreadWaitInfo", "Sleep$"},
		{"System.Threading.PortableThreadPool+IOCompletionPoller", "Poll"},
		{"System.GC", "WaitForPendingFinalizers"},
		{"System.GC", "_WaitForPendingFinalizers"},
		{"System.Net.Sockets.SocketAsyncEngine", "EventLoop"},
		{"System.Net.Sockets.SocketPal", "TryCompleteAccept"},
		{"System.Net.Sockets.SocketPal", "Poll$"},
		{"System.Net.Sockets.SocketPal", "SysRead$"}, // pipes
		{"System.Net.Sockets.SocketPal", "SelectViaPoll$"},
		{"System.IO.FileSystemWatcher+RunningInstance", "TryReadEvent"},
		{"System.IO.StdInReader", "ReadKey"},
		{"System.IO.StdInReader", "ReadStdin"},
		{"System.ConsolePal", "Read$"},
		{"System.ConsolePal", "ReadKey"},
		{"System.ConsolePal+WindowsConsoleStream", "ReadFileNative"},
		{"Interop+Sys", "Accept$"},
		{"Interop+Sys", "Read$"}, // pipes, terminals and watchers; files go through PRead
		{"Interop+Sys", "WaitForSocketEvents"},
		{"Interop+Sys", "LowLevelMonitor_Wait"},
		{"Interop+Sys", "LowLevelMonitor_TimedWait"},
		{"Interop+Sys", "LowLevelFutex_WaitOnAddress"},
		{"Interop+Sys", "Poll"},
		{"Interop+Sys", "ReadStdin"},
		{"Interop+Sys", "WaitPid"},
		{"Interop+Kernel32", "GetQueuedCompletionStatus"},
		{"Interop+Kernel32", "WaitForSingleObject"},
		{"Interop+Kernel32", "WaitForMultipleObjects"},
		{"Interop+Kernel32", "Sleep"},
		{"Interop+Kernel32", "ReadConsole"},
		{"Interop+Kernel32", "ConnectNamedPipe"},
		{"Interop+Winsock", "accept$"},
	};
	return is_listed(calls, COUNT_OF(calls), name);
}

// A thread that blocks in one of these has left managed code. One that finds the lock free has not.
bool method_waits(const struct method_name *name, uint64_t samples, uint64_t external)
{
	static const struct known_call calls[] = {
		{"System.Threading.Monitor", "Enter"},
		{"System.Threading.Monitor", "TryEnter"},
		{"System.Threading.Monitor", "ReliableEnter"},
		{"System.Threading.WaitSubsystem", "Wait$"},
		{"System.Threading.WaitSubsystem", "SignalAndWait$"},
		{"System.Threading.WaitSubsystem+WaitableObject", "Wait"},
	};
	return is_waiting_call(name) ||
	       (external > samples / 2 && is_listed(calls, COUNT_OF(calls), name));
}

static bool is_waiting_caller(const struct trace *trace, location_id caller)
{
	const struct version *version = trace->locations.items[caller].version;
	return version && is_waiting_call(&version->method->name);
}

bool unnamed_leaf_waits(const struct trace *trace, const struct frames *stack)
{
	return trace_samples_all_threads(trace) && stack->depth > 1 &&
	       is_waiting_caller(trace, stack->locations[1]);
}

struct clrtrace_error *unnamed_sample_waits(const struct trace *trace, struct replay *replay,
					    const struct sample *sample, bool *waits)
{
	location_id caller = LOCATION_UNKNOWN;
	if (trace_samples_all_threads(trace))
		TRY(replay_caller(replay, sample, &caller));
	*waits = is_waiting_caller(trace, caller);
	return NULL;
}

bool is_safepoint_frame(const struct method_name *name)
{
	static const struct known_call calls[] = {
		{"System.Threading.Thread", "PollGC"},
		// .NET 10 sends a thread that is asked to stop down these, though the lock is free.
		{"System.Threading.Monitor", "Enter_Slowpath"},
		{"System.Threading.Monitor", "TryEnter_Slowpath"},
		{"System.Buffer", "_Memmove"},
		{"System.Buffer", "__Memmove"},
		{"System.Buffer", "MemmoveInternal"},
		{"System.Buffer", "_ZeroMemory"},
		{"System.Buffer", "__ZeroMemory"},
		{"System.Buffer", "ZeroMemoryInternal"},
		{"System.Buffer", "BulkMoveWithWriteBarrier"},
		{"System.Buffer", "_BulkMoveWithWriteBarrier"},
		{"System.SpanHelpers", "MemmoveNative"},
		{"System.SpanHelpers", "ZeroMemoryNative"},
		{"System.Diagnostics.Stopwatch", "GetTimestamp"},
		{"System.Diagnostics.Stopwatch", "QueryPerformanceCounter"},
		{"Interop+Sys", "GetTimestamp"},
		{"Interop+Kernel32", "QueryPerformanceCounter"},
	};
	return is_listed(calls, COUNT_OF(calls), name);
}
