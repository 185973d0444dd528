"""Reads each export back after its format's specification, and builds the traces that export tests share."""
import gzip
import json
from collections import Counter

from support import clr
from support.nettrace import Trace
from support.tool import run

SUFFIXES = {"speedscope": ".speedscope.json", "folded": ".folded", "pprof": ".pb.gz", "firefox": ".firefox.json",
            "chromium": ".chromium.json"}

MAIN = clr.Body("App.Program.Main", 0x1000, "Tier0")
COLD_WORK = clr.Body("App.Program.Work", 0x2000, "Tier0")
HOT_WORK = COLD_WORK.then("Tier1", 0x3000)
IDLE = clr.Body("App.Program.Idle", 0x4000, "Tier0")

HOSTILE = ["</script><b>x", "quote\"s'", "semi;colon", "new\nline 7", "escape\x1b[31m", "lone\ud800", "not-xml\uffff"]


def tiered_trace():
    """Thread 1 runs Work at two tiers, with a compilation between. Thread 2 idles."""
    trace = Trace().add(*map(clr.load, [clr.APP, MAIN, COLD_WORK, IDLE]), at=1)
    trace.sample(COLD_WORK, MAIN, at=10, count=3).sample(MAIN, at=13, count=2)
    trace.add(clr.jitting_started(HOT_WORK), at=15, tid=3).add(clr.load(HOT_WORK), at=17.5, tid=3)
    trace.sample(HOT_WORK, MAIN, at=30, count=7).sample(IDLE, at=10, count=4, tid=2, external=True)
    return trace


def hostile_trace():
    """The nth name has n samples."""
    bodies = [clr.Body(f"N.{name}", 0x10000 * (n + 1)) for n, name in enumerate(HOSTILE)]
    trace = Trace().add(*map(clr.load, [clr.APP, MAIN, *bodies]))
    for n, body in enumerate(bodies):
        trace.sample(body, MAIN, count=n + 1)
    return trace


def hostile_stacks(format):
    """What docs/reference/export.md promises for that trace."""
    escapes = {"\ud800": "\ufffd"}
    if format in ("folded", "pprof"):
        escapes |= {"\n": "\\x0a", "\x1b": "\\x1b"}
    if format == "folded":
        escapes |= {";": "\\x3b", "\uffff": "\\uffff"}
    return {("App.Program.Main()", f"N.{name.translate(str.maketrans(escapes))}()"): n + 1
            for n, name in enumerate(HOSTILE)}


def export(trace, format, folder, *options):
    path = folder / f"out{SUFFIXES[format]}"
    run("export", trace, "--format", format, "-o", path, *options)
    return path


def stacks(path):
    """Samples by stack, root first."""
    format = next(format for format, suffix in SUFFIXES.items() if path.name.endswith(suffix))
    counts = Counter()
    for stack, count in READERS[format](path.read_bytes()):
        counts[tuple(stack)] += count
    return counts


def _speedscope(data):
    document = json.loads(data)
    for profile in document["profiles"]:
        assert profile["type"] == "sampled" and profile["endValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            yield [document["shared"]["frames"][frame]["name"] for frame in stack], weight


def _folded(data):
    for line in data.decode().splitlines():
        stack, count = line.rsplit(" ", 1)
        yield stack.split(";"), int(count)


def _varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


def message(data):
    """A protocol buffer as lists of values by field number."""
    fields, rest = {}, iter(data)
    numbers = _varints(rest)
    for key in numbers:
        value = next(numbers)
        fields.setdefault(key >> 3, []).append(bytes(next(rest) for _ in range(value)) if key & 7 == 2 else value)
    return fields


def _pprof(data):
    profile = message(gzip.decompress(data))
    names = {function[1][0]: profile[6][function[2][0]].decode() for function in map(message, profile[5])}
    locations = {location[1][0]: names[message(location[4][0])[1][0]] for location in map(message, profile[4])}
    for sample in map(message, profile[2]):
        yield [locations[location] for location in _varints(sample[1][0])][::-1], next(_varints(sample[2][0]))


def _firefox(data):
    document = json.loads(data)
    shared = document["shared"]
    for thread in document["threads"]:
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])
        for node, count in Counter(thread["samples"]["stack"]).items():
            stack = []
            while node is not None:
                function = shared["frameTable"]["func"][shared["stackTable"]["frame"][node]]
                stack.append(shared["stringArray"][shared["funcTable"]["name"][function]])
                node = shared["stackTable"]["prefix"][node]
            yield stack[::-1], count


def _chromium(data):
    open_slices, latest = {}, {}
    for event in json.loads(data)["traceEvents"]:
        if event["ph"] not in "BE":
            continue
        thread = event["pid"], event["tid"]
        assert event["ts"] >= latest.get(thread, event["ts"])
        latest[thread] = event["ts"]
        stack = open_slices.setdefault(thread, [])
        if event["ph"] == "E":
            assert stack.pop() == event["name"]
            continue
        stack.append(event["name"])
        if event["args"]["self"]:
            yield list(stack), event["args"]["self"]
    assert not any(open_slices.values())


READERS = {"speedscope": _speedscope, "folded": _folded, "pprof": _pprof, "firefox": _firefox, "chromium": _chromium}
