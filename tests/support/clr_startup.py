"""The events of `record --startup`, as packed payloads like those of support.clr."""
import struct
from dataclasses import dataclass, field

from support.clr import APP, INSTANCE, RUNTIME, Event, Module, load, utf16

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


# Element types.
INT32, VALUE_TYPE, CLASS = 0x08, 0x11, 0x12


@dataclass
class Type:
    """`name` is as BulkType has it: with its arguments, and without the types around it."""
    name: str
    id: int
    arguments: tuple = ()
    element: int = VALUE_TYPE
    module: Module = field(default_factory=lambda: APP)
    token: int = 0x02000002

    def payload(self):
        return (struct.pack("<QQIIB", self.id, self.module.id, self.token, 0, self.element) + utf16(self.name)
                + struct.pack(f"<I{len(self.arguments)}Q", len(self.arguments), *self.arguments))


def bulk_type(*types):
    return Event(RUNTIME, 15, struct.pack("<I", len(types)) + INSTANCE + b"".join(map(Type.payload, types)))


def method_details(body, *arguments, owner=0):
    """The arguments and the owner are TypeIDs."""
    return Event(RUNTIME, 72, struct.pack(f"<QQIIQ{len(arguments)}Q", body.method_id, owner, body.token,
                                          len(arguments), body.module.id, *arguments))


def instantiated(body, *types):
    """The events of a load of `body` over these Types."""
    return [bulk_type(*types), method_details(body, *(each.id for each in types)), load(body)]
