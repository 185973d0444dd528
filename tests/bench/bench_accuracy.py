"""How often `diff` and `trend` are right about real runs whose change is known. See docs/reference/accuracy.md."""
from __future__ import annotations

import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import combinations, product
from multiprocessing import Process
from pathlib import Path
from typing import NamedTuple

import recordings
from measure import CACHE, Skip
from recordings import EQUAL_COST, SLOWED, TWO_SPEEDS, Workload
from support import real_perf
from support.tool import run_json

RUNS = {"same": 15, "quarter": 6, "tenth": 4, **dict.fromkeys(EQUAL_COST, 3)}
TWO_SPEED_RUNS = 20
TRIALS = 30  # at most, of each question about each workload
BEFORE_STEP, AFTER_STEP = 8, 4
SLOWER = ("quarter", 3), ("tenth", 1), ("tenth", 2)  # a variant, and the runs a side that should find it

Runs = Sequence[Path]
Reports = Mapping[str, Runs]  # of each variant, in the order recorded


class Question(NamedTuple):
    label: str
    ask: Callable[[Workload, Reports], list[bool]]
    goal: tuple[int, int]  # the least and the greatest percentage of yes


def stretches(runs: Runs, length: int) -> list[Runs]:
    """Runs that follow each other share the machine's state, as those of one build job do."""
    return [runs[start:start + length] for start in range(len(runs) - length + 1)]


def trials(pairs: Sequence[tuple[Runs, Runs]]) -> list[tuple[Runs, Runs]]:
    return random.Random(1).sample(pairs, min(TRIALS, len(pairs)))


@cache
def compare(*arguments: str | Path) -> dict:
    return run_json("diff", *arguments)


def diffs(reports: Reports, variant: str, each: int) -> list[dict]:
    bases = stretches(reports["same"], each)
    if variant == "same":
        pairs = [(base, other) for base, other in combinations(bases, 2) if not set(base) & set(other)]
    else:
        pairs = list(product(bases, stretches(reports[variant], each)))
    return [compare("--base", *base, "--compare", *other) for base, other in trials(pairs)]


def changed(each: int) -> Question:
    def ask(_: Workload, reports: Reports) -> list[bool]:
        return [diff["verdict"] in ("regressed", "improved") for diff in diffs(reports, "same", each)]

    return Question(f"one build has changed, {each} a side", ask, (0, 5))


def changed_in_turns(_: Workload, reports: Reports) -> list[bool]:
    return [compare("--base", *runs[::2], "--compare", *runs[1::2])["verdict"] in ("regressed", "improved")
            for runs in stretches(reports["same"], 6)]


def found(variant: str, each: int) -> Question:
    def ask(workload: Workload, reports: Reports) -> list[bool]:
        slowed = f"{workload.program}.{SLOWED[workload.program][variant]}"
        return [diff["verdict"] == "regressed"
                and any(row["name"] == slowed and row["verdict"] == "regressed" for row in diff["methods"])
                for diff in diffs(reports, variant, each)]

    return Question(f"{variant}: found, {each} a side", ask, (90, 100))


def passed(_: Workload, reports: Reports) -> list[bool]:
    return [diff["verdict"] in ("unchanged", "improved") for each in SLOWER for diff in diffs(reports, *each)]


def regressed(variant: str, each: int) -> Question:
    def ask(_: Workload, reports: Reports) -> list[bool]:
        return [diff["verdict"] == "regressed" for diff in diffs(reports, variant, each)]

    return Question(f"{variant}: regressed, {each} a side", ask, (0, 0))


def series(runs: Runs) -> dict:
    (only,) = run_json("trend", *runs)["series"]
    return only


def steps(runs: Runs) -> list[tuple[int, str]]:
    return [(change["index"], change["verdict"]) for change in series(runs)["changes"]]


def step_found(_: Workload, reports: Reports) -> list[bool]:
    pairs = list(product(stretches(reports["same"], BEFORE_STEP), stretches(reports["quarter"], AFTER_STEP)))
    return [steps([*before, *after]) == [(BEFORE_STEP, "regressed")] for before, after in trials(pairs)]


def step_in_steady(_: Workload, reports: Reports) -> list[bool]:
    return [bool(steps(runs)) for length in (9, 12, 15) for runs in stretches(reports["same"], length)]


def two_speeds(_: Workload, reports: Reports) -> list[bool]:
    return [series(runs)["modes"] == 2 for runs in stretches(reports["same"], 12)]


QUESTIONS = [
    changed(1), changed(3), Question("the same, with the sides in turns", changed_in_turns, (0, 5)),
    *(found(*each) for each in SLOWER),
    Question("slower: unchanged or improved", passed, (0, 5)),
    *(regressed(variant, each) for variant in EQUAL_COST for each in (1, 3)),
    Question("trend: the step, at its run", step_found, (90, 100)),
    Question("trend: a step in one build", step_in_steady, (0, 5)),
    Question("trend: two speeds in one", two_speeds, (0, 5)),
]
ABOUT_TWO_SPEEDS = [
    Question("trend: two speeds", two_speeds, (90, 100)),
    Question("trend: a step in two speeds", step_in_steady, (0, 5)),
]


def store(pool: Path, workload: Workload, folder: Path) -> Reports:
    """Each run is read many times, so as a stored report, and without the methods that are on no stack of any run."""
    options = ["--benchmark"] if workload.kind == "benchmark" else []
    whole = {archive: run_json("report", archive, *options) for archive in sorted(pool.glob(f"{workload}/*/*.zip"))}
    processes = [process for report in whole.values() for process in report["processes"]]
    sampled = {method["name"] for process in processes for method in process["methods"] if method["inclusive"]}
    for process in processes:
        process["methods"] = [method for method in process["methods"] if method["name"] in sampled]
    reports: dict[str, list[Path]] = {}
    for archive, report in whole.items():
        stored = folder / f"{workload}-{archive.parent.name}-{archive.stem}.json"
        stored.write_text(json.dumps(report))
        reports.setdefault(archive.parent.name, []).append(stored)
    return reports


def show(question: Question, reports: Mapping[Workload, Reports]) -> None:
    answers = [question.ask(workload, own) for workload, own in reports.items()]
    percent = 100 * sum(map(sum, answers)) / sum(map(len, answers))
    least, most = question.goal
    goal = f"at least {least}%" if least else f"at most {most}%"
    counts = " ".join(f"{sum(each):2}/{len(each):<2}" for each in answers)
    outcome = "met" if least <= percent <= most else "MISSED"
    print(f"  {question.label:<36} {percent:5.1f}%  {counts}  (goal: {goal}, {outcome})")


def judge(pool: Path, workloads: Sequence[Workload]) -> None:
    cores = statistics.median(float(path.read_text().split()[0]) for path in pool.rglob("*.load"))
    print(f"  {pool.name}: other processes used {cores:.1f} of {os.cpu_count()} cores")
    print("  the columns:", *workloads)
    with tempfile.TemporaryDirectory() as folder:
        reports = {workload: store(pool, workload, Path(folder)) for workload in workloads}
        for question in QUESTIONS:
            show(question, reports)
        reports = {TWO_SPEEDS: store(pool, TWO_SPEEDS, Path(folder))}
        for question in ABOUT_TWO_SPEEDS:
            show(question, reports)


def work_in_bursts() -> None:
    chance = random.Random()
    while True:
        sorted(chance.random() for _ in range(chance.randrange(2_000_000)))
        time.sleep(chance.random() / 2)


@contextmanager
def competition() -> Iterator[None]:
    workers = [Process(target=work_in_bursts) for _ in range(3 * (os.cpu_count() or 1))]
    for worker in workers:
        worker.start()
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def record_and_judge(name: str, workloads: Sequence[Workload]) -> None:
    if not real_perf.is_allowed():
        raise Skip("perf cannot sample here")
    for pool, load in (CACHE / name / "quiet", nullcontext()), (CACHE / name / "busy", competition()):
        with load:
            recordings.fill(pool, workloads, RUNS)
            recordings.fill(pool, [TWO_SPEEDS], {"same": TWO_SPEED_RUNS})
        judge(pool, workloads)


def bench_accuracy() -> None:
    """The verdicts of diff and trend on programs that they were not tuned on. The first time, it records them."""
    record_and_judge("held-out", recordings.HELD_OUT)


def bench_accuracy_tuning() -> None:
    """The same on the programs to tune on."""
    record_and_judge("tuning", recordings.TUNING)
