"""Stand-ins for the runtime and for perf, for `clrtrace record`."""
import shutil
import sys

# What a runtime does with the variable: TRACE PID.
WRITE_TRACE = 'trace() { cp "$1" "$(echo "$DOTNET_EventPipeOutputPath" | sed "s/{pid}/$2/")"; }; '

# Answers on its control channel as perf does, and finishes its file when it is told to stop.
WORKING_PERF = """
import json, os, signal, sys
value = lambda option: sys.argv[sys.argv.index(option) + 1]
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.write(int(value("--control").split(",")[1]), b"ack\\n")
signal.sigwait([signal.SIGTERM])
with open(value("--output"), "w") as data:
    json.dump(sys.argv[1:], data)
"""


def path_with_perf(folder, source):
    """An environment whose PATH has only this perf, if any, and what the scripts need."""
    programs = folder / "bin"
    programs.mkdir()
    for name in "cp", "sed":
        (programs / name).symlink_to(shutil.which(name))
    if source:
        (programs / "perf").write_text(f"#!{sys.executable}\n{source}")
        (programs / "perf").chmod(0o755)
    return {"PATH": str(programs)}
