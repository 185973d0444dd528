// A precompiled library that is loaded three times. Each load runs one method.
namespace Plugin;

public static class Entry
{
    public static int First() => 1;
    public static int Second() => 2;
    public static int Collectible() => 3;
}
