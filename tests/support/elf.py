"""Writes 64-bit ELF files that hold only what a symbol reader needs.

The code lies at CODE_OFFSET in the file and at CODE_ADDRESS in memory, which differ as they do with lld.
"""
import struct

CODE_OFFSET, CODE_ADDRESS, CODE_SIZE = 0x1000, 0x3000, 0x2000
BUILD_ID = bytes(range(1, 21))
PROGBITS, SYMTAB, STRTAB, NOTE, NOBITS, DYNSYM = 1, 2, 3, 7, 8, 11


def strings(names):
    """A string table, and the offset of each name."""
    table, offsets = b"\0", {}
    for name in names:
        offsets[name] = len(table)
        table += name.encode() + b"\0"
    return table, offsets


def library(functions, build_id=BUILD_ID, stripped=False, debug_only=False, debug_link=None, section=".text",
            address=CODE_ADDRESS):
    """`functions` maps each name to (offset into the code, size). With `stripped` they are the exported ones."""
    names, offsets = strings(functions)
    symbols = bytes(24) + b"".join(struct.pack("<IBBHQQ", offsets[name], 0x12, 0, 1, address + start, size)
                                   for name, (start, size) in functions.items())
    sections = [(section, NOBITS if debug_only else PROGBITS, bytes(CODE_SIZE)),
                (".symtab", DYNSYM if stripped else SYMTAB, symbols), (".strtab", STRTAB, names)]
    if build_id:
        sections.append((".note.gnu.build-id", NOTE, struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id))
    if debug_link:
        sections.append((".gnu_debuglink", PROGBITS, debug_link.encode() + bytes(8)))
    section_names, name_offsets = strings([name for name, _, _ in sections])
    sections.append((".strtab", STRTAB, section_names))

    content, headers = b"", bytes(64)
    for index, (name, kind, data) in enumerate(sections):
        code, table = index == 0, index == 1
        headers += struct.pack("<IIQQQQIIQQ", name_offsets[name], kind, 6 * code, address * code,
                               CODE_OFFSET + len(content), len(data), 3 * table, table, 4, 24 * table)
        content += data + bytes(-len(data) % 8)
    head = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQI6H", 3, 62, 1, 0, 64, CODE_OFFSET + len(content), 0, 64, 56, 1, 64, len(sections) + 1, len(sections))
    in_file = (0, 0) if debug_only else (CODE_OFFSET, CODE_SIZE)
    head += struct.pack("<II6Q", 1, 5, in_file[0], address, address, in_file[1], CODE_SIZE, 0x1000)
    return head.ljust(CODE_OFFSET, b"\0") + content + headers
