"""Files that the system's perf writes, against perf's own reading of them, and NativeAOT."""
import shutil

import pytest

from support import dotnet, real_perf
from support.perf import leaves
from support.tool import method_of, only, process_of, report, run

pytestmark = pytest.mark.skipif(not real_perf.is_allowed(), reason="perf cannot sample here")

HOT = {"Orchard.Grove.Pick": "Orchard_Orchard_Grove__Pick", "Orchard.Press.Crush": "Orchard_Orchard_Press__Crush"}


@pytest.fixture(scope="module")
def native():
    """Stripped, with its debug file beside it."""
    return dotnet.build(dotnet.ORCHARD, "--use-current-runtime", PublishAot="true", EventSourceSupport="true") / "Orchard"


@pytest.fixture(scope="module")
def jitted():
    return [dotnet.executable(), dotnet.build(dotnet.ORCHARD) / "Orchard.dll", 2]


def check_native(result):
    process = max(result["processes"], key=lambda process: process["samples"]["total"])
    own = [method for method in process["methods"] if method["name"].startswith("Orchard.")]
    assert HOT.keys() <= {method["name"] for method in own[:4]}
    assert {tier for method in own for tier in method["sequence"]} == {"NativeAOT"}
    assert process["samples"]["by_tier"]["NativeAOT"] > 0.8 * process["samples"]["total"]
    return process


def test_record_finds_the_hot_methods_of_a_nativeaot_build(native, tmp_path):
    run("record", "-o", tmp_path / "a.zip", "--", native, 2)
    process = check_native(report(tmp_path / "a.zip"))
    assert method_of(process, "Orchard.Program.Work")["inclusive"] > 0.5 * process["samples"]["total"]


@pytest.mark.parametrize("options", [(), ("-g",), ("-g", "-z"), ("-g", "--buildid-mmap"), ("-g", "-B"), ("--threads",),
                                     ("-e", "page-faults", "-g"), ("--call-graph", "dwarf,1024"), ("-g", "piped")],
                         ids=" ".join)
def test_every_form_of_perf_data_agrees_with_perf(native, tmp_path, options):
    # A pipe would also carry what the program prints.
    command = ["sh", "-c", f"exec '{native}' 1 >/dev/null"]
    path = real_perf.record(tmp_path / "perf.data", command, "-F", 999, *(o for o in options if o != "piped"),
                            piped="piped" in options)
    result, theirs = report(path), real_perf.leaves(path)
    process = check_native(result)
    assert result["trace"]["complete"]
    if "page-faults" not in options:
        assert process["samples"]["total"] == theirs.total()
        assert {name: method_of(process, name)["self"] for name in HOT} == {name: theirs[HOT[name]] for name in HOT}


def test_a_debug_file_alone_names_a_program_that_is_gone(native, tmp_path):
    program = shutil.copy(native, tmp_path)
    path = real_perf.record(tmp_path / "perf.data", [program, 1], "-F", 999)
    assert "NativeAOT" not in process_of(report(path))["samples"]["by_tier"]
    (tmp_path / "Orchard").unlink()
    check_native(report(path, "--images", native.with_name("Orchard.dbg")))


def test_perf_scripts_text_gives_what_its_perf_data_gives(jitted, tmp_path):
    path = real_perf.record(tmp_path / "perf.data", jitted, "-F", 999, "-g", env=dotnet.environment(**real_perf.PERF_MAP))
    text, theirs = real_perf.script(path, "-F", "+pid"), real_perf.leaves(path)
    real_perf.take_map(path)
    for result in report(path), report("-", stdin=text.encode()):
        found = leaves(process_of(result))
        for method in "Grove::Pick", "Press::Crush":
            count = only(count for name, count in theirs.items() if method in name and name.endswith("[OptimizedTier1]"))
            assert found["Orchard." + method.replace("::", "."), "Tier1"] == count


def test_with_joins_perf_to_the_nettrace_and_refuses_perfs_own_clock(jitted, tmp_path):
    def record(name, *options):
        env = dotnet.environment(**dotnet.tracing(tmp_path / f"{name}.nettrace"))
        return tmp_path / f"{name}.nettrace", "--with", real_perf.record(tmp_path / name, jitted, *options, env=env)

    result = report(*record("a", "-k", 1, "-g"))
    pick = method_of(process_of(result), "Orchard.Grove.Pick")
    assert result["trace"]["sample_source"] == "perf" and pick["sequence"][-1] == "Tier1"
    assert pick["self"] > 0.1 * process_of(result)["samples"]["total"]
    assert "perf record -k 1" in run("report", *record("b"), status=3).stderr
