using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO.Pipes;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;

// Each thread does one thing, in a method that is named for it: Idle* block, and Busy* never do.
static class Waits
{
    static volatile bool done;
    static long sink;
    static readonly object Held = new();
    static readonly ReaderWriterLockSlim Written = new();
    const MethodImplOptions Kept = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    [MethodImpl(Kept)] static void IdleSleep() => Thread.Sleep(60_000);
    [MethodImpl(Kept)] static void IdleNaps() { while (true) Thread.Sleep(20); }
    [MethodImpl(Kept)] static void IdleJoin(Thread other) => other.Join();
    [MethodImpl(Kept)] static void IdleLock() { lock (Held) sink++; }
    [MethodImpl(Kept)] static void IdleTryEnter() => Monitor.TryEnter(Held, 60_000);
    [MethodImpl(Kept)] static void IdleMonitorWait() { var gate = new object(); lock (gate) Monitor.Wait(gate); }
    [MethodImpl(Kept)] static void IdleReaderLock() => Written.EnterReadLock();
    [MethodImpl(Kept)] static void IdleEvent() => new ManualResetEvent(false).WaitOne();
    [MethodImpl(Kept)] static void IdleAny() => WaitHandle.WaitAny(new WaitHandle[] { new AutoResetEvent(false), new Semaphore(0, 1) });
    [MethodImpl(Kept)] static void IdleSlimEvent() => new ManualResetEventSlim().Wait();
    [MethodImpl(Kept)] static void IdleSemaphore() => new SemaphoreSlim(0).Wait();
    [MethodImpl(Kept)] static void IdleTask() => Task.Delay(60_000).Wait();
    [MethodImpl(Kept)] static void IdleQueue() => new BlockingCollection<int>().Take();
    [MethodImpl(Kept)] static void IdleAccept() => Listen().Accept();
    [MethodImpl(Kept)] static void IdlePoll() => Listen().Poll(60_000_000, SelectMode.SelectRead);
    [MethodImpl(Kept)] static void IdleSelect() => Socket.Select(new List<Socket> { Listen() }, null, null, 60_000_000);
    [MethodImpl(Kept)] static void IdleConsole() => Console.ReadLine();
    [MethodImpl(Kept)] static void IdlePipe() { var pipe = new AnonymousPipeServerStream(PipeDirection.In); pipe.ReadByte(); GC.KeepAlive(pipe); }

    [MethodImpl(Kept)] static void BusyLoop() { while (!done) sink = sink * 31 + 7; }
    [MethodImpl(Kept)] static void BusyLock() { var own = new object(); while (!done) lock (own) sink++; }
    [MethodImpl(Kept)] static void BusySignal() { var own = new AutoResetEvent(false); var slim = new SemaphoreSlim(0); while (!done) { own.Set(); slim.Release(); slim.Wait(); } }

    static Socket Listen()
    {
        var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        socket.Listen();
        return socket;
    }

    static Thread Start(ThreadStart body)
    {
        var thread = new Thread(body) { IsBackground = true };
        thread.Start();
        return thread;
    }

    static void Main()
    {
        Monitor.Enter(Held);
        Written.EnterWriteLock();
        Thread sleeper = Start(IdleSleep);
        foreach (ThreadStart body in new ThreadStart[] {
            IdleNaps, () => IdleJoin(sleeper), IdleLock, IdleTryEnter, IdleMonitorWait, IdleReaderLock, IdleEvent, IdleAny,
            IdleSlimEvent, IdleSemaphore, IdleTask, IdleQueue, IdleAccept, IdlePoll, IdleSelect, IdleConsole, IdlePipe })
            Start(body);
        _ = Listen().AcceptAsync();
        Parallel.For(0, 4, _ => sink++);
        Thread.Sleep(700);
        foreach (ThreadStart body in new ThreadStart[] { BusyLoop, BusyLock, BusySignal })
        {
            done = false;
            Thread busy = Start(body);
            Thread.Sleep(200);
            done = true;
            busy.Join();
        }
    }
}
