"""Writes nettrace 6 with the Universal providers, as `dotnet-trace collect-linux` lays them out.

    trace = Machine().process(7, "app").mapping(7, 0x1000, 0x1000, JIT_MEMORY)
    trace.symbol(7, 0x1100, 0x40, "void [App] App.Program::Work()[OptimizedTier1]")
    trace.cpu(7, 0x1110, count=3)
"""
import json

from support.clr import Event
from support.nettrace import Trace, sized, varint

KERNEL = 0xFFFF800000000000
JIT_MEMORY = "/memfd:doublemapper (deleted)"
NUMBER, TEXT = 21, 23  # the recorder declares a counted string as one UTF-8 unit


class Machine(Trace):
    def __init__(self, **options):
        super().__init__(version=6, **options)
        self._last_id = 0
        self._mapping_ids = {}

    def process(self, pid, name, created=False, **where):
        return self._system(int(created), "ProcessCreate" if created else "ExistingProcess", pid, where,
                            NamespaceId=pid, Name=name, NamespaceName="Unknown")

    def exit(self, pid, **where):
        return self._system(2, "ProcessExit", pid, where)

    def mapping(self, pid, start, size, path, file_offset=0, identity=None, **where):
        """`identity` is the JSON object that tells the file's build."""
        self._mapping_ids[pid] = mapping_id = self._new_id()
        if identity:
            self._system(5, "ProcessMappingMetadata", pid, where, Id=mapping_id, SymbolMetadata=json.dumps(identity),
                         VersionMetadata="")
        return self._system(3, "ProcessMapping", pid, where, Id=mapping_id, StartAddress=start,
                            EndAddress=start + size - 1, FileOffset=file_offset, FileName=path,
                            MetadataId=mapping_id if identity else 0)

    def forked_mapping(self, pids, start, size, path):
        """As the recorder writes a parent's mapping: once more for each later child, with the same id and time."""
        mapping_id = self._new_id()
        for pid in pids:
            self._system(3, "ProcessMapping", pid, {"at": self.now}, Id=mapping_id, StartAddress=start,
                         EndAddress=start + size - 1, FileOffset=0, FileName=path, MetadataId=0)
        return self

    def symbol(self, pid, start, size, name, **where):
        """In the latest mapping of the process."""
        return self._system(4, "ProcessSymbol", pid, where, Id=self._new_id(), MappingId=self._mapping_ids[pid],
                            StartAddress=start, EndAddress=start + size - 1, Name=name)

    def unload(self, pid, start, size, **where):
        """From the latest mapping of the process."""
        return self._system(6, "ProcessMappingUnload", pid, where, Id=self._mapping_ids[pid], StartAddress=start,
                            EndAddress=start + size - 1)

    def cpu(self, pid, *stack, count=1, weight=1, kind="cpu", tid=None):
        event = Event("Universal.Events", 1 if kind == "cpu" else 2, varint(weight), name=kind)
        for _ in range(count):
            self.add(event, at=self.now + 1, pid=pid, tid=pid if tid is None else tid, stack=stack,
                     fields={"Value": NUMBER})
        return self

    def _new_id(self):
        self._last_id += 1
        return self._last_id

    def _system(self, event_id, event_name, pid, where, **values):
        payload = b"".join(sized(value.encode()) if isinstance(value, str) else varint(value)
                           for value in values.values())
        fields = {name: TEXT if isinstance(value, str) else NUMBER for name, value in values.items()}
        return self.add(Event("Universal.System", event_id, payload, name=event_name), pid=pid, tid=0, fields=fields,
                        **where)


def two_programs(**options):
    """Two processes with different code at one address, and samples in jitted, native and kernel code."""
    trace = Machine(**options).process(7, "shop").mapping(7, 0x1000, 0x1000, JIT_MEMORY)
    trace.symbol(7, 0x1100, 0x40, "int32 [Shop] Shop.Cart::Total(int32)[QuickJitted]")
    trace.symbol(7, 0x1200, 0x40, "int32 [Shop] Shop.Cart::Total(int32)[OptimizedTier1]")
    trace.mapping(7, 0x8000, 0x1000, "/usr/lib/libc.so.6", 0x26000, {"type": "ELF", "build_id": "ab" * 20})
    trace.symbol(7, 0x8100, 0x80, "memcpy").thread(8, 7, "worker")
    trace.mapping(7, KERNEL, 0x10000, "vmlinux").symbol(7, KERNEL + 0x100, 0x80, "schedule")
    trace.process(9, "till", created=True).mapping(9, 0x1000, 0x1000, JIT_MEMORY)
    trace.symbol(9, 0x1100, 0x40, "void [Till] Till.Drawer::Open()[Optimized]")
    trace.cpu(7, 0x1110, count=3).cpu(9, 0x1110, count=4, weight=3).sequence_point()
    trace.cpu(7, 0x1210, count=5, tid=8).cpu(7, 0x8110, 0x1220, count=2).cpu(7, KERNEL + 0x110, 0x8110, 0x1220)
    return trace.cpu(7, KERNEL + 0x110, 0x1220, kind="cswitch", count=2, weight=900).exit(9)
