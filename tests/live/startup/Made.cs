// Code that is made at run time. With FOLLOWED, each of startup's remedies for it has been followed.
using System.Linq.Expressions;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;

#if FOLLOWED
[assembly: DisableRuntimeMarshalling]
#endif

namespace Made;

public class Order { public string Item { get; set; } }

#if FOLLOWED
[JsonSerializable(typeof(Order))] partial class Orders : JsonSerializerContext { }
#endif

public static partial class Program
{
#if FOLLOWED
    [GeneratedRegex("a+b")] private static partial Regex Pattern();
    [LibraryImport("libc", EntryPoint = "strlen", StringMarshalling = StringMarshalling.Utf8)]
    private static partial nint Length(string text);
    static string Write(Order order) => JsonSerializer.Serialize(order, Orders.Default.Order);
    static Func<int, int> Twice() => x => 2 * x;
    static Func<int> Seven() => () => 7;
#else
    static Regex Pattern() => new("a+b", RegexOptions.Compiled);
    [DllImport("libc", EntryPoint = "strlen")] static extern nint Length(string text);
    static string Write(Order order) => JsonSerializer.Serialize(order);
    static Func<int, int> Twice() => ((Expression<Func<int, int>>)(x => 2 * x)).Compile();

    static Func<int> Seven()
    {
        var method = new DynamicMethod("Emitted", typeof(int), null);
        method.GetILGenerator().Emit(OpCodes.Ldc_I4_7);
        method.GetILGenerator().Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>();
    }
#endif

    public static void Invoked() { }

    public static void Main()
    {
        for (int i = 0; i < 3; i++)
            typeof(Program).GetMethod("Invoked").Invoke(null, null);
        Console.WriteLine($"{Pattern().IsMatch("aab")} {Length("four")} {Write(new() { Item = "x" })}");
        Console.WriteLine(Twice()(Seven()()));
    }
}
