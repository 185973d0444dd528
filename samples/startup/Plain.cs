// A library that is left as IL.
using System.Runtime.CompilerServices;

namespace Plain;

public static class Library
{
    [MethodImpl(MethodImplOptions.NoInlining)] public static int Work() => 1;
}
