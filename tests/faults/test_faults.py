"""Whatever the machine does to a run, it gives the right output or a clear message, and leaves no trace."""
import functools
import os
import signal
import subprocess

import pytest

from faults.inputs import INPUTS, life
from faults.machine import BUILT, Machine
from support import series
from support.tool import SAMPLES, TOOL

EARLIER = b"the output of an earlier run"


class Scene:
    """An input and an earlier output."""

    def __init__(self, folder, content, command):
        self.content = content
        self.machine, self.input, self.output = Machine(folder), folder / "input", folder / "results/output"
        self.output.parent.mkdir()
        self.command = [TOOL, *(self.input if word == "INPUT" else word.replace("SAMPLES", str(SAMPLES))
                                for word in command.split())]
        self.input.write_bytes(content)
        undisturbed = self.run()
        assert undisturbed.returncode == 0, undisturbed.stderr
        self.whole = self.output.read_bytes()

    def run(self, **how):
        self.output.write_bytes(EARLIER)
        done = self.machine.run([*self.command, "-o", self.output], **how)
        assert os.listdir(self.output.parent) == [self.output.name], done
        assert done.returncode == 0 or self.output.read_bytes() == EARLIER, done
        return done

    def runs_with(self, fault):
        return self.machine.runs_with(fault, self.run, FAULT_FILE=self.input)

    def assert_survives(self, fault, status, words):
        refusals, wrong = 0, []
        for call, done in self.runs_with(fault):
            refused = done.returncode in status and words in done.stderr
            if not refused and (done.returncode or self.output.read_bytes() != self.whole):
                wrong.append((call, done.returncode, done.stderr))
            refusals += refused
        assert refusals and not wrong, "\n".join(map(repr, wrong))


@pytest.fixture
def scene(tmp_path):
    return lambda name, command="report --json --no-images INPUT": Scene(tmp_path, INPUTS[name](), command)


@pytest.mark.parametrize("name", ["nettrace", "nettrace 6", "gzip", "zstd", "zip", "etl", "perf", "perf script", "ctf"])
def test_each_allocation_of_a_reader_may_fail(scene, name):
    scene(name).assert_survives("allocation", {3}, "out of memory")


@pytest.mark.parametrize("name, command", [
    *(("nettrace", f"{command} --no-images INPUT") for command in [
        "report --method Work --benchmark", "report --format html", "report --callers Work", "rejit", "doctor", "events",
        "annotate --method Work", "verify --method Work --sequence Tier0,Tier1+", "export --format speedscope",
        "export --format pprof", "export --format firefox"]),
    ("stored report", "diff --base INPUT --compare INPUT"),
    ("nettrace", "startup --no-images INPUT"),
    ("nettrace", "startup --format html --no-images INPUT"),
    ("image", "image INPUT"),
    ("precompiled", "report --json INPUT --images SAMPLES/precompiled/images/linux-x64"),
    ("precompiled", "annotate --json INPUT --method Mill --images SAMPLES/precompiled/images/linux-x64"),
    ("precompiled", "report --format html INPUT --images SAMPLES/precompiled/images/linux-x64"),
    ("pdb", "report --json INPUT"),
    ("elf", "report --json INPUT"),
])
def test_each_allocation_of_a_command_may_fail(scene, name, command):
    scene(name, command).assert_survives("allocation", {3}, "out of memory")


def test_each_allocation_of_a_trend_may_fail(tmp_path):
    """One side is traces and the other reports, with a step between them."""
    fast, slow = series.write_series(tmp_path / "runs", 80, {"ns_per_op": 90, "counts": series.SLOW})
    content = series.store(slow, "--benchmark").read_bytes()
    Scene(tmp_path, content, f"trend --no-images {fast} {fast} {fast} INPUT INPUT INPUT").assert_survives(
        "allocation", {3}, "out of memory")


@pytest.mark.parametrize("name", ["nettrace 6", "recording"])
def test_each_allocation_of_the_library_may_fail(tmp_path, name):
    """In samples/example.c, which has no guards of its own."""
    machine, trace, refusals = Machine(tmp_path), tmp_path / "input", 0
    trace.write_bytes(INPUTS[name]())
    run = functools.partial(machine.run, [BUILT / "example", trace])
    whole = run().stdout
    assert "samples" in whole
    for _, done in machine.runs_with("allocation", run):
        refused = (done.returncode, done.stderr) == (1, "out of memory\n")
        assert refused or (done.returncode, done.stdout, done.stderr) == (0, whole, ""), done
        refusals += refused
    assert refusals


@pytest.mark.parametrize("name, command", [("spilling", "report --no-images INPUT"), ("perf", "report --no-images INPUT"),
                                           ("nettrace", "events INPUT")])
def test_the_disk_may_fill_at_any_write(scene, name, command):
    scene(name, command).assert_survives("disk", {3}, "No space left on device")


@pytest.mark.parametrize("name", ["spilling", "zip", "gzip"])
def test_sigint_may_come_at_any_read_or_write(scene, name):
    scene(name).assert_survives("interrupt", {-signal.SIGINT, 128 + signal.SIGINT}, "interrupted")


@pytest.mark.parametrize("name", ["spilling", "zip"])
def test_a_file_that_shrinks_is_never_taken_for_whole(scene, name):
    shrinking, told = scene(name), 0
    for call, done in shrinking.runs_with("shrink"):
        output = shrinking.output.read_bytes()
        assert done.returncode in (0, 3), (call, done.stderr)
        if output != shrinking.whole:
            assert "shrank" in done.stderr + output.decode(), (call, done.stderr)
            told += 1
        shrinking.input.write_bytes(shrinking.content)
    assert told


def test_a_missing_temporary_folder_is_named(scene):
    done = scene("spilling").run(TMPDIR="/no/such/folder")
    assert done.returncode == 3 and "/no/such/folder" in done.stderr and "TMPDIR" in done.stderr


def test_a_small_trace_needs_no_temporary_folder(scene):
    assert scene("nettrace").run(TMPDIR="/no/such/folder").returncode == 0


@pytest.mark.parametrize("name", ["nettrace", "spilling"])
def test_a_limit_on_file_size_is_a_full_disk(scene, name):
    done = scene(name).run(file_size=100)
    assert done.returncode == 3 and "File too large" in done.stderr


@pytest.mark.parametrize("command", ["report", "events"])
def test_standard_output_may_be_full_or_closed(command):
    def run(stdout):
        return subprocess.run([TOOL, command, "-"], input=life(), stdout=stdout, stderr=subprocess.PIPE, timeout=120)

    with open("/dev/full", "wb") as full:
        done = run(full)
    assert done.returncode == 3 and b"No space left on device" in done.stderr
    unread, written = os.pipe()
    os.close(unread)
    with open(written, "wb") as pipe:
        done = run(pipe)
    assert (done.returncode, done.stderr) == (3, b"")


def test_no_file_takes_the_place_of_a_closed_stream(tmp_path):
    (tmp_path / "cut").write_bytes(life()[:-1])
    command = [TOOL, "export", "--format", "folded", "--no-images", tmp_path / "cut"]
    usual = subprocess.run(command, capture_output=True, check=True)
    subprocess.run([*command, "-o", tmp_path / "output"], preexec_fn=lambda: os.close(2), check=True)
    assert b"truncated" in usual.stderr and (tmp_path / "output").read_bytes() == usual.stdout
