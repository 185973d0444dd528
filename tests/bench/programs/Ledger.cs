// Integer loops over small arrays. It is slowed by its data, so the code stays the same.
using System.Runtime.CompilerServices;

public static class Ledger
{
    static readonly long[] Entries = Enumerable.Range(1, 4096).Select(i => i * 2654435761L % 100003).ToArray();
#if QUARTER
    static int posted = 18000, audited = 4000;
#elif TENTH
    static int posted = 12000, audited = 8000;
#else
    static int posted = 12000, audited = 4000;
#endif

#if RENAMED
    public static long Run() => Post(posted) + Audit(audited) + Balance(4000) + Carry(4000) + Compound(6000);
#else
    public static long Run() => Post(posted) + Audit(audited) + Balance(4000) + Carry(4000) + Accrue(6000);
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Post(int count)
    {
        long sum = 1;
        for (int i = 0; i < count; i++) sum = sum * 6364136223846793005 + Entries[i & 4095];
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Audit(int count)
    {
        long sum = 3;
        for (int i = 0; i < count; i++) sum = (sum ^ Entries[i & 4095]) * 1099511628211 + (i >> 3);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Balance(int count)
    {
        long sum = 5;
        for (int i = 0; i < count; i++) sum = sum * 2862933555777941757 + (sum >> 29);
        return Round(sum, 2 * count);
    }

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static long Round(long sum, int count)
    {
        for (int i = 0; i < count; i++) sum = sum * 3202034522624059733 + (sum >> 31);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Carry(int count)
    {
        long sum = 7;
        for (int i = 0; i < count; i++) sum = sum * 3935559000370003845 + (sum >> 23);
        return Spread(sum, 2 * count);
    }

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Spread(long sum, int count)
    {
        for (int i = 0; i < count; i++) sum = sum * 1181783497276652981 + (sum >> 19);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Compound(int count)
#else
    static long Accrue(int count)
#endif
    {
        long sum = 9;
        for (int i = 0; i < count; i++) sum = sum * 7664345821815920749 + (sum >> 13);
        return sum;
    }
}
