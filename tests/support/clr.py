"""The runtime's events as packed payloads, for the writers of every container.

    app = Module("/app/App.dll")
    first = Body("App.Program.Work", 0x1000, "Tier0", module=app)
    second = first.then("Tier1", 0x2000)
    events = [load(app), load(first), load(second), *rundown(app, first, second)]
"""
import dataclasses
import struct
import uuid
import zlib
from dataclasses import dataclass

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
EVENTPIPE = "Microsoft-DotNETCore-EventPipe"
BENCHMARK = "BenchmarkDotNet.EngineEventSource"
GUIDS = {
    RUNTIME: uuid.UUID("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4"),
    RUNDOWN: uuid.UUID("a669021c-c450-4609-a035-5af59af4df18"),
    BENCHMARK: uuid.UUID("b72d0890-7a18-5b01-3bbd-89af5f3b954f"),
}

# Method flags.
DYNAMIC, GENERIC, SHARED_GENERIC, JITTED, COLD = 0x1, 0x2, 0x4, 0x8, 0x10000000
TIER_FLAGS = {"ReadyToRun": 2 << 7, "NGen": 0} | {
    tier: JITTED | number << 7 for number, tier in enumerate(
        ["Jit", "MinOpts", "FullOpts", "Tier0", "Tier1", "Tier1OSR", "Tier0Instrumented", "Tier1Instrumented"])}

# Tiering settings.
QUICK_JIT, QUICK_JIT_FOR_LOOPS, TIERED_PGO, READY_TO_RUN = 0x1, 0x2, 0x4, 0x8

INSTANCE = b"\0\0"


@dataclass(frozen=True)
class Event:
    provider: str
    id: int
    payload: bytes = b""
    version: int = 0
    name: str = ""


def utf16(*texts):
    return b"".join(text.encode("utf-16-le", "surrogatepass") + b"\0\0" for text in texts)


def _id_of(text):
    return 0x7E0000000000 + 8 * zlib.crc32(text.encode("utf-8", "surrogatepass"))


@dataclass
class Module:
    """`pdb` and `native_pdb` are (UUID, age, path). The ids follow from the path unless given."""
    path: str
    ready_to_run: bool = False
    dynamic: bool = False
    id: int = None
    assembly_id: int = None
    native_path: str = ""
    pdb: tuple = (uuid.UUID(int=0), 0, "")
    native_pdb: tuple = (uuid.UUID(int=0), 0, "")

    def __post_init__(self):
        self.id = _id_of(self.path) if self.id is None else self.id
        self.assembly_id = self.id + 1 if self.assembly_id is None else self.assembly_id

    def payload(self):
        flags = 0x8 | 0x4 * self.dynamic | 0x20 * self.ready_to_run | 0x2 * bool(self.native_path)
        pdbs = b"".join(guid.bytes_le + struct.pack("<I", age) + utf16(path)
                        for guid, age, path in (self.pdb, self.native_pdb))
        return (struct.pack("<QQII", self.id, self.assembly_id, flags, 0) + utf16(self.path, self.native_path)
                + INSTANCE + pdbs)


APP = Module("/app/App.dll")


@dataclass
class Body:
    """One compiled version of a method. `name` is "Type.Method", and gives the id unless that is given."""
    name: str
    start: int
    tier: str = "Tier1"
    size: int = 0x100
    module: Module = dataclasses.field(default_factory=lambda: APP)
    signature: str = "void  ()"
    token: int = 0x06000001
    rejit_id: int = 0
    method_id: int = None
    flags: int = 0

    def __post_init__(self):
        self.method_id = _id_of(self.name + self.signature) if self.method_id is None else self.method_id

    def then(self, tier, start, **changes):
        """The method's next version."""
        return dataclasses.replace(self, **{"tier": tier, "start": start, "rejit_id": self.rejit_id + 1, **changes})

    def names(self):
        owner, _, method = self.name.rpartition(".")
        if owner.endswith("."):  # .ctor
            owner, method = owner[:-1], "." + method
        return utf16(owner, method, self.signature)

    def event(self, provider, verbose_id, verbose):
        payload = struct.pack("<QQQIII", self.method_id, self.module.id, self.start, self.size, self.token,
                              TIER_FLAGS[self.tier] | self.flags)
        payload += (self.names() if verbose else b"") + INSTANCE
        if self.rejit_id:
            payload += struct.pack("<Q", self.rejit_id)
        return Event(provider, verbose_id if verbose else verbose_id - 2, payload, 2 if self.rejit_id else 1)


def address(frame):
    """A frame is an address, or a Body, which stands for its middle."""
    return frame.start + frame.size // 2 if isinstance(frame, Body) else frame


def _told(item, provider, method_id, module_id, verbose):
    if isinstance(item, Module):
        return Event(provider, module_id, item.payload(), 2)
    return item.event(provider, method_id, verbose)


def load(item, verbose=True):
    """Of a Body or a Module."""
    return _told(item, RUNTIME, 143, 152, verbose)


def unload(item, verbose=True):
    return _told(item, RUNTIME, 144, 153, verbose)


def listed(item, verbose=True, at_start=False):
    """One entry of the rundown at the end, or of the one at the start."""
    return _told(item, RUNDOWN, 144 - at_start, 154 - at_start, verbose)


RUNDOWN_BEGIN = Event(RUNDOWN, 148, INSTANCE, 1)
RUNDOWN_END = Event(RUNDOWN, 146, INSTANCE, 1)


def rundown(*items):
    """A whole rundown of Bodies and Modules."""
    return [RUNDOWN_BEGIN, *map(listed, items), RUNDOWN_END]


def assembly(module, full_name, collectible=False, in_rundown=False):
    flags = 0x8 * collectible | 0x10 * module.ready_to_run
    payload = struct.pack("<QQQI", module.assembly_id, 1, 0, flags) + utf16(full_name) + INSTANCE
    return Event(RUNDOWN, 156, payload, 1) if in_rundown else Event(RUNTIME, 154, payload, 1)


def entry_point(body):
    """R2RGetEntryPoint. A start of 0 says that there was no precompiled code."""
    return Event(RUNTIME, 159, struct.pack("<Q", body.method_id) + body.names() + struct.pack("<Q", body.start)
                 + INSTANCE)


def jitting_started(body, il_size=10):
    return Event(RUNTIME, 145, struct.pack("<QQII", body.method_id, body.module.id, body.token, il_size)
                 + body.names() + INSTANCE, 1)


def inlined(compiled, inlinee, inliner=None):
    """While `compiled` is compiled, `inliner` (by default the same) takes in `inlinee`. All are Bodies."""
    return Event(RUNTIME, 185, compiled.names() + (inliner or compiled).names() + inlinee.names() + INSTANCE)


def not_inlined(compiled, inlinee, reason, inliner=None, ansi=False):
    """As inlined(), for a refusal. `ansi` gives the older event."""
    names = compiled.names() + (inliner or compiled).names() + inlinee.names()
    text = reason.encode("latin-1") + b"\0" if ansi else utf16(reason)
    return Event(RUNTIME, 186 if ansi else 192, names + bytes(4) + text + INSTANCE)


def il_map(body, entries, in_rundown=False):
    """`entries` are (native offset, IL offset); the latter is -1 for none, -2 for prolog, -3 for epilog."""
    count = len(entries)
    payload = struct.pack(f"<QQBH{count}i{count}I", body.method_id, body.rejit_id, 0, count,
                          *(il for _, il in entries), *(native for native, _ in entries)) + INSTANCE
    return Event(RUNDOWN, 150, payload) if in_rundown else Event(RUNTIME, 190, payload)


def runtime_information(version="10.0.0", path="/dotnet/libcoreclr.so", sku=2, command_line="", in_rundown=False):
    """`sku` is 1 for .NET Framework."""
    numbers = [*map(int, version.split(".")), 0, 0, 0][:4]
    payload = (INSTANCE + struct.pack("<H8HIB", sku, *numbers, *numbers, 0, 0) + utf16(command_line) + bytes(16)
               + utf16(path))
    return Event(RUNDOWN if in_rundown else RUNTIME, 187, payload)


def process_info(command_line, system="Linux", arch="x64"):
    return Event(EVENTPIPE, 1, utf16(command_line, system, arch), 1, "ProcessInfo")


def _tiering(event_id, *values, provider=RUNTIME):
    return Event(provider, event_id, INSTANCE + struct.pack(f"<{len(values)}I", *values))


def tiering_settings(flags=QUICK_JIT | QUICK_JIT_FOR_LOOPS | TIERED_PGO | READY_TO_RUN, in_rundown=False):
    return _tiering(280, flags, provider=RUNDOWN if in_rundown else RUNTIME)


def tiering_pause():
    return _tiering(281)


def tiering_resume(new_methods=0):
    return _tiering(282, new_methods)


def background_start(pending=0):
    return _tiering(283, pending)


def background_stop(jitted=0, pending=0):
    return _tiering(284, pending, jitted)


BENCHMARK_STAGES = ["Benchmark", "OverheadJitting", "WorkloadJitting", "WorkloadPilot", "OverheadWarmup",
                    "OverheadActual", "WorkloadWarmup", "WorkloadActual"]


def _stage(stage, payload, stop):
    return Event(BENCHMARK, 1 + 2 * BENCHMARK_STAGES.index(stage) + stop, payload, 0,
                 stage + ("Stop" if stop else "Start"))


def benchmark_start(name):
    return _stage("Benchmark", utf16(name), False)


def benchmark_stop(name):
    return _stage("Benchmark", utf16(name), True)


def iteration_start(operations, stage="WorkloadActual"):
    return _stage(stage, struct.pack("<q", operations), False)


def iteration_stop(operations, stage="WorkloadActual"):
    return _stage(stage, struct.pack("<q", operations), True)
