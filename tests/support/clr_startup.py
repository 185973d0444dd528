"""The events of `record --startup`, as packed payloads like those of support.clr."""
import struct

from support.clr import INSTANCE, RUNTIME, Event, utf16

# Method flags.
REJECTED_BY_PROFILER, REJECTED_BY_RUNTIME = 0x20, 0x40


def lookup_start(body):
    """clr.entry_point() is its stop."""
    return Event(RUNTIME, 160, struct.pack("<Q", body.method_id) + INSTANCE)


def type_load_start(number):
    return Event(RUNTIME, 73, struct.pack("<I", number) + INSTANCE)


def type_load_stop(number, name, level=6, type_id=0x7000):
    return Event(RUNTIME, 74, struct.pack("<I", number) + INSTANCE + struct.pack("<HQ", level, type_id) + utf16(name))


def assembly_load_start(name, requester="App"):
    return Event(RUNTIME, 290, INSTANCE + utf16(name, "", requester, "Default", "Default"))


def assembly_load_stop(name, path="", requester="App"):
    """Without a path, the assembly was not found."""
    return Event(RUNTIME, 291, assembly_load_start(name, requester).payload + struct.pack("<I", bool(path))
                 + utf16(name if path else "", path) + struct.pack("<I", 0))


def il_stub(stub, target, flags=0):
    """Both are Bodies: the stub, and the P/Invoke that it was made for."""
    return Event(RUNTIME, 88, INSTANCE + struct.pack("<QQII", target.module.id, stub.method_id, flags, target.token)
                 + target.names() + utf16("unmanaged cdecl void()", "void()", "ret"))
