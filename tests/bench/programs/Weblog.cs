// An access log's records: splitting, parsing, fuzzy matching and escaping, with spans and strings.
using System.Runtime.CompilerServices;

public static class Weblog
{
#if TENTH
    const int Escapes = 2;
#else
    const int Escapes = 1;
#endif
    static readonly string[] Pages = ["/cart/items", "/Search?q=red shoes", "/account/orders", "/img/Logo.png"];
    static readonly string[] Lines =
        [.. Enumerable.Range(0, 400).Select(i => $"10.0.{i % 9}.{i % 251},{Pages[i * i % 7 % 4]},{i * 613 % 9000}")];
    static readonly string Text = string.Join('\n', Lines);
    static readonly char[] Output = new char[Text.Length * 3];

    public static long Run()
    {
        long sum = Tally(120) + Suggest("/acount/order", 42) + Archive(2400) + Index(7000);
        for (int i = 0; i < Escapes; i++) sum += Escape(Text.AsSpan(0, 6500));
#if RENAMED
        return sum + Anonymise(Text.AsSpan(0, 7000));
#else
        return sum + Redact(Text.AsSpan(0, 7000));
#endif
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Tally(int count)
    {
        var bytes = new Dictionary<string, long>();
        foreach (string line in Lines.AsSpan(0, count))
        {
            int first = line.IndexOf(','), last = line.LastIndexOf(',');
            string page = line[(first + 1)..last].ToLowerInvariant();
            bytes[page] = bytes.GetValueOrDefault(page) + int.Parse(line.AsSpan(last + 1));
        }
        return bytes.Count;
    }

    // The edit distance to the most similar line.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Suggest(string typed, int count)
    {
#if QUARTER
        count += count / 2;
#endif
        Span<int> row = stackalloc int[typed.Length + 1];
        int best = int.MaxValue;
        foreach (string line in Lines.AsSpan(100, count))
        {
            for (int i = 0; i < row.Length; i++) row[i] = i;
            foreach (char letter in line)
                for (int i = 1, corner = row[0]++; i < row.Length; i++)
                    (corner, row[i]) =
                        (row[i], Math.Min(corner + (letter == typed[i - 1] ? 0 : 1), Math.Min(row[i], row[i - 1]) + 1));
            best = Math.Min(best, row[^1]);
        }
        return best;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Escape(ReadOnlySpan<char> text)
    {
        const string Hex = "0123456789ABCDEF";
        int at = 0;
        foreach (char c in text)
            if (char.IsAsciiLetterOrDigit(c) || c == '.') Output[at++] = c;
            else (Output[at++], Output[at++], Output[at++]) = ('%', Hex[c >> 4], Hex[c & 15]);
        return at;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Anonymise(ReadOnlySpan<char> text)
#else
    static long Redact(ReadOnlySpan<char> text)
#endif
    {
        for (int i = 0; i < text.Length; i++) Output[i] = char.IsAsciiDigit(text[i]) ? 'x' : text[i];
        return Output[0];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Archive(int length) => Adler(Text.AsSpan(0, length)) + length;

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static long Adler(ReadOnlySpan<char> text)
    {
        uint low = 1, high = 0;
        foreach (char c in text) high = (high + (low = (low + c) % 65521)) % 65521;
        return high << 16 | low;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Index(int length) => Words(Text.AsSpan(0, length)) * 8;

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Words(ReadOnlySpan<char> text)
    {
        int words = 0;
        for (int i = 1; i < text.Length; i++)
            if (char.IsLetter(text[i]) && !char.IsLetter(text[i - 1])) words++;
        return words;
    }
}
