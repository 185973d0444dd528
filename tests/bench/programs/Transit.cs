// A journey planner: shortest paths with a heap and a dictionary. A slowed method is called more often.
using System.Runtime.CompilerServices;
using Link = (int To, int Minutes);

public static class Transit
{
#if QUARTER
    const int Sweeps = 6, Lookups = 1;
#elif TENTH
    const int Sweeps = 4, Lookups = 2;
#else
    const int Sweeps = 4, Lookups = 1;
#endif
    const int Stops = 1024;
    static readonly Random Seed = new(7);
    static readonly Link[][] Links = Make(Stops, _ => Make(4, _ => (Seed.Next(Stops), Seed.Next(2, 30))));
    static readonly (double X, double Y)[] Places = Make(4096, _ => (Seed.NextDouble(), Seed.NextDouble()));
    static readonly int[] Departures = Make(1024, i => i * 3 + Seed.Next(3));
    static T[] Make<T>(int count, Func<int, T> item) => Enumerable.Range(0, count).Select(item).ToArray();

    public static long Run()
    {
        long sum = Search(0, 130);
        for (int i = 0; i < Sweeps; i++) sum += Reach(i);
        for (int i = 0; i < Lookups; i++) sum += Connect(900);
#if RENAMED
        return sum + Closest(0.3, 0.6) + Walk(2600) + Crowding(1024);
#else
        return sum + Nearest(0.3, 0.6) + Walk(2600) + Crowding(1024);
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Search(int from, int limit)
    {
        var (settled, open) = (new Dictionary<int, int>(), new PriorityQueue<int, int>([(from, 0)]));
        while (settled.Count < limit && open.TryDequeue(out int stop, out int time))
            if (settled.TryAdd(stop, time))
                foreach (var (to, minutes) in Links[stop])
                    if (!settled.ContainsKey(to)) open.Enqueue(to, time + minutes);
        return open.Count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Reach(int from)
    {
        Span<int> queue = stackalloc int[Stops];
        Span<bool> seen = stackalloc bool[Stops];
        int count = 1;
        (queue[0], seen[from]) = (from, true);
        for (int next = 0; next < count; next++)
            foreach (var (to, _) in Links[queue[next]])
                if (!seen[to]) (seen[to], queue[count++]) = (true, to);
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Connect(int riders)
    {
        long waited = 0;
        for (int rider = 0; rider < riders; rider++)
        {
            int arrival = rider * 37 % 3000, low = 0, high = Departures.Length - 1;
            while (low < high)
                if (Departures[(low + high) / 2] < arrival) low = (low + high) / 2 + 1; else high = (low + high) / 2;
            waited += Departures[low] - arrival;
        }
        return waited;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Closest(double x, double y)
#else
    static long Nearest(double x, double y)
#endif
    {
        double best = 2;
        foreach (var place in Places) best = Math.Min(best, Math.Abs(place.X - x) + Math.Abs(place.Y - y));
        return (long)(best * 1e6);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Walk(int legs) => (long)(Distance(legs) / 1.4 * 60);

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static double Distance(int legs)
    {
        double length = 0;
        foreach (var (x, y) in Places.AsSpan(0, legs)) length += Math.Sqrt(x * x + y * y);
        return length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Crowding(int stops) => Boardings(stops) / stops;

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Boardings(int stops)
    {
        long riders = 0;
        for (int stop = 0; stop < stops; stop++)
            foreach (var (to, minutes) in Links[stop]) riders += Departures[to] / minutes;
        return riders;
    }
}
