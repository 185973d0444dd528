"""trend, on series whose times and samples are known. tests/unit holds its error rates to seeded simulations."""
import gzip
import json
import shutil
from xml.etree import ElementTree

import pytest

from support import jitted_code, perf
from support.series import SLOW, USUAL, noisy, store, store_times, trend, write_run, write_series
from support.tool import ROOT, only, run

RELEASE = ROOT / "tests/releases/1.0.0"


def series_of(*arguments, **options):
    return only(trend(*arguments, **options)["series"])


def changes(series):
    return [(change["index"], change["verdict"]) for change in series["changes"]]


def marked(series, key, value=True):
    return [index for index, point in enumerate(series["points"]) if point[key] == value]


def words(*arguments, **options):
    return " ".join(run("trend", *arguments, **options).stdout.split())


def test_the_step_of_dotnet_runtime_79301(tmp_path):
    """The lab's figures in that issue, with the t that it reports."""
    times = noisy(40, 21.283, 0.0402) + noisy(11, 22.591, 0.1043)
    series = series_of(*store_times(tmp_path, times))
    change = only(series["changes"])
    assert (change["index"], change["verdict"], round(change["t"], 2)) == (40, "regressed", -12.77)
    assert change["ratio"] == pytest.approx(22.591 / 21.283) and change["p_value"] < 1e-7
    assert change["ratio_low"] < change["ratio"] < change["ratio_high"]
    assert [(change[side]["runs"], change[side]["variance"]) for side in ("before", "after")] == [
        (40, pytest.approx(0.0402, 1e-4)), (11, pytest.approx(0.1043, 1e-4))]
    assert [point["ns_per_op"] for point in series["points"]] == pytest.approx(times)
    assert (series["benchmark"], series["modes"], series["verdict"]) == ("App.Bench.Sum", 1, "regressed")


def test_a_change_names_its_runs_runtimes_and_methods(tmp_path):
    before = [{"ns_per_op": time, "runtime": "9.0.1", "inlinees": ["App.Tare", "App.Read"]} for time in noisy(5, 80)]
    after = [{"ns_per_op": time, "counts": SLOW, "weigh": {"size": 300}, "inlinees": ["App.Read"]}
             for time in noisy(4, 90)]
    traces = write_series(tmp_path, *before, *after)
    change = only(series_of(*traces)["changes"])
    assert [(change[side]["path"], change[side]["runtime"]) for side in ("before", "after")] == [
        (str(traces[4]), "9.0.1"), (str(traces[5]), "10.0.0")]
    method = only(change["methods"])
    assert (method["name"], method["verdict"], method["ratio"]) == ("App.Weigh", "regressed", pytest.approx(1.5))
    assert (method["base_share"], method["differs"]) == (0.25, ["code", "inlinees"])
    shown = words(*traces)
    assert shown.startswith("Regressed: App.Bench.Sum. Now +12.5% against runs 1 to 5: 90.0 ns an operation.")
    for part in ("+12.5% at run 6", "from 9.0.1 to 10.0.0", "Likeliest cause: App.Weigh(), +50.0%",
                 f"Before {traces[4]}, .NET 9.0.1", "no longer inlines App.Tare"):
        assert part in shown

    stored = series_of(*(store(trace, "--benchmark") for trace in traces))
    assert only(stored["changes"])["methods"] == change["methods"]
    assert [point["trace"] for point in stored["points"]] == list(map(str, traces))
    piped = series_of(*traces[:5], "-", *traces[6:], stdin=traces[5].read_bytes())
    assert only(piped["changes"])["methods"] == change["methods"]


@pytest.mark.parametrize("levels, expected, verdict", [
    ([(20, 100)], [], "unchanged"),
    ([(5, 100)], [], "inconclusive"),
    ([(3, 100), (3, 120)], [(3, "regressed")], "regressed"),
    ([(3, 125), (3, 100), (3, 155)], [(3, "improved"), (6, "regressed")], "regressed"),
    ([(20, 100), (20, 104)], [], "unchanged"),
    ([(20, 100), (3, 80)], [(20, "improved")], "improved"),
    ([(10, 100), (3, 120), (10, 100)], [(10, "regressed"), (13, "improved")], "unchanged"),
    ([(10, 100), (6, 150), (6, 120)], [(10, "regressed"), (16, "improved")], "regressed"),
    ([(10, 100), (6, 80), (6, 100)], [(10, "improved"), (16, "regressed")], "regressed"),
    ([(5, 100), (5, 120), (5, 100), (5, 120), (5, 100)],
     [(5, "regressed"), (10, "improved"), (15, "regressed"), (20, "improved")], "unchanged"),
])
def test_the_gate_judges_the_latest_state(tmp_path, levels, expected, verdict):
    paths = store_times(tmp_path, [time for seed, level in enumerate(levels) for time in noisy(*level, seed=seed)])
    series = series_of(*paths, "--fail-on-regression", status=int(verdict == "regressed"))
    assert (changes(series), series["verdict"], series["modes"]) == (expected, verdict, 1)
    run("trend", *paths)


def test_far_slower_last_runs_of_a_noisy_series_are_not_unchanged(tmp_path):
    paths = store_times(tmp_path, [235, 303, 164, 92, 188, 130, 216, 97, 233, 361, 813, 562])
    series = series_of(*paths)
    assert (changes(series), series["verdict"]) == ([], "inconclusive")
    assert "The last 3 runs are slower (+60.8% or more)" in words(*paths)
    assert series_of(*paths[:9])["verdict"] == "unchanged"


def test_the_threshold(tmp_path):
    paths = store_times(tmp_path, noisy(20, 100, 0.1) + noisy(20, 104, 0.1))
    assert changes(series_of(*paths, "--threshold", "3")) == [(20, "regressed")]
    assert changes(series_of(*paths, "--threshold", "4.1%")) == []


def test_outliers_are_no_change_and_hide_none(tmp_path):
    times = noisy(30, 100)
    times[4], times[17], times[18] = 300, 140, 141
    series = series_of(*store_times(tmp_path, times))
    assert (changes(series), marked(series, "outlier"), series["modes"]) == ([], [4, 17, 18], 1)
    paths = store_times(tmp_path, times + noisy(8, 108))
    series = series_of(*paths)
    assert (changes(series), marked(series, "outlier")) == ([(30, "regressed")], [4, 17, 18])
    assert series["ratio"] == pytest.approx(1.08, abs=0.003)
    assert "Outliers run 5, +" in words(*paths) and str(paths[4]) in words(*paths)


@pytest.mark.parametrize("at, outlier", [(2, 300), (2, 50), (7, 50), (8, 200)])
def test_one_outlier_hides_no_step_in_a_short_series(tmp_path, at, outlier):
    times = noisy(6, 100) + noisy(4, 115)
    times[at] = outlier
    series = series_of(*store_times(tmp_path, times))
    assert (changes(series), marked(series, "outlier")) == ([(6, "regressed")], [at])


@pytest.mark.parametrize("last, unconfirmed, verdict", [
    ([130], 1, "inconclusive"), ([130, 131], 2, "inconclusive"), ([130, 100, 131], 1, "inconclusive"),
    ([70, 71], 2, "unchanged"), ([130, 131, 130.5], 0, "regressed")])
def test_a_change_must_last_for_three_runs(tmp_path, last, unconfirmed, verdict):
    paths = store_times(tmp_path, noisy(20, 100) + last)
    series = series_of(*paths, "--fail-on-regression", status=int(verdict == "regressed"))
    assert (series["unconfirmed"], series["verdict"], len(series["changes"])) == (unconfirmed, verdict, not unconfirmed)
    assert ("a change must last for 3" in words(*paths)) == bool(unconfirmed)


def test_drift_is_called_gradual(tmp_path):
    paths = store_times(tmp_path, [time * 1.002 ** index for index, time in enumerate(noisy(80, 100, 0.1))])
    series = series_of(*paths)
    assert series["verdict"] == "regressed" and all(change["gradual"] for change in series["changes"])
    assert "gradually, around run" in words(*paths)


SPEEDS = "FSFFSSFSFFFSSSFSFFSS"


@pytest.mark.parametrize("slow, differs", [
    ({"weigh": {"tier": "Tier1OSR"}}, ["tier"]), ({"weigh": {"size": 400}}, ["code"]),
    ({"inlinees": ["App.Tare"]}, ["inlinees"]), ({}, [])])
def test_two_speeds_are_no_change_and_what_differs_is_named(tmp_path, slow, differs):
    fast = {"inlinees": ["App.Read"]}
    paths = write_series(tmp_path, *({**fast, **slow, "ns_per_op": time * 1.25, "counts": USUAL | {"App.Weigh": 200}}
                                     if speed == "S" else {**fast, "ns_per_op": time}
                                     for speed, time in zip(SPEEDS, noisy(len(SPEEDS), 100), strict=True)))
    series = series_of(*paths, "--fail-on-regression")
    assert (series["modes"], series["changes"], series["verdict"]) == (2, [], "unchanged")
    assert "".join(point["mode"][0].upper() for point in series["points"]) == SPEEDS
    between = series["between_modes"]
    assert (between["differs"], only(between["methods"])["name"]) == (differs, "App.Weigh")
    assert between["ratio"] == pytest.approx(1.25, abs=0.02)
    assert (f"They differ in {differs[0]}." if differs else "Their code shows no difference.") in words(*paths)


@pytest.mark.parametrize("speeds, scatter, found", [
    ("FSFFSSFSFFFS", 0.08, []), ("FFSFFFFFFFFFFFFSSSS", 0.01, []),
    ("FFSFFFFFFFFFFFFSSSSSSSS", 0.01, [(15, "regressed")])])
def test_the_code_tells_noisy_speeds_and_a_streak_from_a_step(tmp_path, speeds, scatter, found):
    times = noisy(len(speeds), 100, (100 * scatter) ** 2)
    paths = write_series(tmp_path, *({"ns_per_op": time * (1.4 if speed == "S" else 1), "inlinees": [f"App.{speed}"]}
                                     for speed, time in zip(speeds, times, strict=True)))
    series = series_of(*paths)
    assert (changes(series), series["modes"]) == (found, 1 if found else 2)
    assert found or marked(series, "mode", "slow") == [index for index, speed in enumerate(speeds) if speed == "S"]


def test_two_speeds_by_alignment(tmp_path):
    """xor eax, eax; add eax, edi; dec esi; jne back; ret. Shifted by 28 bytes, the loop crosses a boundary."""
    code = bytes.fromhex("31c0 01f8 ffce 75fa c3")
    runs = [jitted_code.recording(tmp_path / str(index), jitted_code.Body(
        "Work", code, {2: 150 if speed == "S" else 100}, shift=28 if speed == "S" else 0))
        for index, speed in enumerate(SPEEDS[:12])]
    between = series_of(*runs)["between_modes"]
    assert between["differs"] == ["alignment"]
    assert "crosses 1 boundary of 32 bytes" in only(between["methods"])["detail"]


def test_a_step_in_a_series_with_two_speeds(tmp_path):
    times = [time * (1.3 if speed == "S" else 1) for speed, time in zip(SPEEDS, noisy(20, 100), strict=True)]
    series = series_of(*store_times(tmp_path, times + [time * 1.6 for time in times]))
    assert (changes(series), series["modes"]) == ([(20, "regressed")], 2)


MACHINE = [1.0, 1.7, 1.2, 2.1, 1.1, 1.5, 1.9, 1.3, 1.05, 1.8, 1.4, 1.15, 2.0, 1.25]


def on_a_busy_machine(folder, later):
    return write_series(folder, *({"ns_per_op": speed * sum(counts.values()),
                                   "counts": {name: round(count * speed) for name, count in counts.items()}}
                                  for speed, counts in zip(MACHINE, [USUAL] * 9 + [later] * 5, strict=True)))


def test_a_method_shows_a_step_that_the_machines_noise_hides(tmp_path):
    paths = on_a_busy_machine(tmp_path, SLOW)
    series = series_of(*paths)
    assert (changes(series), series["measure"]) == ([(9, "regressed")], "scaled")
    assert series["ratio"] == pytest.approx(1.125, abs=0.005)
    assert "scaled by the methods that did not change" in words(*paths)


def test_a_busy_spell_is_no_change(tmp_path):
    """As in real runs, the sampler is kept off the CPU with the benchmark, and takes no more samples."""
    times = [100 * speed * (1 if index < 7 else 3) for index, speed in enumerate(MACHINE)]
    runs = [{"ns_per_op": time, "counts": USUAL | {"App.Dock": 80 + index % 3}} for index, time in enumerate(times)]
    series = series_of(*write_series(tmp_path, *runs))
    assert (changes(series), series["measure"]) == ([], "samples")
    assert [point["ns_per_op"] for point in series["points"]] == pytest.approx(times)


@pytest.mark.parametrize("deviation, more, found, verdict", [
    (3, 1, [], "inconclusive"), (3, 1.2, [(8, "regressed")], "regressed"), (0.5, 1, [(8, "regressed")], "regressed")])
def test_a_step_that_only_delays_the_sampler_may_be_the_machines(tmp_path, deviation, more, found, verdict):
    times = noisy(8, 100, deviation ** 2) + noisy(5, 120, deviation ** 2)
    paths = write_series(tmp_path, *(
        {"ns_per_op": time,
         "counts": {name: round(count * (more if index >= 8 else 1)) + index % 2 for name, count in USUAL.items()}}
        for index, time in enumerate(times)))
    series = series_of(*paths)
    assert (changes(series), series["verdict"]) == (found, verdict)
    assert ("slower (+20.0%), but the sampler was delayed" in words(*paths)) == (not found)


@pytest.mark.parametrize("later", [
    {"App.Load": 120, "App.Measure": 100, "App.Ship": 100, "App.Dock": 80},
    {"App.Load": 120, "App.Weigh": 180, "App.Ship": 100}], ids=["renamed", "inlined"])
def test_work_that_moved_is_no_change(tmp_path, later):
    assert changes(series_of(*on_a_busy_machine(tmp_path, later))) == []


def test_a_method_with_most_of_the_samples_is_not_taken_for_the_clock(tmp_path):
    """Against App.Weigh, which became slower, the others would seem to have improved."""
    runs = [{"ns_per_op": speed * (weigh + 300), "counts": USUAL | {"App.Weigh": weigh}}
            for speed, weigh in zip(MACHINE, [900] * 9 + [1300] * 5, strict=True)]
    assert series_of(*write_series(tmp_path, *runs))["verdict"] != "improved"


def test_samples_that_leave_a_safepoint_frame_are_no_change(tmp_path):
    def counts(at_safepoint):
        return USUAL | {"App.Weigh": 700 - at_safepoint, "System.Threading.Thread.PollGC": at_safepoint}

    runs = [{"ns_per_op": 100 * speed, "counts": counts(600 if index < 9 else 450)}
            for index, speed in enumerate(MACHINE)]
    assert changes(series_of(*write_series(tmp_path, *runs))) == []


def test_cpu_time_shows_what_a_busy_clock_hides(tmp_path):
    """The reports are given a sampler of CPU time, with each method's time by its samples."""
    paths = []
    for index, speed in enumerate(MACHINE):
        cpu = 130 if index >= 9 else 100
        counts = {name: count * cpu // 100 for name, count in USUAL.items()} | {"App.Log": index % 2 + 1}
        paths.append(store(write_run(tmp_path / f"{index}.nettrace", 1.4 * 100 * speed, counts), "--benchmark"))
        report = json.loads(paths[-1].read_text())
        report["trace"]["sample_source"] = "perf"
        for method in report["processes"][0]["methods"]:
            method["ns_per_op"] = method["self"] / 4
        paths[-1].write_text(json.dumps(report))
    series = series_of(*paths)
    assert (changes(series), series["measure"]) == ([(9, "regressed")], "cpu_time")
    assert series["ratio"] == pytest.approx(1.3, abs=0.01)


def test_shares_do_not_overrule_a_steady_time(tmp_path):
    runs = [{"ns_per_op": time, "counts": counts}
            for time, counts in zip(noisy(12, 100), [USUAL] * 6 + [SLOW] * 6, strict=True)]
    assert changes(series_of(*write_series(tmp_path, *runs))) == []


def test_each_case_is_a_series_and_jobs_are_never_pooled(tmp_path):
    times = noisy(4, 100) + noisy(4, 130)
    paths = write_series(tmp_path, *(each for time in times for each in (
        {"ns_per_op": 50, "job": "PgoOn"}, {"ns_per_op": time, "job": "PgoOff"},
        {"ns_per_op": {"App.A(N: 1)": 10, "App.A(N: 2)": 2000 / time}})))
    result = trend(*paths)
    assert [(series["name"], series["verdict"], len(series["points"])) for series in result["series"]] == [
        ("App.Bench.Sum, job PgoOff", "regressed", 8), ("App.A(N: 2)", "improved", 8),
        ("App.A(N: 1)", "unchanged", 8), ("App.Bench.Sum, job PgoOn", "unchanged", 8)]
    assert words(*paths).startswith("Regressed: 1 of 4 series. App.Bench.Sum, job PgoOff.")
    assert series_of(*paths, "--case", "N: 2", "--fail-on-regression")["parameters"] == "N: 2"
    stored = [store(path, "--benchmark") for index, path in enumerate(paths) if index % 3 < 2]
    assert changes(series_of(*stored, "--case", "PgoOff")) == [(4, "regressed")]
    for inputs in paths, stored:
        assert "matches no benchmark case" in run("trend", *inputs, "--case", "Absent", status=2).stderr


def test_a_plain_program_is_judged_by_its_samples(tmp_path):
    twice = {name: 2 * count for name, count in USUAL.items()}
    paths = write_series(tmp_path, *[{}] * 3, *[{"counts": twice}] * 3, {"program": "Other"})
    app, other = trend(*paths)["series"]
    assert (app["name"], app["benchmark"], changes(app), app["ratio"]) == ("App", None, [(3, "regressed")], 2)
    assert app["points"][0]["ns_per_op"] is None and (other["name"], other["verdict"]) == ("Other", "inconclusive")


def test_a_plain_programs_samples_must_change_by_more_unless_a_method_explains_it(tmp_path):
    more = {name: round(1.1 * count) for name, count in USUAL.items()}
    paths = write_series(tmp_path, *[{}] * 4, *[{"counts": more}] * 4, *[{"counts": SLOW}] * 4)
    assert changes(series_of(*paths[:8])) == []
    assert changes(series_of(*paths[:8], "--threshold", "5")) == [(4, "regressed")]
    assert changes(series_of(*paths[:4], *paths[8:])) == [(4, "regressed")]


def test_batch_folders_and_a_folder_of_them(tmp_path):
    for night, time in enumerate(noisy(8, 100) + noisy(3, 130)):
        traces = tmp_path / f"traces{night}"
        write_run(traces / "sum.nettrace", time)
        write_run(traces / "min.nettrace", 7, name="App.Bench.Min")
        run("batch", traces, "--benchmark", "-o", tmp_path / f"history/night{night}")
    result = trend(*(tmp_path / f"history/night{night}" for night in range(11)))
    assert [(series["name"], changes(series)) for series in result["series"]] == [
        ("App.Bench.Sum", [(8, "regressed")]), ("App.Bench.Min", [])]
    assert trend(tmp_path / "history") == result


def test_a_folder_of_traces_and_reports(tmp_path):
    traces = write_series(tmp_path, *noisy(9, 100), *noisy(3, 130))
    store(traces[0], "--benchmark")
    store(traces[10], "--benchmark")
    traces[10].unlink()
    (tmp_path / "notes.txt").write_text("no run")
    series = series_of(tmp_path)
    assert [point["trace"] for point in series["points"]] == list(map(str, traces))
    assert changes(series) == [(9, "regressed")]
    write_series(tmp_path / "old", *noisy(3, 100))
    write_series(tmp_path / "new", *noisy(3, 130))
    assert changes(series_of(tmp_path / "old", tmp_path / "new")) == [(3, "regressed")]


def test_the_kernel_can_be_the_cause(tmp_path):
    def write(index, in_kernel):
        data = perf.Data().comm("app", exec=True).kernel().mmap(perf.HEAP, 0x10000, perf.JIT_MEMORY)
        for address, count in (perf.HEAP, 200), (perf.HEAP + 16, 200), (perf.KERNEL + 1, in_kernel):
            for _ in range(count):
                data.sample(address)
        folder = tmp_path / str(index)
        folder.mkdir()
        (folder / "perf.data").write_bytes(data.bytes())
        (folder / f"perf-{perf.PID}.map").write_text("".join(
            f"{perf.HEAP + 16 * place:x} 10 {perf.symbol(name)}\n" for place, name in enumerate(["Load", "Ship"])))
        return folder

    runs = [write(index, 20 if index < 4 else 300) for index in range(8)]
    area = only(only(series_of(*runs)["changes"])["areas"])
    assert (area["name"], area["verdict"], area["compare_share"]) == ("kernel", "regressed", pytest.approx(3 / 7))
    assert "Likeliest cause: the kernel" in words(*runs)


def test_a_batch_without_measured_iterations_still_has_the_times(tmp_path):
    write_series(tmp_path / "traces", *({"ns_per_op": {"App.Sum": time, "App.Min": 7}}
                                        for time in noisy(3, 100) + noisy(3, 130)))
    run("batch", tmp_path / "traces", "-o", tmp_path / "out")
    series = series_of(tmp_path / "out", "--case", "Sum")
    assert (changes(series), series["ratio"]) == ([(3, "regressed")], pytest.approx(1.3))
    assert only(series["changes"])["error"] == "a batch was made without --benchmark"


def test_one_batch_folder_is_in_the_order_of_its_traces_and_says_which_failed(tmp_path):
    write_series(tmp_path / "traces", *noisy(9, 100), *noisy(3, 130))
    (tmp_path / "traces/broken.nettrace").write_text("no trace")
    run("batch", tmp_path / "traces", "--benchmark", "-o", tmp_path / "out", status=3)
    result = trend(tmp_path / "out")
    assert changes(only(result["series"])) == [(9, "regressed")]
    assert only(result["skipped"])["path"].endswith("broken.nettrace")
    run("trend", tmp_path / "out", "--strict", status=4)

    summary = json.loads((tmp_path / "out/summary.json").read_text())
    summary["traces"][-1]["report"] = "../traces/run0.nettrace"
    (tmp_path / "out/summary.json").write_text(json.dumps(summary))
    assert "outside" in run("trend", tmp_path / "out", status=3).stderr


def test_what_release_1_0_0_stored(tmp_path):
    report = json.loads(gzip.decompress((RELEASE / "report.json.gz").read_bytes()))
    process = only(each for each in report["processes"] if each["primary"])
    point = only(series_of(RELEASE / "report.json.gz")["points"])
    assert (point["pid"], point["runtime"]) == (process["pid"], process["runtime"]["version"])
    nights = [shutil.copytree(RELEASE / "batch", tmp_path / str(night)) for night in range(6)]
    assert [(series["name"], series["verdict"], len(series["points"])) for series in trend(*nights)["series"]] == [
        ("no-rundown", "unchanged", 6), ("untiered", "unchanged", 6)]


def test_an_input_that_cannot_be_used_is_left_out_and_named(tmp_path):
    paths = store_times(tmp_path, noisy(5, 100) + noisy(4, 130))
    paths[1].write_text(paths[1].read_text()[:200])
    done = run("trend", *paths, "--json", status=3)
    result = json.loads(done.stdout)
    assert changes(only(result["series"])) == [(4, "regressed")] and only(result["skipped"])["path"] == str(paths[1])
    assert f"{paths[1]} is left out: line 1:" in done.stderr
    assert "absent.json" in run("trend", paths[0], tmp_path / "absent.json", status=3).stderr

    unmeasured = store(write_run(tmp_path / "whole.nettrace", 100, job="Dry"))
    assert "Store reports with --benchmark" in only(trend(*paths[2:], unmeasured)["skipped"])["reason"]
    assert "Store reports with --benchmark" in run("trend", unmeasured, status=3).stderr
    run("trend", status=2)


def test_junit_and_markdown_keep_names_as_text(tmp_path):
    name = 'App.Sum(S: "<b>|&*]]>")'
    paths = write_series(tmp_path, *({"ns_per_op": {name: time, "App.Min": 5}}
                                     for time in noisy(3, 100) + noisy(3, 130)),
                         {"ns_per_op": 1, "name": "App.New"})
    run("trend", *paths, "-o", tmp_path / "trend.xml")
    tests = {test.get("name"): test for test in ElementTree.parse(tmp_path / "trend.xml").iter("testcase")}
    assert {key: [child.tag for child in test if child.tag != "system-out"] for key, test in tests.items()} == {
        name: ["failure"], "App.New": ["skipped"], "App.Min": []}
    failure = tests[name].find("failure")
    assert "+30.0%" in failure.get("message") and str(paths[3]) in failure.text
    markdown = run("trend", *paths, "--format", "markdown").stdout
    assert markdown.startswith("## clrtrace trend\n") and "<b>|" not in markdown
