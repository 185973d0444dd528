"""TraceEvent and clrtrace read the same files.

For what no recorded file of version 6 holds, this is what shows that the tests' writer, and with it
the reader, follow the specification.
"""
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from support import clr, dotnet
from support.nettrace import Trace
from support.tool import SAMPLES, process_of, report
from support.universal import two_programs


def peer_reading(path):
    return json.loads(dotnet.run(dotnet.build(Path(__file__).parent / "traceevent") / "Peek.dll", path))


def peer_figures(samples):
    figures = Counter()
    for sample in samples:
        pid = sample["pid"]
        methods = [(frame["module"], frame["method"].split("(")[0].replace("::", ".")) for frame in sample["frames"]]
        figures.update([(pid, sample["tid"]), (pid, methods[0], "self"), *{(pid, method, "inclusive") for method in methods}])
        figures[pid, methods[0], "self_weight"] += sample["weight"] or 0
    return +figures


def our_figures(result):
    figures = Counter()
    for process in result["processes"]:
        figures.update({(process["pid"], thread["tid"]): thread["samples"] for thread in process["threads"]})
        figures.update({(process["pid"], ((method["module"] or "").lower(), method["name"]), key): method[key] or 0
                        for method in process["methods"] for key in ("self", "inclusive", "self_weight")})
    return +figures


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("counter", ["cpu", "cswitch"])
def test_the_universal_providers(tmp_path, compressed, counter):
    path = two_programs(compressed=compressed).write(tmp_path / "machine.nettrace")
    samples = [sample for sample in peer_reading(path)["samples"] if sample["name"] == counter]
    result = report(path, "--no-images", "--counter", counter)
    assert samples and our_figures(result) == peer_figures(samples)
    assert {(s["pid"], s["process"]) for s in samples} <= {(p["pid"], p["name"]) for p in result["processes"]}


def test_a_recorded_file_of_version_6(tmp_path):
    path = tmp_path / "orchard.nettrace"
    path.write_bytes(gzip.decompress((SAMPLES / "collect-linux/orchard.nettrace.gz").read_bytes()))
    result = report(path, "--no-images")
    pid = process_of(result)["pid"]

    def own(figures):
        """Threads, and the program's methods."""
        return {key: count for key, count in figures.items() if len(key) == 2 or key[1][1].startswith("Orchard.")}

    theirs = own(peer_figures(peer_reading(path)["samples"]))
    assert theirs[pid, ("orchard", "Orchard.Grove.Pick"), "self"] > 100 and own(our_figures(result)) == theirs


@pytest.mark.parametrize("version, compressed", [(3, False), (4, True), (6, True), (6, False)])
def test_the_runtimes_events(tmp_path, version, compressed):
    main, work = clr.Body("App.Program.Main", 0x1000), clr.Body("App.Program.Work", 0x2000)
    trace = Trace(version, compressed=compressed).add(clr.load(clr.APP), clr.load(main)).sample(main).sequence_point()
    trace.drop(3).sample(work, main, count=2).sample(work, work, tid=2).add(*clr.rundown(main, work, clr.APP))
    path = trace.write(tmp_path / "app.nettrace")
    peer, result = peer_reading(path), report(path, "--no-images")
    assert len(peer["samples"]) == 4 and our_figures(result) == peer_figures(peer["samples"])
    assert (result["trace"]["events_lost"] or 0) == peer["lost"]
