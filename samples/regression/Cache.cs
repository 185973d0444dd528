// A small benchmark. With TUNABLE, the number of buckets is no longer a constant, so the JIT has to divide by it.
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

static class Cache
{
#if TUNABLE
    static uint Buckets = 1024;
#else
    const uint Buckets = 1024;
#endif
    static readonly uint[] Keys = [.. Enumerable.Range(1, 4096).Select(i => (uint)i * 2654435761)];

    public static long Serve() => Hash(Keys) + Probe(Keys) + Age(Keys) + Evict(Keys);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Probe(uint[] keys)
    {
        uint bucket = 0;
        foreach (uint key in keys) bucket = (bucket * 29 + key) % Buckets;
        return bucket;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Hash(uint[] keys)
    {
        long hash = 1;
        foreach (uint key in keys) hash = (hash ^ key) * 1099511628211 + (hash >> 17);
        return hash;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Age(uint[] keys)
    {
        double age = 0;
        foreach (uint key in keys) age = age * 0.5 + key;
        return (long)age;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Evict(uint[] keys)
    {
        long victim = 1;
        foreach (uint key in keys) victim = victim * 48271 + key;
        return victim;
    }
}

// It marks iterations with BenchmarkDotNet's events. BenchmarkDotNet itself would make each trace ten times as large.
[EventSource(Name = "BenchmarkDotNet.EngineEventSource")]
sealed class Engine : EventSource
{
    [Event(1)] public void BenchmarkStart(string benchmarkName) => WriteEvent(1, benchmarkName);
    [Event(2)] public void BenchmarkStop(string benchmarkName) => WriteEvent(2, benchmarkName);
    [Event(15)] public void WorkloadActualStart(long totalOperations) => WriteEvent(15, totalOperations);
    [Event(16)] public void WorkloadActualStop(long totalOperations) => WriteEvent(16, totalOperations);

    static void Main()
    {
        const int Operations = 4000;
        using var engine = new Engine();
        engine.BenchmarkStart("Cache.Serve");
        for (int i = 0; i < 5; i++)
        {
            Repeat(100);
            Thread.Sleep(130); // longer than the delay before methods go up a tier
        }
        for (int i = 0; i < 15; i++)
        {
            engine.WorkloadActualStart(Operations);
            Repeat(Operations);
            engine.WorkloadActualStop(Operations);
        }
        engine.BenchmarkStop("Cache.Serve");
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static void Repeat(int operations)
    {
        for (int i = 0; i < operations; i++) Cache.Serve();
    }
}
