"""Small recordings for `verify`, and its results."""

import json

from support import clr
from support.nettrace import Trace
from support.schemas import validate
from support.tool import run

STATUS = {"proved": 0, "refuted": 1, "inconclusive": 4}
LIBRARY = clr.Module("/app/Library.dll", ready_to_run=True)
CORE = clr.Module("/dotnet/System.Private.CoreLib.dll", ready_to_run=True)


def recording(versions, late=False):
    modules = [] if late else [CORE, clr.APP, LIBRARY]
    return Trace().add(*map(clr.load, modules + versions))


def finish(trace, versions, ending, path):
    if "lossy" in ending:
        trace.drop(5).add(clr.tiering_pause())
    if "rundown" in ending:
        trace.add(*clr.rundown(*versions, CORE, clr.APP, LIBRARY))
    return trace.write(path, cut="cut" in ending)


def verify(*arguments):
    done = run("verify", "--json", *arguments, status=(0, 1, 4))
    result = validate("verify", json.loads(done.stdout))
    assert done.returncode == STATUS[result["verdict"]]
    return result


def expect(tmp_path, trace, *checks, options=()):
    (tmp_path / "expect.json").write_text(json.dumps(validate("expect", {"checks": list(checks)})))
    return verify(trace, "--expect", tmp_path / "expect.json", *options)
