"""First inputs for each fuzz target, from the samples and the tests' writers. `NAME()` yields those of NAME."""
import gzip
import io
import json
import struct
import uuid
import zipfile
import zlib

from support import attach
from support import clr as runtime
from support import clr_startup as startup
from support import ctf as lttng
from support import etl as windows
from support import perf as linux
from support import portable_pdb
from support.compound import compound_file
from support.elf import library
from support.nettrace import ABSOLUTE_ARRAY, ARRAY, FIXED_ARRAY, LABELS, REMOVED_THREADS, Trace, sized, string
from support.tool import SAMPLES, run
from support.universal import KERNEL, Machine
from support.windows_pdb import Pdb

NEXT_FILE = b"<next file>"  # as in fuzz.h

LIBRARY = runtime.Module("/app/Library.dll", ready_to_run=True)
FIRST = runtime.Body("App.Program.Work", 0x1000, "Tier0", signature="int32  (class System.String,int64[])")
SECOND = FIRST.then("Tier1", 0x2000)
COLD = FIRST.then("Tier1", 0x3000, flags=runtime.COLD)
PRECOMPILED = runtime.Body("Library.List`1[System.__Canon].Add", 0x4000, "ReadyToRun", module=LIBRARY)
DYNAMIC = runtime.Body("dynamicClass.Made", 0x5000, "FullOpts", flags=runtime.DYNAMIC)
BODIES = [FIRST, SECOND, COLD, PRECOMPILED, DYNAMIC]

# The life of a process, in three parts that also stand alone.
START = [runtime.runtime_information(), runtime.tiering_settings(), runtime.load(runtime.APP), runtime.load(LIBRARY),
         runtime.assembly(LIBRARY, "Library, Version=1.0.0.0", collectible=True), runtime.entry_point(PRECOMPILED),
         runtime.jitting_started(FIRST), runtime.load(FIRST), runtime.tiering_pause(), runtime.tiering_resume(1)]
WORK = [runtime.benchmark_start("App.Bench"), runtime.iteration_start(10), runtime.background_start(1),
        runtime.jitting_started(SECOND), runtime.inlined(SECOND, PRECOMPILED), runtime.load(SECOND), runtime.load(COLD),
        runtime.il_map(SECOND, [(0, -2), (4, 0)]), runtime.background_stop(1), runtime.load(DYNAMIC, verbose=False),
        runtime.unload(DYNAMIC), runtime.iteration_stop(10), runtime.benchmark_stop("App.Bench")]
END = [runtime.unload(LIBRARY), *runtime.rundown(*BODIES[:4], runtime.APP, LIBRARY), runtime.process_info("dotnet App.dll")]
PAIR = startup.Type("Pair`2[System.Int32,App.Outer+Inner]", 0x50, (0x10, 0x40))
STARTUP = [startup.assembly_load_start("App"), runtime.load(runtime.APP), startup.assembly_load_stop("App", "/app/App.dll"),
           startup.lookup_start(PRECOMPILED), startup.type_load_start(1),
           startup.type_load_stop(1, "App.Outer+Pair`2<System.Int32,App.Outer+Inner>", type_id=PAIR.id),
           runtime.entry_point(PRECOMPILED), startup.il_stub(DYNAMIC, FIRST), runtime.load(DYNAMIC),
           *startup.instantiated(FIRST, PAIR, startup.Type("System.Int32", 0x10, element=startup.INT32),
                                 startup.Type("Inner", 0x40)),
           *(runtime.Event(runtime.RUNTIME, number, bytes(100), 4) for number in (1, 10, 39, 80, 91, 204, 205))]
LIVES = [START, WORK, END, START + WORK + END, STARTUP]


def sample(name, size=None):
    data = (SAMPLES / name).read_bytes()
    return (gzip.decompress(data) if name.endswith(".gz") else data)[:size]


def self_describing(version):
    fields = {"Number": 9, "Text": 18, "Inner": {"When": 16, "Id": 17, "Share": 14}}
    payload = bytes(4) + runtime.utf16("text") + bytes(32)
    if version > 4:
        fields["List"], payload = (ARRAY, 7), payload + struct.pack("<3H", 2, 1, 2)
    if version > 5:
        fields |= {"Name": (FIXED_ARRAY, 23, 2), "Apart": (ABSOLUTE_ARRAY, 6)}
        payload += b"ab" + struct.pack("<HH", 0, 2)
    return Trace(version).add(runtime.Event("Source", 1, payload, name="Told"), fields=fields)


def nettrace():
    traces = [*map(self_describing, (3, 4, 5, 6))]
    for layout in [(3, 4), (4, 8), (5, 4, False), (6, 8), (6, 4, False)]:
        for life in LIVES[:3]:
            trace = Trace(*layout).add(*life, stack=[FIRST]).sample(SECOND, FIRST, count=2).sequence_point()
            traces.append(trace.drop(3).sample(PRECOMPILED, tid=2, external=True))
    machine = Machine().process(7, "app", created=True).mapping(7, 0x1000, 0x1000, "/memfd:doublemapper")
    machine.symbol(7, 0x1100, 0x40, "void [App] App.Program::Work()[OptimizedTier1]").thread(8, 7, "worker")
    machine.mapping(7, KERNEL, 0x1000, "vmlinux", identity={"build_id": "ab12", "signature": "00" * 16, "name": "a.pdb"})
    machine.block(LABELS, struct.pack("<II", 1, 1) + b"\5\1k\1v\x8a\2").block(REMOVED_THREADS, b"\1\1")
    traces.append(machine.cpu(7, KERNEL + 1, 0x1110, tid=8).cpu(7, 0x1110, kind="cswitch", weight=900).unload(7, KERNEL, 0x1000).exit(7))
    for trace in traces:
        yield trace.bytes()
        yield trace.bytes()[:-1]  # an odd size has its events listed
    yield sample("tiers.nettrace.gz", 16384)
    yield sample("collect-linux/orchard.nettrace.gz", 32768)


def clr():
    providers = [None, runtime.RUNTIME, runtime.RUNDOWN, runtime.EVENTPIPE, runtime.BENCHMARK]
    for life in LIVES:
        yield b"".join(struct.pack("<BHbBBQH", providers.index(event.provider), event.id, event.version, 0, time,
                                   runtime.address(BODIES[time % len(BODIES)]), len(event.payload)) + event.payload
                       for time, event in enumerate(life))


def xpress():
    # Flags, three letters, then a match whose length takes none, one, two or four more bytes.
    for match in [b"\x10\0", b"\x17\0\3", b"\x17\0\x0f\x20", b"\x17\0\x0f\xff\x26\1", b"\x17\0\x0f\xff\0\0\x26\1\0\0"]:
        yield struct.pack("<HI", 1000, 0x10000000) + b"abc" + match + b"more letters"


def machine():
    # A processor, the size of the hot part, and code: a loop, a call through a cell, and a constant.
    for cpu, code in [(1, "554889e5ffcf75fcff1500100000f20f1005020000005dc30000000000000000"),
                      (2, "5589e54975fdff15001040005dc3"),
                      (3, "fd7bbfa9fd0300910b0000906b210091700140f900023fd6600000582000e1b8c0ffffb50000000000000000"),
                      (4, "10b541f21a64c0f202047c44236898470138fdd1004810bd00000000")]:
        for hot in (len(code) // 2, 8):
            yield struct.pack("<BH", cpu, hot) + bytes.fromhex(code)


def ipc():
    yield from (attach.process_info("10.0.1"), attach.reply(bytes(range(8))), attach.refusal(0x80131385))


def image():
    folder = SAMPLES / "precompiled/images"
    for path in sorted(folder.glob("*/Mill*.dll")):
        other = {"bubble": "Gears.dll", "cross-module": "Gears.dll", "composite": "Mill.dll"}.get(path.parent.name)
        yield sized(path.with_name(other).read_bytes() if other else b"") + path.read_bytes()


def obstacles():
    for path in (SAMPLES / "startup/images/Planted.dll", SAMPLES / "runtime-async/Flow.dll",
                 *sorted(SAMPLES.glob("precompiled/images/*/Mill.dll"))):
        yield path.read_bytes()


def source_maps():
    folder = SAMPLES / "precompiled/images"
    for name in ("symbols/Mill.pdb", "linux-x64/Mill.dll", "hot-cold/Mill.dll", "composite/Mill.r2r.dll"):
        yield (folder / name).read_bytes()
    small = portable_pdb.pdb(uuid.UUID(int=1), [(0, "/a/b.cs", 9), (2, "/a/b.cs", None), (300, "/a/c.cs", 2)])
    yield from (small, portable_pdb.embedding(small))


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def bundle():
    marker = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")
    content = b"MZ" * 20
    packed = zlib.compress(content, wbits=-15)
    for major in (1, 2, 6):
        members = [(48, 0), (48 + len(content), len(packed))]
        yield (b"\x7fELF\0\0\0\0" + struct.pack("<Q", 48 + len(content + packed)) + marker + content + packed
               + struct.pack("<III", major, 0, 2) + string("id") + bytes(40 * (major > 1))
               + b"".join(struct.pack("<QQ", at, len(content)) + struct.pack("<Q", size) * (major > 2) + b"\1" + string("A.dll")
                          for at, size in members))
    yield zipped({"lib/net10.0/A.dll": content, "A.nuspec": "<package/>"})


def windows_trace(life, **layout):
    trace = windows.Etl(buffer_size=4096, **layout)
    trace.interval(0)
    trace.volume(0, "\\Device\\HarddiskVolume3\\", "C:\\")
    app = trace.process(1, 100, "App.exe", "App.exe --fast")
    app.image(1, 0x10000, 0x1000, "\\Device\\HarddiskVolume3\\a.dll", pdb=(uuid.UUID(int=1), 1, "a.pdb"))
    for time, event in enumerate((event for event in life if event.provider in runtime.GUIDS), 2):
        app.tell(time, event)
    app.sample(5, SECOND, 0x10010)
    trace.cpu = 1
    trace.sample(6, app.tid, FIRST, source=19)
    trace.use_key(6, 6, app.pid, app.tid, 1)
    trace.define_key(7, 1, [FIRST, PRECOMPILED])
    trace.message(7, app.pid, app.tid, uuid.UUID(int=2), 10, b"text")
    # TraceLogging: the provider's name, and an event with a number and a string.
    described = [(12, b"\x09\0Source\0"), (11, b"\x0e\0\0Told\0n\0\7s\0\2"), (6, struct.pack("<2Q", 1, 0x1010))]
    trace.event(8, app.pid, app.tid, uuid.UUID(int=3), 0, bytes(4) + b"text\0", items=described)
    app.end(50)
    return trace.bytes()


def etl():
    for life in [[], *LIVES[:3]]:
        for layout in [{}, {"pointer_size": 4, "clock": windows.CYCLE_CLOCK}, {"compressed": True}]:
            yield windows_trace(life, **layout)
            yield windows_trace(life, **layout) + b"\0"
    yield compound_file({"small": windows_trace([], compressed=True), "large": windows_trace([])}, backward=True)


def ctf():
    for layout in [{}, {"contexts": False, "long_bits": 32, "modern": False}]:
        trace = lttng.Trace(**layout)
        trace.packet(lttng.method_load(1000, "Tend", start=0x1000), lttng.entry_point(1500, "Water", 7, 0x2000))
        trace.packet(lttng.event_source(2000, 15, "WorkloadActualStart", {"totalOperations": 10}), cpu=1, discarded=2)
        files = trace.files()
        yield NEXT_FILE.join([files.pop("metadata"), *files.values()])


def pdb():
    names = ["?Alloc@gc_heap@WKS@@QEAAPEAX_K@Z", "??0?$List@PEAVItem@@$0A@@Tools@@QEAA@XZ", "_Plain@8", "@Fast@4",
             "Lib.Text.Trim[Int32](Char){remark}$#Other#6000007", "[COLD] Lib.Text.Trim()$##6000008"]
    symbols = {name: 0x1000 + 0x200 * index for index, name in enumerate(names)}
    for name, more in [("a.ni.pdb", {}), ("a.pdb", {"x86": True, "contributions": [(0x1000, 0x300)]}),
                       ("a.pdb", {"moved": [(0x1000, 0x1200), (0x1100, 0), (0x1200, 0x1000)]})]:
        yield Pdb(name, symbols, guid=uuid.UUID(bytes_le=b"\1" + bytes(15)), age=1, **more).bytes()
    yield from map(str.encode, names)


def sequence():
    for pattern in ["Tier0 -> Tier1", "tier0, (Tier1OSR | Tier0Instrumented)* Tier1?", "(ReadyToRun|.)+ .*"]:
        yield pattern.encode() + bytes([0, 5, 7, 9])


def stored():
    trace = Trace().add(*START, *WORK[:-2]).sample(SECOND, FIRST, count=3).add(*WORK[-2:]).bytes()
    for options in [[], ["--benchmark"]]:
        report = run("report", "--json", "--no-images", *options, "-", stdin=trace).stdout.encode()
        yield from (report, report + b" ")
    expectations = sample("expect.json")
    yield from (expectations, expectations.decode().encode("utf-16"), gzip.compress(expectations, mtime=0),
                b'// a comment\r\n[{"final_tier": true}, /* another */ {"tiering": "enabled"},]')


def series():
    def report(first, second, *options):
        trace = Trace().add(*START, *WORK[:-2]).sample(FIRST, count=first).sample(SECOND, count=second)
        trace.sample(PRECOMPILED, count=60).add(*WORK[-2:])
        return run("report", "--json", "--no-images", *options, "-", stdin=trace.bytes()).stdout.encode()

    for options in [[], ["--benchmark"]]:
        reports = [report(1, 20, *options), report(30, 20, *options), report(1, 21, *options)]
        for order in "0202111", "020211111020", "010211012101":  # a step, one that is undone, two speeds
            yield NEXT_FILE.join([bytes(map(int, order)), *reports])


SYMBOLS = [linux.symbol("Work"), "stub<1> AllocateTemporaryEntryPoints<PRECODE_FIXUP>",
           "instance !0 [App] App.List`1[System.__Canon]::Get(int32,class App.A/B<!!0>[])[PreJit-cold]"]


def perf_data(*events):
    data = linux.Data(*events).comm("app", exec=True).kernel().mmap(linux.HEAP, 0x10000, linux.JIT_MEMORY)
    data.mmap(0x1000, 0x1000, "/lib/a.so", 0x1000, build_id=bytes(20)).fork(101, linux.PID).lost(2)
    return data.sample(linux.KERNEL + 1, 0x1010, linux.HEAP + 1).sample(linux.HEAP + 1, event=len(events) - 1).exit(101)


def perf():
    dump = linux.jitdump(*((index, linux.HEAP + index // 2 * 16, 16, name) for index, name in enumerate(SYMBOLS)))
    told_apart = linux.Event().fields | linux.IDENTIFIER | linux.CPU | linux.READ | linux.ADDR
    for events in [[linux.Event()], [linux.Event("cycles", fields=told_apart), linux.Event("faults", fields=told_apart)]]:
        for data in [perf_data(*events).bytes(), perf_data(*events).piped(), perf_data(*events).compress().bytes()]:
            yield from (data + NEXT_FILE, data + NEXT_FILE + dump + b"\0", data + NEXT_FILE + dump)


def text():
    printed = linux.script((linux.KERNEL + 1, "schedule+0x1", "[kernel.kallsyms]"), (0x10, "memcpy", "/lib/a.so (deleted)"),
                           (linux.HEAP + 1, "[unknown]", "/tmp/perf-100.map"), (0x21010, "[unknown]", "/app/App.dll"))
    printed += linux.script((0x80, SYMBOLS[0], "/tmp/jitted-100-1.so"), at=2, who="a name 100", event="cycles")
    names = linux.perf_map(*((linux.HEAP + index // 2 * 16, 16, name) for index, name in enumerate(SYMBOLS)))
    loads = b"ImageLoad;/app/App.dll;{00000000-0000-0000-0000-000000000001};0x20000;\n"
    precompiled = b"FFFFFFFF 00 " + b"01" * 16 + b"\nFFFFFFFE 00 1\n00001000 20 [App]App.Program.Rest(int32)\n"
    for files in [[], [names], [b"", loads, precompiled]]:
        yield from (NEXT_FILE.join([printed.encode() + end, *files]) for end in (b"", b"\n"))


def symbols():
    body = {"rva": 0x1000, "size": 2, "cold_rva": 0x1800, "cold_size": 1, "namespace": "App.Program", "method": "Work",
            "signature": FIRST.signature, "assembly": "Library", "code": "9090c3", "il_map": [0, -2, 1, 0]}
    placement = {"pid": 100, "image": 0, "path": LIBRARY.path, "assembly": "Library", "match": "same_il",
                 "placed_by": "mapping", "base": "0x3000", "components": [{"module": LIBRARY.path}]}
    document = {
        "schema": "clrtrace.symbols/1", "placements": [placement],
        "images": [{"cpu": "x64", "size": 0x2000, "code_rva": 0x1000, "code_size": 0x1000, "bodies": [body], "stubs": [0x1900]}],
        "causes": [{"pid": 100, "address": "0x1000", "token": 0x06000001, "cause": "not_compiled", "detail": "why"}],
        "bundle_members": [{"program": "/app/App", "path": "Library.dll", "offset": "0x1000", "size": "0x2000"}],
        "libraries": [{"path": "/app/App", "build": "inode 0", "aot_program": "App",
                       "functions": [{"offset": "0x0", "size": 32, "name": "App_App_Program__Work", "managed": True}]}]}
    data = linux.Data().comm("app").mmap(0x9000, 0x1000, "/app/App").mmap(0xB000, 0x1000, "/app/App", 0x2000)
    data.sample(0x9010, 0x4801, 0x4002, at=5).sample(0x4900).sample(0xB010)
    traces = [Trace().add(*START, *WORK).sample(0x4001, 0x4801).bytes(), data.bytes()]
    for spaces in range(11):  # the size picks the view
        yield NEXT_FILE.join([json.dumps(document).encode() + b" " * spaces, *traces[:1 + spaces % 2]])


def elf():
    names = ["App__Module___StartupCodeMain", "App_App_Program__Work_0<System___Canon>", "_ZN3WKS7gc_heap5AllocEm.cold"]
    functions = {name: (index * 16, 16) for index, name in enumerate(names)}
    for options in [{"section": "__managedcode"}, {"stripped": True, "debug_link": "a.dbg"}, {"debug_only": True}]:
        yield library(functions, **options)
    yield from map(str.encode, names + SYMBOLS)
