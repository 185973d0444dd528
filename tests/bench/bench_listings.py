"""`diff --asm` on two bodies of 20,000 instructions, which includes reading and decoding them."""

import random
import struct

import measure
from support.jitted_code import Body, recording

INSTRUCTIONS = 20_000
ADD, SUB = 0x05, 0x2D  # of eax and a constant


def bench_listings():
    """two listings of 20,000 instructions, aligned"""
    generator = random.Random(1)

    def drawn(opcode, values):
        return [struct.pack("<BI", opcode, generator.randrange(values)) for _ in range(INSTRUCTIONS)]

    base = drawn(ADD, 4000)
    pairs = {
        "one in 100 differs": (
            base,
            [
                new if index % 100 == 50 else old
                for index, (old, new) in enumerate(zip(base, drawn(SUB, 4000), strict=True))
            ],
        ),
        "all differ": (base, drawn(SUB, 4000)),
        "eight kinds, in random order": (drawn(ADD, 8), drawn(ADD, 8)),
    }
    for number, (label, sides) in enumerate(pairs.items()):
        folders = [
            measure.cached(
                f"listing-{number}-{side}", lambda path, code=code: recording(path, Body("Work", b"".join(code)))
            )
            for side, code in enumerate(sides)
        ]
        cost = measure.clrtrace("diff", "--asm", "--json", *folders, label=label)
        measure.ratio("of one second", cost.cpu, at_most=1)
