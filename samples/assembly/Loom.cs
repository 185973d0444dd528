// A hot loop that calls one method, has a rare path, and ends in a finally block.
using System;
using System.Runtime.CompilerServices;

static class Loom
{
    static long knots;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Twist(long thread)
    {
        for (int i = 0; i < 8; i++)
            thread = thread * 33 + (thread >> 7);
        return thread;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Weave(int turns, long cloth)
    {
        try
        {
            for (int i = 0; i < turns; i++)
            {
                cloth = Twist(cloth) / (i | 1) + i;
                if (cloth == long.MinValue)
                    throw new OverflowException($"torn at turn {i}");
            }
            return cloth;
        }
        finally
        {
            knots++;
        }
    }

    static void Main()
    {
        long cloth = 1;
        for (long end = Environment.TickCount64 + 1500; Environment.TickCount64 < end;)
            cloth = Weave(500, cloth);
        Console.WriteLine(knots);
    }
}
