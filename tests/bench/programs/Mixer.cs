// Loops that are bound by throughput or by the cache, which a neighbour on the core slows, and calls with GC polls.
using System.Runtime.CompilerServices;

public static class Mixer
{
#if QUARTER
    const int Mixes = 12, Looks = 1;
#elif TENTH
    const int Mixes = 8, Looks = 2;
#else
    const int Mixes = 8, Looks = 1;
#endif
    static readonly int[] Left = [.. Enumerable.Range(0, 4096)], Right = [.. Left.Reverse()], Table = new int[1 << 18];
    static uint phase = 1;

    public static long Run()
    {
        long sum = Copy() + Gain() + Pan();
        for (int i = 0; i < Mixes; i++) sum += Mix(Left, Right);
        for (int i = 0; i < Looks; i++) sum += Look(Table);
#if RENAMED
        return sum + Limit(Left);
#else
        return sum + Clip(Left);
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Mix(int[] left, int[] right)
    {
        long sum = 0;
        for (int i = 0; i < left.Length; i++) sum += left[i] * 3 + right[i] * 5 >> 3 ^ i;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Look(int[] table)
    {
        long sum = 0;
        uint at = phase;
        for (int i = 0; i < 4096; i++) sum += table[(at = at * 22695477 + 1) >> 14] += i;
        phase = at;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Copy() => Left.AsSpan().ToArray().Length + GC.AllocateUninitializedArray<int>(2048).Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Gain() => (long)Echo(Right, Left.Sum());

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static double Echo(int[] wave, double level)
    {
        foreach (int sample in wave) level = level * 0.25 + sample;
        return level;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Pan() => (long)Fade(Left, Right.Max());

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static double Fade(int[] wave, double level)
    {
        foreach (int sample in wave) level = level * 0.125 - sample;
        return level;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Limit(int[] wave)
#else
    static long Clip(int[] wave)
#endif
    {
        long sum = 0;
        foreach (int sample in wave) sum += Math.Clamp(sample, 100, 3000) * 77 / (sample | 1);
        return sum;
    }
}
