"""The C API's weights, causes and benchmark cases, as a program sees them."""

from collections import defaultdict

import pytest

from support import clr, library, planted
from support.nettrace import Trace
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


@pytest.fixture
def two_cases(tmp_path):
    """In one process, two iterations of 100 ms for each case, with a sample each millisecond."""
    work = clr.Body("App.Bench.Work", 0x1000)
    command = "dotnet B.dll --benchmarkName Bench.Sum --job PgoOn --benchmarkId 0"
    trace = Trace().add(clr.load(work), clr.process_info(command))
    for start, name, operations in (100, "Bench.Sum(N: 1)", 10**6), (500, "Bench.Sum(N: 4)", 250_000):
        trace.add(clr.benchmark_start(name), at=start - 50).sample(work, at=start - 40, count=7)
        for at in start, start + 200:
            trace.add(clr.iteration_start(operations), at=at).sample(work, at=at + 0.5, count=100, every=1)
            trace.add(clr.iteration_stop(operations), at=at + 100)
    return trace.write(tmp_path / "cases.nettrace")


def test_each_case_has_its_time(read, two_cases):
    rows = read(two_cases, NO_IMAGES)
    assert rows["case"] == [
        ["Bench.Sum(N: 1)", "PgoOn", "2", "100", "100"],
        ["Bench.Sum(N: 4)", "PgoOn", "2", "400", "100"],
    ]
    assert (len(rows["sample"]), rows["cost"]) == (414, [["App.Bench.Work", "nan"]])


def test_a_chosen_case_has_only_its_measured_samples(read, two_cases):
    rows = read(two_cases, NO_IMAGES, two_cases.parent, "N: 4")
    assert [row[0] for row in rows["case"]] == ["Bench.Sum(N: 4)"]
    assert (len(rows["sample"]), rows["process"], rows["cost"]) == (200, [["200"]], [["App.Bench.Work", "400"]])
