using System.Runtime.CompilerServices;

namespace Shapes
{
    public struct Point { public int X; }
    public enum Colour : byte { Red }
    public struct Pair<A, B> { public A First; public B Second; }
    public static class Left { public struct Inner { } public static class Deep { public struct Leaf { } } }
    public static class Right { public struct Inner { } public enum Mode { On } }
    public class Box<T> { public struct Slot { } [MethodImpl(MethodImplOptions.NoInlining)] public static int Both<U>(T t, U u) => 2; }

    public static class Program
    {
        [MethodImpl(MethodImplOptions.NoInlining)] public static int One<T>(T value) => 1;
        [MethodImpl(MethodImplOptions.NoInlining)] public static int Two<A, B>(List<A> a, B[] b) => 2;
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static long Hot<T>(int count)
        {
            long sum = 0;
            for (int i = 0; i < count; i++)
                sum += i * Unsafe.SizeOf<T>() ^ sum >> 3;
            return sum;
        }

        public static void Main()
        {
            One(1); One(1L); One("text"); One(new int[1]); One((nint)1); One(1.5m);
            One(new Point()); One(Colour.Red); One((int?)1); One(Right.Mode.On);
            One(new Left.Inner()); One(new Right.Inner()); One(new Left.Deep.Leaf());
            One(new Pair<int, string>()); One(new Pair<Pair<Point, Left.Inner>, Colour>());
            One(new Box<long>.Slot()); One(new List<int>().GetEnumerator()); One(new Dictionary<string, Point>().Keys.GetEnumerator());
            One((1, "text", 2.5));
            Two<Point, string>(null, null); Two<string, Point>(null, null);
            Box<Point>.Both(new Point(), 1); Box<string>.Both("", Colour.Red);
            for (var clock = System.Diagnostics.Stopwatch.StartNew(); clock.ElapsedMilliseconds < 700;)
            {
                Hot<Point>(20000); Hot<Left.Inner>(20000); Hot<Right.Inner>(20000); Hot<string>(20000);
            }
        }
    }
}
