"""Less data may take answers away, but never change them. The whole recording's answers are the expected values."""

import json
import math
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from support import degrade
from support.tool import run

SIGMAS = 4  # how far an estimate may stray, in its standard errors


def derive_checks(process: dict, random: Random, methods: int) -> list[dict]:
    """What is true of some methods, what is nearly true, and what is plainly not."""
    listed = [
        method for method in process["methods"] if method["name"].isascii() and "Native" not in method["sequence"]
    ]
    tiered = [method for method in listed if len(method["sequence"]) > 1] or listed
    chosen = listed[:methods] + random.sample(tiered, min(methods, len(tiered)))
    checks = [{"tiering": "enabled"}, {"tiering": "disabled"}]
    checks += [{"final_tier": True, "min_share": share} for share in (0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1)]
    checks += [{**check, "case": "."} for check in checks]
    for method in chosen:
        name = f"^{re.escape(method['name'])}$"
        steps = [step.replace("Unseen", ".+") for step in method["sequence"]]
        patterns = [
            steps,
            steps[1:],
            steps[:-1],
            [*steps, "Tier1"],
            ["ReadyToRun", *steps],
            [".*", "Tier1"],
            [steps[0], ".*"],
        ]
        checks += [{"method": name, "sequence": " ".join(pattern)} for pattern in patterns if pattern]
        sizes = {version["size"] for version in method["versions"] if version["size"]}
        checks += [{"method": name, "max_size": bound} for size in sorted(sizes) for bound in (size, size - 1)]
        checks += [{"method": name, "inlines": inlinee} for inlinee in (".", "[a-m]$", "[n-z]$")]
        if not method["self"]:
            continue
        checks += [{"method": name, "final_tier": True, "min_share": share} for share in (0.5, 0.99)]
        for version in method["versions"]:
            share = (
                sum(other["self"] for other in method["versions"] if other["tier"] == version["tier"]) / method["self"]
            )
            checks += [
                {"method": name, "tier": version["tier"], "min_share": near}
                for near in (share - 0.01, share + 0.01)
                if version["self"] and 0 < near <= 1
            ]
    return checks


def derive_bounds(process: dict) -> list[dict]:
    """The count of jitted methods that `startup` gives, and one less: of all, and of some modules, causes and times."""
    methods = [method for method in process["methods"] if not method["from_tracing"]]
    counts = [({}, len(methods))]
    for key, spell in ("module", lambda name: f"^{re.escape(name)}$"), ("cause", str):
        found = Counter(method[key] for method in methods if method[key] not in (None, "unknown"))
        counts += [({key: spell(value)}, count) for value, count in found.most_common(4)]
    for index in range(1, len(methods), max(1, len(methods) // 3)):
        counts.append(({"until": f"^{re.escape(methods[index]['name'])}$"}, index + 1))
    return [{"max_jitted": bound, **part} for part, count in counts for bound in (count, count - 1) if bound >= 0]


class Answers:
    """All that is asked of one recording. A part is None where the tool says that it cannot answer."""

    def __init__(self, trace: Path, stored: Path, options: list) -> None:
        self.trace, self.stored, self.options = trace, stored, options
        done = run("report", trace, "--json", *options, status=(0, 2, 3))
        self.stored.write_text(done.stdout)
        self.report = None if done.returncode else json.loads(done.stdout)
        self.process = self.report and next((each for each in self.report["processes"] if each["primary"]), None)

    def verdicts(self, expect: Path) -> list[dict]:
        return json.loads(
            run("verify", self.trace, "--json", "--expect", expect, *self.options, status=(0, 1, 4)).stdout
        )["checks"]

    def samples(self) -> Counter:
        samples = Counter()
        for method in self.process["methods"]:
            for version in method["versions"]:
                samples[method["name"], version["address"] or version["tier"]] += version["self"]
        return samples

    def durations(self) -> set[tuple]:
        """Of all that has a start and a stop."""
        found = {
            (method["name"], version["address"], version["jit_ms"])
            for method in self.process["methods"]
            for version in method["versions"]
            if version["jit_ms"] is not None
        }
        if self.process["benchmark"]:
            return {
                ("iteration", each["operations"], each["ns_per_op"]) for each in self.process["benchmark"]["iterations"]
            }
        rejit = json.loads(run("rejit", self.trace, "--json", "--method", "^$", *self.options).stdout)
        return found | {
            (kind, round(each["end_ms"] - each["start_ms"], 6))
            for process in rejit["processes"]
            for kind in ("pauses", "batches")
            for each in process[kind]
            if None not in (each["start_ms"], each["end_ms"])
        }


def moved_costs(whole: dict, less: dict) -> Iterator[str]:
    times = [each["ns_per_op"] for each in whole["benchmark"]["iterations"]]
    expected, found, kept = (
        whole["benchmark"]["ns_per_op"],
        less["benchmark"]["ns_per_op"],
        less["benchmark"]["iterations"],
    )
    if found is None:
        return
    error = statistics.pstdev(times) / math.sqrt(len(kept)) / expected + 1e-6
    if abs(found / expected - 1) > SIGMAS * error:
        yield f"an operation takes {found} ns, and not {expected}"
    # Samples that lost their name are reported as such, and no method's cost has them.
    unnamed = less["samples"]["unresolved"]
    costs = {method["name"]: method for method in reversed(less["methods"])}
    intact = sum(not each.get("samples_lost") for each in kept)
    for method in whole["methods"][:5]:
        other = costs.get(method["name"])
        if not (other and other["self"] and other["ns_per_op"] is not None and method["ns_per_op"]):
            continue
        counts = [
            sum(entry["self"] for entry in each["methods"] if entry["id"] == method["id"])
            for each in whole["benchmark"]["iterations"]
        ]
        # Intact iterations are neighbours, and so no fair sample of a method that runs in one phase only.
        if not statistics.median(counts):
            continue
        mean = statistics.mean(counts)
        slack = SIGMAS * (error + math.sqrt(max(mean, statistics.pvariance(counts)) / max(1, intact)) / mean)
        ratio = other["ns_per_op"] / method["ns_per_op"]
        if ratio > 1 + slack or ratio * (1 + unnamed / other["self"]) < 1 - slack:
            yield f"{method['name']} costs {other['ns_per_op']} ns, and not {method['ns_per_op']}"


def changes(whole: Answers, less: Answers, random: Random) -> Iterator[str]:
    base, compare = random.sample([whole.stored, less.stored], 2)
    runs = random.choice([1, 3])
    diff = json.loads(run("diff", "--json", "--base", *[base] * runs, "--compare", *[compare] * runs).stdout)
    for row in [{"name": "the whole", **diff}, *diff["methods"]]:
        if row["verdict"] in ("regressed", "improved"):
            yield f"{row['name']} {row['verdict']} from {base.name} to {compare.name}, with {runs} a side"
    if less.report["trace"]["losses"] and less.options[-1] == whole.options[-1]:
        yield from (f"{row['name']} changes its {row['changes']}" for row in diff["methods"] if row["changes"])


class Whole:
    """A recording, given as its files by name, against which lesser copies are judged."""

    def __init__(
        self, files: dict[str, bytes], folder: Path, seed: str, images: Path | None = None, methods: int = 8
    ) -> None:
        self.files, self.folder, self.random = files, folder, Random(seed)
        self.images = ["--images", images] if images else ["--no-images"]
        self.tally, self.views = Counter(), []
        trace = self.write("whole", files)
        for view in [], ["--benchmark"]:
            name = "whole" + "".join(view)
            answers = Answers(trace, folder / f"{name}.json", view + self.images)
            if not answers.process:
                break
            view += ["--pid", answers.process["pid"]] * (answers.process["pid"] is not None)
            answers.options = view + self.images
            expect = folder / f"{name}-expect.json"
            checks = derive_checks(answers.process, self.random, methods)
            for process in json.loads(run("startup", trace, "--json", *answers.options).stdout)["processes"][:1]:
                checks += derive_bounds(process)
            expect.write_text(json.dumps(checks))
            self.views.append((view, answers, expect, answers.verdicts(expect), answers.durations()))

    def write(self, name: str, files: dict[str, bytes]) -> Path:
        for path, data in files.items():
            (self.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name / path).write_bytes(data)
        return self.folder / name / (next(iter(files)) if len(files) == 1 else "")

    def judge(self, files: dict[str, bytes], images: list) -> Iterator[str]:
        trace = self.write("less", files)
        for view, whole, expect, verdicts, durations in self.views:
            less = Answers(trace, self.folder / "less.json", view + images)
            if not less.process:
                continue
            for was, now in zip(verdicts, less.verdicts(expect), strict=True):
                self.tally[was["verdict"], now["verdict"]] += 1
                if {was["verdict"], now["verdict"]} == {"proved", "refuted"}:
                    check = f"{view} {now['method']} {now['expected']}"
                    yield f"{check} is {now['verdict']}: {now['reason']}; was: {was['reason']}"
            yield from (
                f"{view} {version} gains {count} samples"
                for version, count in (less.samples() - whole.samples()).items()
            )
            yield from (f"{duration} is a wrong pair" for duration in less.durations() - durations)
            if whole.process["benchmark"]:
                yield from moved_costs(whole.process, less.process)
            yield from changes(whole, less, self.random)

    def faults(self, count: int, *names: str) -> list[str]:
        """Degrades each named file, or the only one, in `count` ways. With images, those are withheld too."""
        faults = []
        for name in names or self.files:
            for what, data in degrade.degraded(self.files[name], self.random, count):
                for images in [self.images] + [["--no-images"]] * (len(self.images) > 1):
                    faults += [
                        f"{name} {what} {images[0]}: {fault}"
                        for fault in self.judge({**self.files, name: data}, images)
                    ]
        if len(self.images) > 1:
            faults += [f"without images: {fault}" for fault in self.judge(self.files, ["--no-images"])]
        return faults
