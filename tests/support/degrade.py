"""Takes data out of a trace, and leaves the signs of it that its recorder would.

    for what, data in degraded(path.read_bytes(), random.Random(1), count=10): ...

A recorder that falls behind loses a window of time, whole blocks, or the events of one busy kind. It shows that in
EventPipe's event numbers, in ETW's header and buffer flags, or with perf's LOST records. A keyword that is off, or a
rundown that was not asked for, leaves no sign.
"""

import functools
import itertools
import re
import struct
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from random import Random
from typing import NamedTuple

from support import clr, etl, nettrace, perf


class Item(NamedTuple):
    """One event. Its block is what the recorder writes at once, and its lane the thread or processor."""

    block: int
    lane: int
    time: int
    kind: Hashable
    data: bytes


Choice = Callable[[Item], bool]

# What goes with one keyword or level of the runtime's provider, by event id.
SETTINGS = {
    "entry points": {159},
    "tiering events": set(range(280, 285)),
    "inlining": {185, 186, 192},
    "level 5": {141, 142, 143, 144, 145, 185, 190},
}


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


class Nettrace:
    """Versions 4 and 5, with compressed rows. They are written back uncompressed, so that each stands alone."""

    OBJECT = re.compile(rb"\x05\x05\x01.{12}(EventBlock|MetadataBlock|StackBlock|SPBlock)\x06(....)", re.S)

    def __init__(self, data: bytes) -> None:
        self.objects, self.items, types = [], [], {}
        found = self.OBJECT.search(data)
        self.head = data[: found.start()]
        while found:
            at = (found.end() + 3) // 4 * 4
            end = at + int.from_bytes(found[2], "little")
            if end >= len(data):
                break
            name, content, rows = found[1], data[at:end], []
            if name == b"MetadataBlock":
                for *_, payload in self.rows(content):
                    provider = payload[4 : len(payload) // 2 * 2].decode("utf-16-le", "replace").partition("\0")[0]
                    types[payload[:4]] = provider, struct.unpack_from("<I", payload, 6 + 2 * len(provider))[0]
            elif name == b"EventBlock":
                rows = [
                    Item(
                        len(self.objects),
                        lane,
                        ticks,
                        types.get(struct.pack("<I", word % 2**31)),
                        struct.pack(
                            "<IIIQQIIQ32xI",
                            76 + len(payload),
                            word,
                            number,
                            thread,
                            lane,
                            0,
                            stack,
                            ticks,
                            len(payload),
                        )
                        + nettrace.padded(payload),
                    )
                    for word, number, thread, lane, stack, ticks, payload in self.rows(content)
                ]
                content = struct.pack("<HH", 20, 0) + content[4:20]
            self.objects.append((name, found[0][:-4], content, rows))
            self.items += rows
            found = self.OBJECT.match(data, end + 1)
        self.ended = not found and data[end + 1 :] == b"\1"

    @staticmethod
    def rows(data: bytes) -> Iterator[tuple]:
        assert data[2] & 1, "the rows are not compressed"
        at, kind, number, thread, lane, stack, ticks, size = data[0], 0, 0, 0, 0, 0, 0, 0
        while at < len(data):
            flags, at = data[at], at + 1
            if flags & 1:
                kind, at = read_varint(data, at)
            if flags & 2:
                skipped, at = read_varint(data, at)
                lane, at = read_varint(data, at)
                number, at = number + skipped, read_varint(data, at)[1]
            if flags & 4:
                thread, at = read_varint(data, at)
            if flags & 8:
                stack, at = read_varint(data, at)
            step, at = read_varint(data, at)
            at += 16 * (flags & 0x30).bit_count()
            if flags & 0x80:
                size, at = read_varint(data, at)
            number, ticks, at = (number + 1) % 2**32, (ticks + step) % 2**64, at + size
            yield kind | bool(flags & 0x40) << 31, number, thread, lane, stack, ticks, data[at - size : at]

    def without(self, gone: Choice, lost: bool, _: Random) -> bytes:
        out, unsent = bytearray(self.head), Counter()
        for name, head, content, rows in self.objects:
            parts = [content]
            if name == b"SPBlock":
                parts = [
                    content[:12],
                    *(
                        struct.pack("<QI", lane, max(0, number - unsent[lane]))
                        for lane, number in struct.iter_unpack("<QI", content[12:])
                    ),
                ]
            for row in rows:
                if gone(row):
                    unsent[row.lane] += not lost
                elif unsent[row.lane]:
                    number = max(1, int.from_bytes(row.data[8:12], "little") - unsent[row.lane])
                    parts.append(row.data[:8] + struct.pack("<I", number) + row.data[12:])
                else:
                    parts.append(row.data)
            out += head + struct.pack("<I", sum(map(len, parts)))
            out += bytes(-len(out) % 4) + b"".join(parts) + b"\6"
        return bytes(out) + b"\1" * self.ended


class Etl:
    """A compressed buffer is one item, whose time is its place in the file."""

    PROVIDERS = {guid.bytes_le: name for name, guid in clr.GUIDS.items()}

    def __init__(self, data: bytes) -> None:
        self.buffers, self.items, at = [], [], 0
        while at + 72 <= len(data) and (size := struct.unpack_from("<I", data, at)[0]):
            self.buffers.append(data[at : at + size])
            at += size
        whole = any(buffer[0x34] & 0x40 for buffer in self.buffers)
        for number, buffer in enumerate(self.buffers[1:], 1):
            self.items += [Item(number, buffer[0x28], number, None, buffer)] if whole else self.records(number, buffer)

    def records(self, number: int, buffer: bytes) -> Iterator[Item]:
        at, (filled,) = 72, struct.unpack_from("<I", buffer, 0x30)
        while at < filled and buffer[at : at + 4] != b"\xff" * 4:
            header = buffer[at + 2]
            kernel = header in (1, 2, 3, 4, 0x10, 0x11)
            record = buffer[at : at + (struct.unpack_from("<H", buffer, at + 4 * kernel)[0] + 7) // 8 * 8]
            kind = (
                record[6:8] if kernel else (self.PROVIDERS.get(record[24:40]), int.from_bytes(record[40:42], "little"))
            )
            time = record[8:16] if header in (0x10, 0x11) else record[16:24]
            yield Item(number, buffer[0x28], int.from_bytes(time, "little"), kind, record)
            at += len(record)

    def without(self, gone: Choice, lost: bool, random: Random) -> bytes:
        """The header always has the totals. Only some sessions also flag the buffer that follows a loss."""
        kept, events, buffers, flags, flagging = [], 0, 0, Counter(), lost and random.random() < 0.7
        for number, group in itertools.groupby(self.items, lambda item: item.block):
            items = list(group)
            left, lane = [item.data for item in items if not gone(item)], items[0].lane
            if not left:
                buffers, flags[lane] = buffers + 1, flags[lane] | etl.BUFFER_LOST
                continue
            buffer = bytearray(self.buffers[number])
            if len(left) < len(items):
                events, flags[lane] = events + len(items) - len(left), flags[lane] | etl.EVENTS_LOST
                buffer[72:] = b"".join(left).ljust(len(buffer) - 72, b"\xff")
                struct.pack_into("<I", buffer, 0x30, 72 + sum(map(len, left)))
            buffer[0x34] |= flags.pop(lane, 0) * flagging
            kept.append(buffer)
        if flags and flagging:  # no buffer is left to carry a flag
            kept = [buffer[:0x34] + bytes([buffer[0x34] & ~6]) + buffer[0x35:] for buffer in kept]
        first = bytearray(self.buffers[0])
        struct.pack_into("<I", first, 104 + 36, 1 + len(kept))
        if lost:
            struct.pack_into("<I", first, 104 + 48, events)
            struct.pack_into("<I", first, 104 + 260 + 2 * first[104 + 44], buffers)
        return b"".join([first, *kept])


class PerfData:
    """Any of the kernel's records may be lost. A block is a run of them that is in time order, or 100 of such a run."""

    def __init__(self, data: bytes) -> None:
        attrs, _, self.start, size = struct.unpack_from("<4Q", data, 24)
        (self.fields,) = struct.unpack_from("<Q", data, attrs + 24)
        self.data, self.end, self.items, at, block, last = data, self.start + size, [], self.start, 0, 0
        before = 8 + 8 * (self.fields & (perf.IDENTIFIER | perf.IP | perf.TID)).bit_count()
        self.after = 8 * (self.fields & (perf.ID | perf.STREAM_ID | perf.CPU | perf.IDENTIFIER)).bit_count()
        while at < self.end:
            kind, size = struct.unpack_from("<I2xH", data, at)
            where = at + before if kind == perf.SAMPLE else at + size - self.after - 8
            time = struct.unpack_from("<Q", data, where)[0] if kind < 64 else 0
            block += 0 < time < last or len(self.items) % 100 == 0
            self.items.append(Item(block, 0, time, kind, data[at : at + size]))
            at, last = at + size, time or last

    def without(self, gone: Choice, lost: bool, _: Random) -> bytes:
        records, count, time = [], 0, 0
        for item in [*self.items, None]:
            if item and item.time and gone(item):
                count, time = count + 1, max(time, item.time)
                continue
            if count and (not item or item.time):
                trailer = struct.pack("<8xQ", max(time + 1, item.time if item else 0)) + bytes(self.after)
                records.append(perf.record(perf.LOST, struct.pack("<QQ", 1, count) + trailer))
                count = time = 0
            records.append(item.data if item else b"")
        body, rest = b"".join(records), bytearray(self.data[self.end :])
        for at in range(0, 16 * int.from_bytes(self.data[72:104], "little").bit_count(), 16):
            struct.pack_into("<Q", rest, at, struct.unpack_from("<Q", rest, at)[0] + self.start + len(body) - self.end)
        return self.data[:48] + struct.pack("<Q", len(body)) + self.data[56 : self.start] + body + rest


def take_apart(data: bytes) -> Nettrace | Etl | PerfData | None:
    """None for a file that can only be cut."""
    if data.startswith(b"Nettrace\x14"):
        return Nettrace(data)
    if data.startswith(b"PERFILE2\x68"):
        return PerfData(data)
    return Etl(data) if data[75:76] == b"\xc0" else None


def losses(items: list[Item], random: Random) -> Iterator[tuple[str, Choice]]:
    """Each way to lose events in turn, without end."""
    times = sorted(item.time for item in items if item.time)
    kinds, lanes = (list(dict.fromkeys(getattr(item, field) for item in items)) for field in ("kind", "lane"))

    def window() -> range:
        start = random.randint(times[0], random.choice(times))
        start = random.choice([start, random.choice(times)])
        return range(start, start + 1 + int((times[-1] - times[0]) * random.choice([0.02, 0.1, 0.3, 0.6])))

    while True:
        span, lane, kind = (
            window(),
            random.choice(lanes),
            random.choice([random.choice(kinds), random.choice(items).kind]),
        )
        blocks = {random.choice(items).block for _ in range(random.randint(1, 4))}
        yield f"lost all in {span}", lambda item, span=span: item.time in span
        yield f"lost the blocks {blocks}", lambda item, blocks=blocks: item.block in blocks
        if kind is not None:
            yield f"lost every {kind}", lambda item, kind=kind: item.kind == kind
        span = window()
        yield f"lost {lane}'s in {span}", lambda item, span=span, lane=lane: item.lane == lane and item.time in span
        if kind is not None:
            span, some = window(), set(random.sample(kinds, (len(kinds) + 1) // 2))
            yield (
                f"lost half of the kinds in {span}",
                lambda item, span=span, some=some: item.kind in some and item.time in span,
            )


def is_off(setting: str, item: Item) -> bool:
    provider, event = item.kind if isinstance(item.kind, tuple) else (None, None)
    return provider == clr.RUNDOWN if setting == "rundown" else provider == clr.RUNTIME and event in SETTINGS[setting]


def degraded(data: bytes, random: Random, count: int) -> Iterator[tuple[str, bytes]]:
    """`count` lesser copies of a file, each with what was done to it."""
    file = take_apart(data)
    items = file.items if file else []
    ways = losses(items, random)
    kinds = {item.kind: item for item in items}.values()
    settings = [
        setting
        for setting in [*random.sample(sorted(SETTINGS), len(SETTINGS)), "rundown"]
        if any(is_off(setting, item) for item in kinds)
    ]
    for number in range(count):
        if number % 4 == 1 or not items:
            size = random.randrange(len(data) // 8, len(data))
            yield f"cut at {size}", data[:size]
        elif number % 4 == 2 and settings:
            setting = settings.pop()
            yield f"without {setting}", file.without(functools.partial(is_off, setting), False, random)
        else:
            what, gone = next(ways)
            yield what, file.without(gone, True, random)
