using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkRunner.Run<Bench>(args: args);

[WarmupCount(5), IterationCount(15), InvocationCount(800, 16)]
public class Bench
{
    [Benchmark] public long Ledger() => global::Ledger.Run();
    [Benchmark] public long Lexicon() => global::Lexicon.Run();
    [Benchmark] public long Raster() => global::Raster.Run();
    [Benchmark] public long Parcels() => global::Parcels.Run();
    [Benchmark] public long Shapes() => global::Shapes.Run();
    [Benchmark] public long Transit() => global::Transit.Run();
    [Benchmark] public long Rules() => global::Rules.Run();
    [Benchmark] public long Weblog() => global::Weblog.Run();
    [GlobalSetup(Target = nameof(Shapes))] public void Train() => global::Shapes.Train();
}
