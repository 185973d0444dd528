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
// and Monitor.Enter are not listed: in a busy server they are mostly work.
bool is_waiting_call(const struct method_name *name)
{
	static const struct known_call calls[] = {
		{"System.Threading.Thread", "Sleep"},
		{"System.Threading.Thread", "UninterruptibleSleep"},
		{"System.Threading.Thread", "Join"},
		{"System.Threading.Thread", "ReentrantWaitAny"},
		{"System.Threading.Monitor", "Wait"},
		{"System.Threading.Monitor", "ObjWait"},
		{"System.Threading.Monitor", "Enter_Slowpath"},
		{"System.Threading.Monitor", "TryEnter_Slowpath"},
		{"System.Threading.WaitHandle", "Wait"},
		{"System.Threading.WaitHandle", "SignalAndWait"},
		{"System.Threading.ManualResetEventSlim", "Wait"},
		{"System.Threading.SemaphoreSlim", "WaitUntilCountOrTimeout"},
		{"System.Threading.LowLevelLifoSemaphore", "WaitNative"},
		{"System.Threading.LowLevelLifoSemaphore", "WaitCore"},
		{"System.Threading.LowLevelLifoSemaphore", "WaitForSignal"},
		{"System.Threading.LowLevelMonitor", "Wait"},
		{"System.Threading.PortableThreadPool+IOCompletionPoller", "Poll"},
		{"System.GC", "WaitForPendingFinalizers"},
		{"System.GC", "_WaitForPendingFinalizers"},
		{"System.Net.Sockets.SocketAsyncEngine", "EventLoop"},
		{"System.Net.Sockets.SocketPal", "TryCompleteAccept"},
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

bool is_safepoint_frame(const struct method_name *name)
{
	static const struct known_call calls[] = {
		{"System.Threading.Thread", "PollGC"},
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
