"""Records the samples of this folder again. It needs the .NET SDK, build/clrtrace and an x64 CPU with AVX2.

A trace holds the paths of the program and of the runtime, so both run in a neutral folder, with an empty environment.
"""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support import planted, runtimes, tool  # noqa: E402

WORK = Path("/tmp/planted")
# What `record --startup` asks of the runtime.
PROVIDERS = "Microsoft-Windows-DotNETRuntime:0xF0010A201C:5:"


def record(program: Path, name: str) -> None:
    shutil.copytree(program.parent, WORK / "app", dirs_exist_ok=True)
    settings = {
        "EnableEventPipe": "1",
        "EventPipeOutputPath": str(WORK / f"{name}.nettrace"),
        "EventPipeConfig": PROVIDERS,
        "EventPipeRundown": "0",
        "JitDisasmSummary": "1",
        "JitStdOutFile": str(WORK / f"{name}.txt"),
    }
    environment = {f"DOTNET_{key}": value for key, value in settings.items()}
    subprocess.run([WORK / "dotnet/dotnet", WORK / "app" / program.name], env=environment, cwd=WORK, check=True)


def main() -> None:
    WORK.mkdir()
    try:
        shutil.copytree(runtimes.host(10).parent, WORK / "dotnet")
        edit = "AggressiveOptimization", "NoInlining"
        record(planted.build(10, edit=edit, precompile=("Planted", "Plugin", "Plain")), "baseline")
        tool.run("startup", "baseline.nettrace", "-o", HERE / "baseline.json", cwd=WORK)
        record(planted.build(10), "planted")
        trace = (WORK / "planted.nettrace").read_bytes()
        (HERE / "planted.nettrace.gz").write_bytes(gzip.compress(trace, mtime=0))
        shutil.copy(WORK / "planted.txt", HERE / "planted.truth.txt")
        (HERE / "images").mkdir(exist_ok=True)
        for image in (WORK / "app").glob("*.dll"):
            shutil.copy(image, HERE / "images")
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
