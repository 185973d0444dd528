"""What `clrtrace record` leaves out by default, and what it notes about the run."""
import json
import zipfile

import pytest
from support import clr
from support.nettrace import Trace
from support.record import WORKING_PERF, WRITE_TRACE, path_with_perf
from support.schemas import validate
from support.tool import run


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Records a script, which has the function `trace` and the trace `10`, beside a stand-in for perf."""
    monkeypatch.chdir(tmp_path)
    body = clr.Body("App.Program.Work", 0x1000)
    Trace(pid=10).add(clr.load(clr.APP), clr.load(body), at=1).sample(body, count=50).write(tmp_path / "10")
    path = path_with_perf(tmp_path, WORKING_PERF)

    def record(script, *options, output="a.zip", **variables):
        return run("record", "-o", output, *options, "--", "/bin/sh", "-c", WRITE_TRACE + script, env={**path, **variables})
    return record


def manifest():
    with zipfile.ZipFile("a.zip") as archive:
        content = json.loads(archive.read("clrtrace-record.json"))
    validate("record", content)
    return content


@pytest.mark.parametrize("options, stacks, rundown", [
    ([], "0", "0"),
    (["--inlining"], "0", "0"),
    (["--rundown"], "0", "1"),
    (["--provider", "My.Source:0x1:4"], "1", "0"),
    (["--sampler", "eventpipe"], "1", "1"),
])
def test_stacks_and_a_rundown_come_only_where_they_are_needed(record, options, stacks, rundown):
    script = "echo $DOTNET_EventPipeEnableStackwalk $DOTNET_EventPipeRundown $COMPlus_EventPipeRundown $DOTNET_EventPipeConfig"
    *knobs, providers = record(script, *options, DOTNET_EventPipeEnableStackwalk="2", DOTNET_EventPipeRundown="2").stdout.split()
    assert knobs == [stacks, rundown, "1"] and manifest()["rundown"] == (rundown == "1")
    assert int(providers.split(":")[1], 16) & 0x20000


def test_only_the_settings_that_shape_code_are_stored(record):
    record("true", DOTNET_TieredPGO="0", COMPlus_ReadyToRun="0", DOTNET_TieredPGO_Key="hunter2", DOTNET_Password="hunter2",
           TieredCompilation="hunter2")
    assert manifest()["settings"] == {"DOTNET_TieredPGO": "0", "COMPlus_ReadyToRun": "0"}
    assert "hunter2" not in json.dumps(manifest())
