"""Writes Windows PDBs (MSF 7) that hold public symbols, and of the private ones only where functions start.

An image here has one section of code, from CODE to its end. Addresses are RVAs.
"""
import struct
import uuid
from dataclasses import dataclass, field

BLOCK = 512
CODE = 0x1000
NO_STREAM = 0xFFFF


def _words(values):
    return struct.pack(f"<{len(values)}I", *values)


def msf(streams):
    blocks = [bytes(BLOCK)] * 3

    def store(data):
        first = len(blocks)
        blocks.extend(data[at:at + BLOCK].ljust(BLOCK, b"\0") for at in range(0, len(data), BLOCK))
        return _words(range(first, len(blocks)))

    directory = _words([len(streams), *map(len, streams)]) + b"".join(map(store, streams))
    block_list = store(store(directory))
    blocks[0] = (b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + _words([BLOCK, 1, len(blocks), len(directory), 0])
                 + block_list).ljust(BLOCK, b"\0")
    return b"".join(blocks)


def _public(name, rva, flags):
    body = struct.pack("<HIIH", 0x110E, flags, rva - CODE, 1) + name.encode() + b"\0"
    body += bytes(-(len(body) + 2) % 4)
    return struct.pack("<H", len(body)) + body


def _function(name, rva, public):
    """The record of a function, and the one that ends its scope."""
    body = struct.pack("<H28xIHx", 0x1110 if public else 0x110F, rva - CODE, 1) + name.encode() + b"\0"
    body += bytes(-(len(body) + 2) % 4)
    return struct.pack("<H", len(body)) + body + struct.pack("<HH", 2, 6)


def _object_file(name, stream, symbol_bytes):
    entry = struct.pack("<34xHI24x", stream, symbol_bytes) + 2 * (name.encode() + b"\0")
    return entry + bytes(-len(entry) % 4)


@dataclass
class Pdb:
    """One whose name ends in .ni.pdb has no section headers, as NGEN writes it."""
    name: str
    symbols: dict  # names to addresses
    image_size: int = 0x10000
    guid: uuid.UUID = uuid.UUID("0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9")
    age: int = 0x1A
    x86: bool = False
    symbol_flags: int = 2  # a function
    contributions: list = field(default_factory=list)  # (address, size) of each object file's code
    moved: list = field(default_factory=list)  # OMAP: (address in the image, address as linked)
    private: dict = field(default_factory=dict)  # every function of one object file: names to addresses

    @property
    def identity(self):
        return self.guid, self.age, self.name

    @property
    def store_path(self):
        """As SymStore and PerfView spell it."""
        return f"{self.name}/{self.guid.hex.upper()}{self.age:X}/{self.name}"

    def _private_symbols(self):
        return _words([4]) + b"".join(_function(name, rva, name in self.symbols) for name, rva in self.private.items())

    def _dbi(self):
        modules = _object_file("* Linker *", NO_STREAM, 0) + _object_file("a.obj", 8, len(self._private_symbols()))
        contributions = _words([0xEFFE0000 + 19970605]) + b"".join(
            struct.pack("<H2xIII12x", 1, rva - CODE, size, 0x60000020) for rva, size in self.contributions)
        section_map = struct.pack("<HH6HII", 1, 1, 0x10D, 0, 0, 1, 0xFFFF, 0xFFFF, 0, self.image_size - CODE)
        optional = [NO_STREAM] * 11
        if self.moved:
            optional[3], optional[10] = 7, 6
        if not self.name.endswith(".ni.pdb"):
            optional[5] = 6
        header = struct.pack("<iII6H8IHHI", -1, 19990903, self.age, NO_STREAM, 0x8E00, 4, 0, 5, 0, len(modules),
                             len(contributions), len(section_map), 0, 0, 0, 2 * len(optional), 0, 0,
                             0x14C if self.x86 else 0x8664, 0)
        return header + modules + contributions + section_map + struct.pack("<11H", *optional)

    def bytes(self):
        records, index = b"", []
        for name, rva in sorted(self.symbols.items(), key=lambda symbol: symbol[1]):
            index.append(len(records))
            records += _public(name, rva, self.symbol_flags)
        # Indexing tools raise the age in the info stream; that in the DBI stream is the image's.
        info = _words([20000404, 0, self.age + 1]) + self.guid.bytes_le
        publics = _words([0, 4 * len(index), 0, 0, 0, 0, 0, *index])
        section = struct.pack("<8sII20xI", b".text", self.image_size - CODE, CODE, 0x60000020)
        return msf([b"", info, b"", self._dbi(), publics, records, section, b"".join(map(_words, self.moved)),
                    self._private_symbols()])

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.bytes())
        return path
