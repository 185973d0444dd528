// A program that is published ReadyToRun, and plants one method for each reason to be jitted.
// tests/support/planted.py builds it, and lists the cause of each.
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using System.Runtime.Loader;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Planted;

public struct Money { public long Cents; }

public class Shelf<T>
{
    T item;
    [MethodImpl(NoInlining)] public void Put(T value) => item = value;
}

public static class Generics
{
    [MethodImpl(NoInlining)] public static T Echo<T>(T value) => value;
    [MethodImpl(NoInlining)] public static T Reflected<T>() => default;

    public static void Run()
    {
        // Precompiled: the code and its argument are both this assembly's.
        new Shelf<Money>().Put(default);
        Echo(new Money());
        // The argument is a value type of another assembly.
        new Shelf<Guid>().Put(default);
        Echo(TimeSpan.Zero);
        // The argument is this assembly's, and the code is another's.
        new Stack<Money>().Push(default);
        // No IL names this one.
        typeof(Generics).GetMethod("Reflected").MakeGenericMethod(typeof(Money)).CreateDelegate<Func<Money>>()();
    }
}

public static class Bodies
{
    [MethodImpl(NoInlining)] public static int Ordinary(int x) => x + 1;
    [MethodImpl(AggressiveOptimization | NoInlining)] public static int Aggressive(int x) => x * 31;
    [MethodImpl(NoInlining)] public static int Width() => Vector<float>.Count;
    [MethodImpl(NoInlining)] public static int Wide() => Avx2.IsSupported ? 256 : 128;
    [MethodImpl(NoInlining)] public static void Throws() => throw new InvalidOperationException();
    [MethodImpl(NoInlining), System.Runtime.BypassReadyToRun] public static int Bypassed(int x) => x - 1;
    [MethodImpl(NoInlining)] public static long Unstable(Vector<long> v) => v[0];

    public static void Run()
    {
        Aggressive(Ordinary(Bypassed(Width() + Wide())));
        try { Throws(); } catch (InvalidOperationException) { }
        CallUnstable();
    }

    [MethodImpl(NoInlining)] static long CallUnstable() => Unstable(default);
}

public static class Interop
{
    [DllImport("libc", EntryPoint = "strlen")] static extern nint Length(string text);

    public static void Run() => Length("marshalled");
}

public static class Emitted
{
    static void Answer(ILGenerator il)
    {
        il.Emit(OpCodes.Ldc_I4_7);
        il.Emit(OpCodes.Ret);
    }

    public static void Run()
    {
        var light = new DynamicMethod("Light", typeof(int), null);
        Answer(light.GetILGenerator());
        light.CreateDelegate<Func<int>>()();

        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Built"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Built").DefineType("Built.Type");
        Answer(type.DefineMethod("Heavy", MethodAttributes.Public | MethodAttributes.Static, typeof(int), null)
            .GetILGenerator());
        type.CreateType().GetMethod("Heavy").CreateDelegate<Func<int>>()();
    }
}

public static class Modules
{
    static void Call(Assembly plugin, string method) =>
        plugin.GetType("Plugin.Entry").GetMethod(method).CreateDelegate<Func<int>>()();

    public static void Run()
    {
        Plain.Library.Work();
        string path = Path.Combine(AppContext.BaseDirectory, "Plugin.dll");
        Call(new AssemblyLoadContext("first").LoadFromAssemblyPath(path), "First");
        Call(new AssemblyLoadContext("second").LoadFromAssemblyPath(path), "Second");
        Call(new AssemblyLoadContext("unloadable", isCollectible: true).LoadFromAssemblyPath(path), "Collectible");
    }
}

public static class Program
{
    public static void Main()
    {
        Generics.Run();
        Bodies.Run();
        Interop.Run();
        Emitted.Run();
        Modules.Run();
        Done();
    }

    [MethodImpl(NoInlining)] static void Done() => Console.WriteLine("done");
}
