"""A stand-in for a runtime's diagnostics server, after ipc-protocol.md of dotnet/diagnostics.

    python -m support.attach TRACE LOG SETTINGS

It serves TRACE to each session, and adds a JSON line to LOG for each request. In SETTINGS, a JSON object, `version`
is the runtime's, `replies` maps a command's name to the hex bytes that replace its answer, or to null for silence,
`trickle` sends all byte by byte, `broken_dumps` says how many jitdumps break off, and `holds` is a file to keep open.
"""
import json
import os
import socket
import struct
import sys
import time
from pathlib import Path

from support import perf

MAGIC = b"DOTNET_IPC_V1\0"
COMMANDS = {0x201: "stop", 0x202: "collect", 0x203: "collect2", 0x204: "collect3", 0x205: "collect4",
            0x404: "info", 0x405: "enable", 0x406: "disable"}
SESSION = 0x1122334455667788
BODIES = [(7000, perf.HEAP, 16, "void [App] App.Program::Early()[OptimizedTier1]"),
          (8000, perf.HEAP + 16, 16, "void [App] App.Program::Late()[OptimizedTier1]")]


def reply(payload, kind=0):
    return MAGIC + struct.pack("<HBBH", 20 + len(payload), 0xFF, kind, 0) + payload


def refusal(hresult):
    return reply(struct.pack("<I", hresult), 0xFF)


def process_info(version):
    strings = [(text + "\0").encode("utf-16-le") for text in ("dotnet App.dll", "Linux", "x64", "App", version)]
    return reply(struct.pack("<Q16x", 1) + b"".join(struct.pack("<I", len(text) // 2) + text for text in strings))


def read_tracing(name, payload):
    layout = {"collect": "<III", "collect2": "<II?I", "collect3": "<II??I", "collect4": "<IIQ?I"}[name]
    _, file_format, *options, count = struct.unpack_from(layout, payload)
    at, providers = struct.calcsize(layout), {}
    for _ in range(count):
        keywords, level, units = struct.unpack_from("<QII", payload, at)
        at += 16 + 2 * units
        providers[payload[at - 2 * units:at - 2].decode("utf-16-le")] = [keywords, level]
        at += 4 + 2 * struct.unpack_from("<I", payload, at)[0]
    assert at == len(payload) and file_format == 1
    return {**dict(zip(("rundown", "stacks"), options, strict=False)), "providers": providers}


class Server:
    def __init__(self, trace, settings):
        self.trace, self.settings = trace, settings
        self.stream, self.dumps, self.kept = None, 0, []

    def send(self, connection, data):
        step = 1 if self.settings.get("trickle") else max(len(data), 1)
        for at in range(0, len(data), step):
            connection.sendall(data[at:at + step])
            time.sleep(0.001 * (at < 40))

    def write_jitdump(self):
        self.dumps += 1
        dump = perf.jitdump(*BODIES[:self.dumps])
        path = Path(os.environ["DOTNET_PerfMapJitDumpPath"], f"jit-{os.getpid()}.dump")
        if path.parent.exists():
            path.write_bytes(dump[:-5] if self.dumps <= self.settings.get("broken_dumps", 0) else dump)
            self.kept.append(path.open())  # as the runtime does

    def answer(self, connection, name, payload):
        if name == "enable":
            assert payload == struct.pack("<I", 2)
            self.write_jitdump()
        if name in self.settings.get("replies", {}):
            if self.settings["replies"][name] is None:
                self.kept.append(connection.dup())
            else:
                self.send(connection, bytes.fromhex(self.settings["replies"][name]))
        elif name == "info":
            self.send(connection, process_info(self.settings.get("version", "10.0.1")))
        elif name.startswith("collect"):
            self.stream = connection.dup()
            self.send(connection, reply(struct.pack("<Q", SESSION)) + self.trace[:-10])
        elif name == "stop":
            assert payload == struct.pack("<Q", SESSION)
            self.send(self.stream, self.trace[-10:])
            self.stream.close()
            self.send(connection, reply(payload))
        else:
            self.send(connection, reply(bytes(4)))

    def serve(self, log):
        if "holds" in self.settings:
            self.kept.append(Path(self.settings["holds"].format(pid=os.getpid())).open("a"))
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(os.path.join(os.environ["TMPDIR"], f"dotnet-diagnostic-{os.getpid()}-5-socket"))
        listener.listen()
        print("listening", flush=True)
        while True:
            with listener.accept()[0] as connection:
                magic, size, group, command = struct.unpack("<14sHBB2x", connection.recv(20, socket.MSG_WAITALL))
                assert magic == MAGIC
                payload = connection.recv(size - 20, socket.MSG_WAITALL) if size > 20 else b""
                name = COMMANDS[group << 8 | command]
                details = read_tracing(name, payload) if name.startswith("collect") else {}
                print(json.dumps({"command": name, **details}), file=log, flush=True)
                try:
                    self.answer(connection, name, payload)
                except (BrokenPipeError, ConnectionResetError):
                    continue


if __name__ == "__main__":
    with open(sys.argv[2], "w") as requests:
        Server(Path(sys.argv[1]).read_bytes(), json.loads(sys.argv[3])).serve(requests)
