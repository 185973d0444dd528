"""The images of samples/precompiled, read without clrtrace, and traces with some events withheld."""
import gzip
import re
import struct
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path

from support import clr
from support.tool import SAMPLES, only, process_of, report

PRECOMPILED = SAMPLES / "precompiled"
IMAGES = PRECOMPILED / "images"
MAP_NAMES = {"System.Boolean": "Bool", "System.Byte": "UInt8", "System.SByte": "Int8"}
BUNDLE_MARKER = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")


@dataclass(frozen=True)
class Node:
    """A line of Crossgen2's map file."""
    rva: int
    size: int
    symbol: str
    kind: str


def read_map(path):
    lines = re.findall(r"^0x(\w+) \| 0x(\w+) \| +\d+ \| \S+ *\| (.*?)  \((\w+)\)$", Path(path).read_text(), re.M)
    return [Node(int(rva, 16), int(size, 16), symbol, kind) for rva, size, symbol, kind in lines]


def assert_matches_map(methods, nodes, with_tables=False):
    """The map mangles names, so they are compared by their letters and digits.

    On arm64 a few of its sizes take in a jump table after the code: pass `with_tables`.
    """
    def letters(text):
        return re.sub(r"[^A-Za-z0-9]", "", text)

    hot = {node.rva: node for node in nodes if node.kind == "MethodWithGCInfo" and node.size}
    cold = {node.rva: node for node in nodes if node.kind == "MethodColdCodeNode"}
    assert {int(method["rva"], 16) for method in methods} == set(hot)
    shorter = 0
    for method in methods:
        node = hot[int(method["rva"], 16)]
        assert method["size"] - method["cold_size"] <= node.size, method
        shorter += method["size"] - method["cold_size"] < node.size
        parts = (*re.split(r"[][,]", method["namespace"]), method["method"].partition("@")[0],
                 *re.split(r"[][,]", method["type_arguments"] or ""))
        rest = letters(node.symbol)
        for part in filter(None, (letters(MAP_NAMES.get(part, part.removeprefix("System."))) for part in parts)):
            _, found, rest = rest.partition(part)
            assert found, (method, node)
        if method["cold_rva"]:
            part = cold.pop(int(method["cold_rva"], 16))
            assert (method["cold_size"], "__coldcode_" + node.symbol) == (part.size, part.symbol)
    assert not cold and shorter <= (0.05 * len(methods) if with_tables else 0)


class Image:
    """One of the sample images, with its map."""

    def __init__(self, form, name="Mill"):
        self.path = IMAGES / form / f"{name}.dll"
        self.data = self.path.read_bytes()
        header = self._u32(0x3C)
        count, self.timestamp, optional_size = struct.unpack_from("<HI8xH", self.data, header + 6)
        optional = header + 24
        self.size = self._u32(optional + 56)
        self._directories = optional + (96 if self.data[optional + 1] == 1 else 112)
        # Size, RVA and file offset.
        self.sections = [struct.unpack_from("<8xII4xI", self.data, optional + optional_size + 40 * index)
                         for index in range(count)]

    def _u32(self, offset):
        return struct.unpack_from("<I", self.data, offset)[0]

    def section(self, rva):
        return only(section for section in self.sections if 0 <= rva - section[1] < section[0])

    def offset(self, rva):
        _, start, offset = self.section(rva)
        return offset + rva - start

    @property
    def pdb(self):
        """As clr.Module takes it."""
        rva, size = struct.unpack_from("<II", self.data, self._directories + 6 * 8)
        entries = [struct.unpack_from("<10xHI8xI", self.data, self.offset(rva) + at) for at in range(0, size, 28)]
        at = only(offset for minor, kind, offset in entries if (minor, kind) == (0x504D, 2))
        return uuid.UUID(bytes_le=self.data[at + 4:at + 20]), self._u32(at + 20), self.path.stem + ".pdb"

    @property
    def nodes(self):
        return read_map(self.path.with_suffix(".map"))

    def node(self, ending):
        return next(node for node in self.nodes if node.symbol.endswith(ending))

    def module(self, folder="/nowhere/app/", **changes):
        return clr.Module(folder + self.path.name, **{"ready_to_run": True, "pdb": self.pdb, **changes})

    def code_mapping(self, base, offset_in_file=0):
        """Start, size and file offset of the pages that Linux would map executable."""
        size, rva, offset = self.section(self.nodes[0].rva)
        slack = (offset_in_file + offset) % 4096
        return base + rva - slack, -(-(size + slack) // 4096) * 4096, offset_in_file + offset - slack

    def return_sites(self):
        """By symbol, the RVA after the first call through a cell (x64) or a register (arm64) in each method."""
        call = rb"(?:....)*?..\x3f\xd6" if "arm64" in self.path.parent.name else rb".*?\xff\x15...."
        found = {node: re.match(call, self.data[self.offset(node.rva):][:node.size], re.S)
                 for node in self.nodes if node.kind == "MethodWithGCInfo"}
        return {node.symbol: node.rva + match.end() for node, match in found.items() if match}


def with_checksum(data):
    """A PE file whose checksum field, which must be zero, is filled in as signing does."""
    total = 0
    for (word,) in struct.iter_unpack("<H", data + bytes(len(data) % 2)):
        total += word
        total = (total & 0xFFFF) + (total >> 16)
    at = struct.unpack_from("<I", data, 0x3C)[0] + 88
    return data[:at] + struct.pack("<I", total + len(data)) + data[at + 4:]


def bundle(members, compressed=False, major=6):
    """A single-file application, and where each of `members`, a dict from paths to contents, lies in it."""
    def counted(text):
        return bytes([len(text)]) + text.encode()

    body, entries, offsets = bytearray(b"\x7fELF" + bytes(5000) + bytes(8) + BUNDLE_MARKER), b"", {}
    for path, content in members.items():
        body += bytes(-len(body) % 64)
        stored = zlib.compress(content)[2:-4] if compressed else content
        offsets[path] = len(body)
        entries += struct.pack("<QQ", len(body), len(content))
        entries += struct.pack("<Q", len(stored) if compressed else 0) if major >= 6 else b""
        entries += b"\1" + counted(path)
        body += stored
    struct.pack_into("<Q", body, 5004, len(body))
    return bytes(body) + struct.pack("<III", major, 0, len(members)) + counted("id") + bytes(40) + entries, offsets


def withhold(trace, to, *what):
    """Copies a nettrace, with the types of the "rundown", "entry_points" or "modules" events made unknown."""
    data = Path(trace).read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    for kind in what:
        provider, ids = {"rundown": (clr.RUNDOWN, [b""]), "entry_points": (clr.RUNTIME, [b"\x9f\0\0\0"]),
                         "modules": (clr.RUNTIME, [bytes([id, 0, 0, 0]) for id in range(151, 156)])}[kind]
        for event_id in ids:
            data = data.replace(clr.utf16(provider) + event_id, clr.utf16("X" + provider[1:]) + event_id)
    Path(to).write_bytes(data)
    return to


def precompiled(process):
    """Each ReadyToRun version that has an address, with its method."""
    return {version["address"]: (method, version) for method in process["methods"] for version in method["versions"]
            if version["tier"] == "ReadyToRun" and version["address"]}


def compare_with_rundown(trace, folder, *options, without=("rundown", "entry_points"), split=False):
    """Checks each body that images name, once events are withheld, against the rundown of the same trace.

    With `split`, a body may be larger than the rundown says, since that leaves out cold parts.
    Returns the process as images name it, and the share of the rundown's precompiled samples that they name.
    """
    told = precompiled(process_of(report(withhold(trace, folder / "told.nettrace", "entry_points"), "--no-images")))
    entered = precompiled(process_of(report(withhold(trace, folder / "entered.nettrace", "rundown"), "--no-images")))
    process = process_of(report(withhold(trace, folder / "withheld.nettrace", *without), *options))
    named = 0
    for address, (method, version) in precompiled(process).items():
        if address not in told:
            # A rundown leaves out P/Invoke stubs, and what first ran while it was being written.
            if address in entered and not method["name"].startswith("[shared"):
                assert method["name"] == entered[address][0]["name"]
            assert not any(0 < int(address, 16) - int(start, 16) < body["size"] for start, (_, body) in told.items())
            continue
        expected, body = told[address]
        for key in "namespace", "method", "signature":
            # Only an image tells a precompiled thunk.
            assert method[key] in (expected[key], f"{expected[key]}@thunk"), (method, expected)
        if version["size"]:
            if split and version["size"] > body["size"]:
                assert version["self"] >= body["self"], (method, expected)
            else:
                assert (version["size"], version["self"]) == (body["size"], body["self"]), (method, expected)
            assert method["module"] == expected["module"] and method["token"] in (expected["token"], None), method["name"]
            named += body["self"]
    return process, named / sum(body["self"] for _, body in told.values())


def placements(process):
    """By module name: how its image was placed."""
    return {module["name"]: module["image"] for module in process["modules"] if module["image"]}
