"""diff weighs samples by their period, and gives no verdict across different counters."""
import itertools
import shutil

import pytest

from support import clr, perf
from support.batch import summary_of
from support.etl import Etl
from support.schemas import validate
from support.tool import method_of, only, run, run_json

USUAL = {"Load": 450, "Weigh": 300, "Ship": 150, "Dock": 150}


@pytest.fixture
def record(tmp_path):
    """Writes three equal runs of perf's. `periods` holds the methods whose samples have a period of their own."""
    numbers = itertools.count()

    def write(event, period, counts=USUAL, periods=None):
        starts = {name: perf.HEAP + 0x100 * index for index, name in enumerate(counts)}
        data = perf.Data(perf.Event(event, period)).comm("app").mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY)
        for name, count in counts.items():
            data.sample(starts[name], count=count, period=(periods or {}).get(name))
        folders = [tmp_path / f"run-{next(numbers)}" for _ in range(3)]
        for folder in folders:
            folder.mkdir()
            data.write(folder / "perf.data")
            bodies = [(start, 0x100, perf.symbol(name)) for name, start in starts.items()]
            (folder / "perf-100.map").write_bytes(perf.perf_map(*bodies))
        return folders

    return write


@pytest.fixture
def record_etw(tmp_path):
    numbers = itertools.count()

    def write(source, interval, name):
        trace = Etl()
        trace.interval(0, interval, source, name)
        app = trace.process(1, 100, "App.exe")
        bodies = {name: clr.Body(f"App.Program.{name}", 0x10000 * n) for n, name in enumerate(USUAL, 1)}
        app.tell(2, *map(clr.load, [clr.APP, *bodies.values()]))
        for ms, body in enumerate((bodies[name] for name, count in USUAL.items() for _ in range(count)), 10):
            app.sample(ms, body, **{"source": source} if source else {})
        return [trace.write(tmp_path / f"{next(numbers)}.etl") for _ in range(3)]

    return write


def diff(base, compare):
    """The diff of the traces, once that of their stored reports is known to equal it."""
    result = validate("diff", run_json("diff", "--base", *base, "--compare", *compare))
    stored = {trace: trace.with_suffix(".json") for trace in [*base, *compare]}
    for trace, path in stored.items():
        run("report", trace, "-o", path)
    assert run_json("diff", "--base", *map(stored.get, base), "--compare", *map(stored.get, compare)) == result
    return result


def verdicts(result):
    return {method["name"].rsplit(".", 1)[1]: method["verdict"] for method in result["methods"]}


@pytest.mark.parametrize("event", ["cycles", "cache-misses", "cpu-clock"])
def test_a_sample_counts_as_its_period(record, event):
    base = record(event, 100_000)
    double = diff(base, record(event, 200_000))
    assert (double["verdict"], double["run"]["ratio"], double["run"]["compare"]["period"]) == ("regressed", 2, 200_000)
    half = diff(base, record(event, 50_000, {name: 2 * count for name, count in USUAL.items()}))
    assert (half["verdict"], half["run"]["ratio"], set(verdicts(half).values())) == ("unchanged", 1, {"unchanged"})


def test_a_method_counts_as_its_own_periods(record):
    base, heavy = record("cycles", 1000), record("cycles", 1000, periods={"Weigh": 3000})
    result = diff(base, heavy)
    weigh = method_of(result, "App.Program.Weigh")
    assert verdicts(result) == dict.fromkeys(USUAL, "unchanged") | {"Weigh": "regressed"}
    assert (weigh["ratio"], result["run"]["ratio"]) == pytest.approx((3, 1650 / 1050))
    measured = [weigh["compare"][key] for key in ("self", "self_weight", "share")]
    assert measured == pytest.approx([300, 900_000, 900 / 1650])
    assert "900,000" in run("diff", "--base", *base, "--compare", *heavy).stdout
    fewer = record("cycles", 1000, USUAL | {"Weigh": 100}, {"Weigh": 3000})
    assert method_of(diff(base, fewer), "App.Program.Weigh")["ratio"] == pytest.approx(1)


def test_a_few_heavy_samples_are_still_few(record):
    base, more = (record("cycles", 1000, USUAL | {"Rare": count}, {"Rare": 10**6}) for count in (3, 4))
    result = diff(base, more)
    assert result["run"]["ratio"] == pytest.approx(5050 / 4050)
    assert result["run"]["verdict"] == verdicts(result)["Rare"] == result["verdict"] == "inconclusive"


@pytest.mark.parametrize("one, other", [
    ("cycles", "cache-misses"), ("cache-misses", "branch-misses"), ("cycles", "cpu-clock"), ("cycles", "ref-cycles"),
    ("cycles:u", "cycles:k"), ("sched:sched_switch", "sched:sched_wakeup"), ("cpu/event=0x3c/", "cpu/event=0xc0/")])
def test_different_counters_get_no_verdict(record, one, other):
    result = diff(record(one, 1000), record(other, 1000, USUAL | {"Weigh": 900}))
    assert {result["verdict"], result["run"]["verdict"], *verdicts(result).values()} == {"inconclusive"}
    assert (result["run"]["reason"], result["run"]["ratio"], result["scale"]) == ("the counters differ", None, None)
    assert only(result["notes"])["code"] == "different_counters"


@pytest.mark.parametrize("one, other", [
    ("cycles", "cpu-cycles:ppp"), ("cycles:u", "cpu_core/cycles/uP"), ("cycles", "cpu/cycles,period=1000/"),
    ("cpu-clock", "task-clock")])
def test_one_counter_has_several_spellings(record, one, other):
    assert verdicts(diff(record(one, 1000), record(other, 1000, USUAL | {"Weigh": 900})))["Weigh"] == "regressed"


def test_etw_intervals(record_etw, record):
    misses, timer = record_etw(10, 4096, "CacheMisses"), record_etw(0, 10_000, "Timer")
    assert diff(misses, record_etw(10, 8192, "CacheMisses"))["run"]["ratio"] == 2
    assert diff(misses, timer)["run"]["reason"] == "the counters differ"
    assert diff(timer, record_etw(0, 5000, "Timer"))["run"]["ratio"] == 0.5
    assert diff(timer, record("cpu-clock", 2 * 10**6))["run"]["ratio"] == 2


def test_a_period_that_one_side_does_not_state(record_etw):
    result = diff(record_etw(10, 4096, "CacheMisses"), record_etw(10, 0, "CacheMisses"))
    assert (result["run"]["verdict"], result["run"]["ratio"]) == ("inconclusive", None)
    assert only(result["notes"])["code"] == "unknown_period" and verdicts(result)["Load"] == "unchanged"


@pytest.mark.parametrize("event, period, wanted",
                         [("cycles", 2000, "regressed"), ("cache-misses", 2000, "inconclusive")])
def test_a_batch_pairs_by_weight(record, tmp_path, event, period, wanted):
    for side, folders in ("base", record("cycles", 1000)), ("compare", record(event, period)):
        for index, folder in enumerate(folders):
            shutil.copytree(folder, tmp_path / side / str(index) / "app")
    run("batch", "--base", *tmp_path.glob("base/*"), "--compare", *tmp_path.glob("compare/*"), "-o", tmp_path / "out")
    assert only(summary_of(tmp_path / "out")["pairs"])["verdict"] == wanted
