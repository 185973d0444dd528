// Floating point and memory: its loops are bound by different things, so a busy machine slows them unequally.
using System.Runtime.CompilerServices;

public static class Raster
{
    const int Width = 4096;
#if QUARTER
    const int Blurs = 9, Gathers = 1;
#elif TENTH
    const int Blurs = 6, Gathers = 2;
#else
    const int Blurs = 6, Gathers = 1;
#endif
    static readonly float[] Row = Enumerable.Range(0, Width).Select(i => 1f + i % 97).ToArray(), Blurred = new float[Width];
    static readonly int[] Texture = Enumerable.Range(0, 1 << 19).ToArray();
    static uint cursor = 1;

    public static long Run()
    {
        double sum = Light() + Shade();
        for (int i = 0; i < Blurs; i++) Blur(Row, Blurred);
        for (int i = 0; i < Gathers; i++) sum += Gather(Texture);
#if RENAMED
        return (long)(sum + Expose(Row));
#else
        return (long)(sum + Tone(Row));
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Blur(float[] from, float[] to)
    {
        for (int i = 1; i < from.Length - 1; i++) to[i] = 0.25f * from[i - 1] + 0.5f * from[i] + 0.25f * from[i + 1];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Gather(int[] texture)
    {
        long sum = 0;
        uint at = cursor;
        for (int i = 0; i < Width / 5; i++) sum += texture[(at = at * 1664525 + 1013904223) >> 13];
        cursor = at;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Light()
    {
        double sum = 0;
        foreach (float value in Row) sum += value;
        return Reflect(Row, sum);
    }

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static double Reflect(float[] row, double sum)
    {
        foreach (float value in row) sum = sum * 0.5 + value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Shade()
    {
        double sum = 0;
        foreach (float value in Blurred) sum -= value;
        return Dither(Row, sum);
    }

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static double Dither(float[] row, double sum)
    {
        foreach (float value in row) sum = sum * 0.75 - value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static double Expose(float[] row)
#else
    static double Tone(float[] row)
#endif
    {
        double sum = 0;
        foreach (float value in row) sum += Math.Sqrt(value);
        return sum;
    }
}
