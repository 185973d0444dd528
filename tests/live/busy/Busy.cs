// Makes the runtime collect, finalize, contend and throw.
using System.Runtime.CompilerServices;

static class Busy
{
    static readonly object gate = new();
    static object kept;

    sealed class Finalized { ~Finalized() => kept = null; }

    [System.Runtime.InteropServices.DllImport("libc")] static extern int strlen(string text);
    [MethodImpl(MethodImplOptions.NoInlining)] static void Fail() => throw new InvalidOperationException("planted");
    [MethodImpl(MethodImplOptions.NoInlining)] static void Allocate(int size) => kept = new byte[size];
    [MethodImpl(MethodImplOptions.NoInlining)] static void Contend() { lock (gate) kept = null; }

    static void Main()
    {
        strlen("text");
        try
        {
            try { Fail(); }
            finally { kept = new Finalized(); }
        }
        catch (Exception caught) when (caught.Message != "") { }
        for (int i = 0; i < 4000; i++)
            Allocate(1000);
        Allocate(200_000);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        var other = new Thread(Contend);
        lock (gate)
        {
            other.Start();
            Thread.Sleep(300);
        }
        other.Join();
    }
}
