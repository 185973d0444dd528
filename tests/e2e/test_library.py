"""The C API's weights, causes and benchmark cases, as a program sees them."""

from collections import defaultdict

import pytest

from support import library, planted
from support.perf import HEAP, JIT_MEMORY, Data, perf_map, symbol
from support.tool import ROOT, SAMPLES

NO_IMAGES, JIT_CAUSES = "1", "2"
PLANTED = SAMPLES / "startup/planted.nettrace.gz"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    program = library.build(ROOT / "tests/support/library_rows.c", tmp_path_factory.mktemp("library") / "rows")

    def read(*arguments):
        rows = defaultdict(list)
        for line in program(*arguments).splitlines():
            kind, *fields = line.split("\t")
            rows[kind].append(fields)
        return rows

    return read


def test_weights_are_periods_and_rank_the_methods(read, tmp_path):
    names = ["Main", "Often", "Long"]
    (tmp_path / "perf-100.map").write_bytes(perf_map(*((HEAP + 0x100 * n, 0x100, symbol(names[n])) for n in range(3))))
    data = Data().comm("app").mmap(HEAP, 0x1000, JIT_MEMORY)
    for _ in range(3):
        data.sample(HEAP + 0x110, HEAP + 0x10, period=10)
    rows = read(data.sample(HEAP + 0x210, HEAP + 0x10, period=500).write(tmp_path / "perf.data"), "0")
    assert rows["method"] == [
        ["App.Program.Long", "500", "500", "500"],
        ["App.Program.Often", "30", "30", "30"],
        ["App.Program.Main", "0", "530", "0"],
    ]
    assert (rows["unit"], rows["process"]) == ([["ns"]], [["530"]])
    assert sorted(rows["sample"]) == [["10"], ["10"], ["10"], ["500"]]


def test_a_sample_of_eventpipe_weighs_one(read):
    rows = read(SAMPLES / "tiers.nettrace.gz", NO_IMAGES)
    assert rows["unit"] == [["NULL"]] and {weight for (weight,) in rows["sample"]} == {"1"}


def test_each_planted_method_has_its_cause(read):
    rows = read(PLANTED, JIT_CAUSES, PLANTED.with_name("images"))["cause"]
    for (owner, method, _), (cause, words) in planted.CAUSES.items():
        assert [row for row in rows if row[:2] == [f"{owner}.{method}", cause] and words in row[2]], method
    assert ["Planted.Bodies.Run", "NULL", "NULL"] in rows  # it is precompiled


def test_causes_are_not_guessed_without_the_flag(read):
    assert {tuple(row[1:]) for row in read(PLANTED, "0", PLANTED.with_name("images"))["cause"]} == {("NULL", "NULL")}
