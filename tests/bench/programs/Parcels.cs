// Sorting, queues, formatting and small objects. Much of its time is in the libraries and in allocation.
using System.Runtime.CompilerServices;
using System.Text;

public static class Parcels
{
    sealed record Parcel(int Zone, int Grams);

#if QUARTER
    const int Routes = 9, Tariffs = 1;
#elif TENTH
    const int Routes = 6, Tariffs = 2;
#else
    const int Routes = 6, Tariffs = 1;
#endif
    static readonly int[] Weights = Enumerable.Range(1, 4096).Select(i => (int)(i * 40503L % 9973)).ToArray();

    public static long Run()
    {
        long sum = Sort() + Queue() + Label() + Load() + Seal();
        for (int i = 0; i < Routes; i++) sum += Route(Weights);
        for (int i = 0; i < Tariffs; i++) sum += Tariff(Weights);
#if RENAMED
        return sum + Barcode(Weights);
#else
        return sum + Stamp(Weights);
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Route(int[] weights)
    {
        int depot = 0;
        foreach (int grams in weights) depot = depot * 5 + grams ^ depot >> 7;
        return depot;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Tariff(int[] weights)
    {
        long price = 1;
        foreach (int grams in weights) price = ((price + grams) * 48271 ^ 11) - 3 ^ 5;
        return price;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Sort()
    {
        var parcels = new List<Parcel>();
        for (int i = 0; i < 200; i++) parcels.Add(new Parcel(i % 7, Weights[i]));
        parcels.Sort((a, b) => a.Grams - b.Grams);
        return parcels[0].Zone;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Queue()
    {
        var queue = new PriorityQueue<int, int>();
        for (int i = 0; i < 150; i++) queue.Enqueue(i, Weights[i]);
        long sum = 0;
        while (queue.Count > 0) sum += queue.Dequeue();
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Label()
    {
        var text = new StringBuilder();
        for (int i = 0; i < 150; i++) text.Append($"{Weights[i]:D6} g;");
        return text.ToString().Length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Load()
    {
        long sum = 0;
        for (int i = 0; i < 1024; i++) sum = sum * 43 + Weights[i];
        return Stack(Weights, sum);
    }

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static long Stack(int[] weights, long sum)
    {
        foreach (int grams in weights) sum = (sum ^ grams) * 69621 + 7;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Seal()
    {
        long sum = 0;
        for (int i = 0; i < 1024; i++) sum = sum * 47 - Weights[i];
        return Wrap(Weights, sum);
    }

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Wrap(int[] weights, long sum)
    {
        foreach (int grams in weights) sum = (sum - grams) * 16807 ^ 13;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Barcode(int[] weights)
#else
    static long Stamp(int[] weights)
#endif
    {
        long code = 0;
        foreach (int grams in weights) code = (code ^ grams) * 39373 - 1;
        return code;
    }
}
