// A rule engine: virtual calls over a tree, a stack machine and small objects. A slowed method's own code changes.
using System.Runtime.CompilerServices;

public static class Rules
{
    sealed record Order(int Customer, int Cents, int Items);
    abstract class Rule { public abstract bool Holds(Order order); }
    sealed class Above(int cents) : Rule { public override bool Holds(Order o) => o.Cents > cents; }
    sealed class Bulk(int items) : Rule { public override bool Holds(Order o) => o.Items >= items; }
    sealed class Both(Rule a, Rule b) : Rule { public override bool Holds(Order o) => a.Holds(o) && b.Holds(o); }
    sealed class Either(Rule a, Rule b) : Rule { public override bool Holds(Order o) => a.Holds(o) || b.Holds(o); }

    static readonly Random Seed = new(11);
    static readonly Order[] Orders =
        [.. new int[3000].Select(_ => new Order(Seed.Next(900), Seed.Next(9000), Seed.Next(1, 9)))];
    static readonly Rule Offer =
        new Either(new Both(new Above(500), new Bulk(7)), new Both(new Bulk(2), new Above(6000)));

    public static long Run() =>
        Match(1000).Count + Execute("ci*d+cih*+h", 1600) + Screen(2200) + Ship(2000) + Tax(3000)
#if RENAMED
        + Rewards(3000);
#else
        + Points(3000);
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
    static List<Order> Match(int count)
    {
        var offers = new List<Order>();
        foreach (var order in Orders.AsSpan(0, count))
            if (Offer.Holds(order)) offers.Add(order with { Cents = order.Cents * 9 / 10 });
        return offers;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Execute(string formula, int count)
    {
#if QUARTER
        count += count / 2;
#endif
        Span<long> stack = stackalloc long[8];
        long total = 0;
        foreach (var order in Orders.AsSpan(0, count))
        {
            int top = -1;
            foreach (char step in formula)
                switch (step)
                {
                    case 'c': stack[++top] = order.Cents; break;
                    case 'i': stack[++top] = order.Items; break;
                    case 'd': stack[++top] = 495; break;
                    case 'h': stack[top] /= 2; break;
                    case '+': top--; stack[top] += stack[top + 1]; break;
                    case '*': top--; stack[top] *= stack[top + 1]; break;
                }
            total += stack[0];
        }
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Screen(int count)
    {
        double risk = 0;
        foreach (var order in Orders.AsSpan(0, count))
        {
            risk = (risk + order.Cents) / (order.Items + 1.5);
#if TENTH
            risk = (risk + order.Customer) / (order.Items + 2.5);
#endif
        }
        return (long)risk;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Ship(int count) => 250 + Cartons(count) * 40;

#if INLINED
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#else
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static long Cartons(int count)
    {
        int cartons = 0, filled = 0;
        foreach (var order in Orders.AsSpan(0, count))
        {
            cartons += (filled + order.Items) / 12;
            filled = (filled + order.Items) % 12;
        }
        return cartons;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Tax(int count) => Net(count) * 19 / 100;

#if OUTLINED
    [MethodImpl(MethodImplOptions.NoInlining)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Net(int count)
    {
        long net = 0;
        foreach (var order in Orders.AsSpan(0, count)) net += (long)Math.Round(order.Cents / 1.19) * order.Items;
        return net;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
#if RENAMED
    static long Rewards(int count)
#else
    static long Points(int count)
#endif
    {
        Span<int> points = stackalloc int[900];
        foreach (var order in Orders.AsSpan(0, count)) points[order.Customer] += order.Cents / order.Items;
        return points[1];
    }
}
