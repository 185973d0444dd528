// Text, a dictionary, interface calls and garbage, so the libraries, PGO and the collector take part.
using System.Runtime.CompilerServices;

interface IFilter { int Weigh(string word); }
sealed class ByLength : IFilter { public int Weigh(string word) => word.Length; }
sealed class ByInitial : IFilter { public int Weigh(string word) => word[0] & 7; }

public static class Lexicon
{
#if QUARTER
    const int Scans = 6, Hashes = 1;
#elif TENTH
    const int Scans = 4, Hashes = 2;
#else
    const int Scans = 4, Hashes = 1;
#endif
    static readonly string[] Words = Enumerable.Range(0, 500).Select(i => $"{(char)('a' + i % 26)}{i * 7919L * i}").ToArray();
    static readonly string Text = string.Join(' ', Words);
    static readonly Dictionary<string, int> Known = Words.ToDictionary(word => word, word => word.Length);
    static readonly IFilter[] Filters = [new ByLength(), new ByInitial(), new ByLength()];

    public static long Run()
    {
        long sum = Split() + Look() + Weigh() + Fold() + Pack();
        for (int i = 0; i < Scans; i++) sum += Scan(Text);
        for (int i = 0; i < Hashes; i++) sum += Hash(Text);
#if RENAMED
        return sum + Digest(Text);
#else
        return sum + Checksum(Text);
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Scan(string text)
    {
        int state = 0;
        foreach (char c in text) state = (state + c ^ state >> 3) & 0xffff;
        return state;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Hash(string text)
    {
        uint hash = 2166136261;
        foreach (char c in text) hash = (hash ^ c) * 16777619 + 1;
        return hash;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Split() => Text.Split(' ').Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Look()
    {
        long sum = 0;
        foreach (string word in Words) sum += Known[word];
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Weigh()
    {
        long sum = 0;
        foreach (string word in Words)
            foreach (IFilter filter in Filters) sum += filter.Weigh(word);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fold()
    {
        long sum = 0;
        foreach (string word in Words) sum = sum * 37 + word[^1];
        return Stem(Text, sum);
    }

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static long Stem(string text, long sum)
    {
        foreach (char c in text) sum = (sum ^ c) * 1099511628211 ^ 5;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Pack()
    {
        long sum = 0;
        foreach (string word in Words) sum = sum * 41 + word[1];
        return Encode(Text, sum);
    }

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Encode(string text, long sum)
    {
        foreach (char c in text) sum = (sum + c) * 6364136223846793005 ^ 9;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Digest(string text)
#else
    static long Checksum(string text)
#endif
    {
        long sum = 0;
        foreach (char c in text) sum = (sum - c) * 2862933555777941757 ^ 3;
        return sum;
    }
}
