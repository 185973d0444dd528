using System.Runtime.CompilerServices;

// Compiled with runtime-async. Each method spends its time in its own loop.
static class Flow
{
    static long sink;

    // Called as a task and awaited, so that its thunk and its async variant both run.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<long> Mix(int rounds)
    {
        if (rounds % 2 == 1)
            await Task.Yield();
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += i * (sum | 1); // hot
        return sum;
    }

    // Not async: here the async variant is the thunk.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Task<long> Ready(int rounds)
    {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += i * (sum | 3);
        return Task.FromResult(sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async ValueTask Guarded(int rounds)
    {
        try { sink += await Mix(rounds); }
        finally { sink++; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<T> Echo<T>(T value)
    {
        await Task.Yield();
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Round()
    {
        await Guarded(501);
        sink += await Ready(500) + await Echo(1) + (await Echo("a")).Length;
    }

    static void Main()
    {
        for (long start = Environment.TickCount64; Environment.TickCount64 - start < 1500;)
        {
            Round().Wait();
            Guarded(500).AsTask().Wait();
            sink += Echo(2).Result;
            for (int i = 0; i < 50; i++) sink += Mix(500).Result;
        }
    }
}
