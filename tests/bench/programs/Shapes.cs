// A benchmark with two speeds. Chance decides which type PGO sees, and so whether the measured call is inlined.
using System.Runtime.CompilerServices;

public static class Shapes
{
    interface IShape { int Area(); }
    sealed class Square(int side) : IShape { public int Area() => side * side; }
    sealed class Strip(int length) : IShape { public int Area() => length; }

    static readonly IShape[] Squares = [.. Enumerable.Range(0, 1000).Select(i => new Square(i))];
    static readonly IShape[] Strips = [.. Enumerable.Range(0, 1000).Select(i => new Strip(i))];

    public static void Train()
    {
        IShape[] seen = Random.Shared.Next(2) == 0 ? Squares : Strips;
        for (int round = 0; round < 5; round++)
        {
            for (int i = 0; i < 100; i++) _ = Cover(seen) + Outline(100) + Fill(100);
            Thread.Sleep(130); // longer than the delay before methods go up a tier
        }
    }

    public static long Run()
    {
        long sum = Outline(15000) + Fill(15000);
        for (int i = 0; i < 15; i++) sum += Cover(Squares);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Cover(IShape[] shapes)
    {
        long sum = 0;
        foreach (IShape shape in shapes) sum += shape.Area();
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Outline(int count)
    {
        long sum = 1;
        for (int i = 0; i < count; i++) sum = sum * 48271 + i;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fill(int count)
    {
        long sum = 1;
        for (int i = 0; i < count; i++) sum = sum * 69621 ^ i;
        return sum;
    }
}
