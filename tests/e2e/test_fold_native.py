"""--fold-native: native code's samples go to the nearest managed caller."""
import json

from support import clr, perf
from support.nettrace import Trace
from support.tool import method_of, process_of, report, run

MAIN, WORK = clr.Body("App.Program.Main", perf.HEAP), clr.Body("App.Program.Work", perf.HEAP + 0x200)
RUNTIME, LIBC, KERNEL, NOWHERE = 0x7E0000100010, 0x7E0000200010, perf.KERNEL + 0x10, 0x1000


def recording(folder, allocating=300):
    """Work has 100 samples of its own, and calls native code for `allocating` + 20 more."""
    folder.mkdir(exist_ok=True)
    trace = Trace().add(clr.load(clr.APP), clr.load(MAIN), clr.load(WORK), at=0, tid=100)
    trace.add(clr.iteration_start(1000), at=0.5, tid=100).add(clr.iteration_stop(1000), at=2000, tid=100)
    trace.write(folder / "100.nettrace")
    main, work = clr.address(MAIN), clr.address(WORK)
    data = perf.Data().kernel().comm("app", at=0).mmap(perf.HEAP, 0x1000, perf.JIT_MEMORY, at=0)
    data.mmap(RUNTIME - 0x10, 0x1000, "/x/libcoreclr.so", at=0).mmap(LIBC - 0x10, 0x1000, "/x/libz.so", at=0)
    data.sample(work, main, RUNTIME, count=100).sample(RUNTIME, work, main, RUNTIME, count=allocating)
    data.sample(KERNEL, LIBC, RUNTIME, work, main, RUNTIME, count=20).sample(LIBC, main, RUNTIME, count=7)
    data.sample(RUNTIME, LIBC, count=11, tid=101).sample(LIBC, NOWHERE, main, count=5).sample(NOWHERE, main, count=3)
    data.write(folder / "perf.data")
    return folder


def test_native_samples_go_to_the_nearest_managed_frame_that_is_sure(tmp_path):
    plain, folded = (process_of(report(recording(tmp_path), *options)) for options in ([], ["--fold-native"]))
    assert [method_of(process, WORK.name)["self"] for process in (plain, folded)] == [100, 420]
    assert [method_of(process, MAIN.name)["inclusive"] for process in (plain, folded)] == [435, 435]
    assert folded["samples"]["by_area"] == {
        "managed": 427, "jit": 0, "runtime": 11, "kernel": 0, "native": 5, "unknown": 3}
    assert "folded_native" not in plain["samples"] and folded["samples"]["folded_native"]
    assert "nearest managed caller" in run("report", tmp_path, "--fold-native").stdout


def test_iterations_and_exports_are_folded_too(tmp_path):
    process = process_of(report(recording(tmp_path), "--fold-native", "--benchmark"))
    assert sorted(method["self"] for method in process["benchmark"]["iterations"][0]["methods"]) == [7, 420]
    lines = run("export", tmp_path, "--format", "folded", "--fold-native").stdout.splitlines()
    assert [line.split()[-1] for line in lines if "Work" in line] == ["420"]


def test_diff_never_compares_a_folded_report_with_an_unfolded_run(tmp_path):
    folder = recording(tmp_path / "a")
    folded, plain = tmp_path / "folded.json", tmp_path / "plain.json"
    run("report", folder, "--fold-native", "-o", folded)
    run("report", folder, "-o", plain)
    for inputs in ([folded, plain], [plain, folded], [folded, folder]):
        assert "was stored with --fold-native" in run("diff", *inputs, status=2).stderr
    assert json.loads(run("diff", folded, folded, "--json").stdout)["verdict"] != "regressed"
    assert "needs a report that was stored with" in run("diff", plain, folder, "--fold-native", status=2).stderr
    run("diff", folded, folder, "--fold-native")


def test_diff_finds_the_method_whose_native_calls_grew(tmp_path):
    inputs = recording(tmp_path / "a"), recording(tmp_path / "b", allocating=900)

    def growth(*options):
        result = json.loads(run("diff", *inputs, "--no-benchmark", "--json", *options).stdout)
        work = next(method for method in result["methods"] if method["name"] == WORK.name)
        return work["base"]["self"], work["compare"]["self"]
    assert (growth(), growth("--fold-native")) == ((100, 100), (420, 1020))
