// Prints what TraceEvent makes of a nettrace, as JSON: how many events it lost, and each sample with
// the module and method of its frames; and each event of the runtime, with its fields. Usage: Peek TRACE
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;

using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(args[0]));
var samples = new List<object>();
var events = new List<object>();
foreach (TraceEvent data in log.Events)
{
    var frames = new List<object>();
    for (TraceCallStack? frame = data.CallStack(); frame != null; frame = frame.Caller)
        frames.Add(new { module = frame.CodeAddress.ModuleName, method = frame.CodeAddress.FullMethodName });
    if (data.ProviderName == "Microsoft-Windows-DotNETRuntime")
        events.Add(new { id = (int)data.ID, tid = data.ThreadID, fields = FieldsOf(data), frames });
    if (data.ProviderName is not ("Universal.Events" or "Microsoft-DotNETCore-SampleProfiler"))
        continue;
    samples.Add(new
    {
        name = data.EventName,
        pid = data.ProcessID,
        process = data.Process()?.Name,
        tid = data.ThreadID,
        weight = data.PayloadByName("Value"),
        frames,
    });
}
Console.WriteLine(JsonSerializer.Serialize(new { lost = log.EventsLost, samples, events }));

static Dictionary<string, object?> FieldsOf(TraceEvent data) => data.PayloadNames.Distinct().ToDictionary(
    name => name,
    name => data.PayloadByName(name) is var value && value is IConvertible ? value : null);
