"""--symbol-server, against a mock on loopback."""
import dataclasses
import http.server
import socket
import threading
import uuid

import pytest
from support import clr, elf, etl, perf
from support.images import with_checksum
from support.tool import SAMPLES, codes, finding_of, process_of, report, run
from support.windows_benchmark import PID, Benchmark, WindowsImage
from support.windows_pdb import Pdb

BASE = 0x70000000
PDB = Pdb("CoreCLR.pdb", {"JIT_New": 0x1000})
KEY = "coreclr.pdb/0a1b2c3d4e5f60718293a4b5c6d7e8f91a/coreclr.pdb"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        answer = self.server.answers.get(self.path.removeprefix("/symbols/"), (404, {}, b"no such file"))
        status, headers, body = (200, {}, answer) if isinstance(answer, bytes) else answer
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """Its `answers` map a key to a file's bytes, or to (status, headers, body)."""
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.answers, mock.requests, mock.url = {}, [], f"http://127.0.0.1:{mock.server_port}/symbols"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    return tmp_path / "cache/clrtrace/symbols"


@pytest.fixture
def read(tmp_path, server, cache):
    def fetching(*pdbs, url=server.url, options=()):
        trace = etl.Etl()
        app = trace.process(1, 100, "App.exe")
        app.tell(2, clr.load(clr.APP))
        app.image(3, 0x10000, PDB.image_size, "\\unsampled.dll", pdb=(uuid.UUID(int=5), 1, "unsampled.pdb"))
        for number, pdb in enumerate(pdbs or [PDB]):
            app.image(3, BASE + (number << 20), pdb.image_size, f"\\lib{number}.dll", pdb=pdb.identity)
            app.sample(10 + number, BASE + (number << 20) + 0x1000)
        return report(trace.write(tmp_path / "a.etl"), *(["--symbol-server", url] if url else []), *options)
    return fetching


def named(result):
    return [method["name"] for method in process_of(result, 100)["methods"] if method["self"]]


def files_in(folder):
    return [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]


def test_a_pdb_is_fetched_once_and_kept(server, cache, read):
    server.answers[KEY] = PDB.bytes()
    first = read()
    assert named(first) == ["JIT_New"] and read() == first
    assert server.requests == [f"/symbols/{KEY}"]
    assert files_in(cache) == [KEY] and (cache / KEY).read_bytes() == PDB.bytes()


def test_nothing_is_fetched_unless_asked_for(server, cache, read, monkeypatch):
    server.answers[KEY] = PDB.bytes()
    monkeypatch.setenv("_NT_SYMBOL_PATH", f"srv*{server.url}")
    assert named(read(url=None)) == []
    assert server.requests == [] and not cache.exists()


def test_a_local_file_comes_first(server, read, tmp_path):
    PDB.write(tmp_path / PDB.name)
    assert named(read()) == ["JIT_New"] and server.requests == []


def test_a_store_that_minds_letter_case(server, cache, read):
    server.answers[PDB.store_path] = PDB.bytes()
    assert named(read(url=server.url + "/")) == ["JIT_New"] and files_in(cache) == [KEY]


def test_a_bucket_says_forbidden_of_what_it_lacks(server, read):
    server.answers = {KEY: (403, {}, b""), PDB.store_path: PDB.bytes()}
    result = read()
    assert named(result) == ["JIT_New"] and "symbol_server_failed" not in codes(result)


def test_a_redirect_and_a_query(server, read):
    server.answers = {KEY + "?token=1": (302, {"Location": "/symbols/blob"}, b""), "blob": PDB.bytes()}
    assert named(read(url=server.url + "?token=1")) == ["JIT_New"]


def test_a_redirect_to_a_local_file_is_not_followed(server, read, tmp_path):
    server.answers[KEY] = (302, {"Location": PDB.write(tmp_path / "private/other").as_uri()}, b"")
    result = read()
    assert named(result) == [] and "symbol_server_failed" in codes(result)


@pytest.mark.parametrize("answer", [dataclasses.replace(PDB, age=2).bytes(), b"<html>Sign in</html>", (500, {}, b""),
                                    (200, {"Content-Length": 1 << 20}, PDB.bytes()),
                                    (302, {"Location": f"/symbols/{KEY}"}, b"")],
                         ids=["another build", "a page", "an error", "cut short", "a loop"])
def test_a_bad_answer_is_neither_used_nor_kept(server, cache, read, answer):
    other = Pdb("other.pdb", {"Other": 0x1000}, guid=uuid.UUID(int=7))
    server.answers = {KEY: answer, other.store_path: other.bytes()}
    result = read(PDB, other)
    assert named(result) == ["Other"] and not (cache / KEY).exists()
    assert "coreclr.pdb" in finding_of(result, "symbol_server_failed")["message"]


def test_a_file_that_the_server_lacks_is_only_missing(read):
    assert codes(read()) & {"pdb_missing", "symbol_server_failed"} == {"pdb_missing"}


def test_a_spoilt_cache_is_mended(server, cache, read):
    server.answers[KEY] = PDB.bytes()
    dataclasses.replace(PDB, age=2).write(cache / KEY)
    assert named(read()) == ["JIT_New"] and (cache / KEY).read_bytes() == PDB.bytes()


def test_a_cache_that_cannot_be_written(server, read, tmp_path):
    server.answers[KEY] = PDB.bytes()
    (tmp_path / "cache").write_text("a file in the folder's place")
    result = read()
    assert named(result) == ["JIT_New"] and "not kept" in finding_of(result, "symbol_server_failed")["message"]


def test_a_server_that_wants_a_password_is_not_asked_again(server, read):
    server.answers[KEY] = (401, {}, b"")
    result = read(PDB, Pdb("other.pdb", {}, guid=uuid.UUID(int=7)), url=server.url.replace("//", "//me:hush@"))
    assert "401" in finding_of(result, "symbol_server_unreachable")["message"]
    assert len(server.requests) == 1 and "hush" not in str(result)


def test_a_server_that_is_down_is_a_finding(read):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "symbol_server_unreachable" in codes(read(url=f"http://127.0.0.1:{deaf.getsockname()[1]}"))


def test_a_name_from_the_trace_stays_one_name(server, cache, read):
    odd = dataclasses.replace(PDB, name="..\\..\\a b?#%.pdb")
    dots = dataclasses.replace(PDB, name="x/..", guid=uuid.UUID(int=7))
    server.answers[KEY.replace("coreclr", "a%20b%3F%23%25")] = odd.bytes()
    assert named(read(odd, dots)) == ["JIT_New"] and len(server.requests) == 1
    assert files_in(cache.parents[1]) == ["clrtrace/symbols/" + KEY.replace("coreclr", "a b?#%")]


@pytest.mark.parametrize("url", ["/srv/symbols", "http://", "https:///symbols", "http://?token=1"])
def test_only_http_addresses_with_a_host(tmp_path, cache, url):
    """The trace is empty, so nothing would be fetched even if the address passed."""
    trace = etl.Etl().write(tmp_path / "a.etl")
    assert "--images" in run("report", trace, "--symbol-server", url, status=2).stderr


@pytest.fixture
def mill(server):
    """A ReadyToRun image that the server has."""
    image = WindowsImage(SAMPLES / "precompiled/images/win-x64/Mill.dll")
    image.key = f"mill.dll/{image.timestamp:08X}{image.size:x}/mill.dll"
    server.answers[image.key] = image.data
    return image


@pytest.mark.parametrize("arch, names", [("x64", ["Mill.Stones.Grind"]), ("x86", [])])
def test_an_image_is_fetched_and_checked(server, cache, mill, tmp_path, arch, names):
    server.answers[mill.key] = (SAMPLES / f"precompiled/images/win-{arch}/Mill.dll").read_bytes()
    benchmark = Benchmark(mill)
    benchmark.sample(1, benchmark.base + mill.mapped("Stones__Grind")[0])
    result = report(benchmark.write(tmp_path / "a.etl"), "--symbol-server", server.url)
    assert [method["name"] for method in process_of(result, PID)["methods"] if method["self"]] == names
    assert (cache / mill.key).exists() == bool(names)


def test_a_cached_image_with_a_changed_byte_is_mended(server, cache, mill, tmp_path):
    whole = server.answers[mill.key] = with_checksum(mill.data)
    (cache / mill.key).parent.mkdir(parents=True)
    (cache / mill.key).write_bytes(whole.replace(b"Grind", b"Grand"))
    benchmark = Benchmark(mill)
    benchmark.sample(1, benchmark.base + mill.mapped("Stones__Grind")[0])
    result = report(benchmark.write(tmp_path / "a.etl"), "--symbol-server", server.url)
    assert [method["name"] for method in process_of(result, PID)["methods"] if method["self"]] == ["Mill.Stones.Grind"]
    assert (cache / mill.key).read_bytes() == whole


def test_in_an_unmerged_trace_the_image_names_its_pdb(server, cache, mill, tmp_path):
    """Without the version that marks its PDB as a portable one, the image passes for a native one."""
    server.answers[mill.key] = mill.data.replace(b"\0\1MP\2\0\0\0", b"\0\0\0\0\2\0\0\0")
    pdb = Pdb("Mill.pdb", {"FromThePdb": 0x1000}, mill.size, *mill.il_pdb[:2])
    server.answers[pdb.store_path] = pdb.bytes()
    trace = etl.Etl()
    app = trace.process(1, 100, "App.exe")
    app.image(2, BASE, mill.size, "\\Mill.dll", timestamp=mill.timestamp)
    app.sample(3, BASE + 0x1000)
    assert named(report(trace.write(tmp_path / "a.etl"), "--symbol-server", server.url)) == ["FromThePdb"]


LIBRARY = 0x7F2000003000
FUNCTIONS = {"hidden": (0x20, 0x10)}
DEBUG = elf.library(FUNCTIONS, debug_only=True)
DEBUG_KEY = f"_.debug/elf-buildid-sym-{elf.BUILD_ID.hex():0<40}/_.debug"
DEBUGINFOD_KEY = f"buildid/{elf.BUILD_ID.hex()}/debuginfo"


@pytest.fixture
def read_perf(tmp_path, server, cache):
    def fetching(binary=None, build_id=elf.BUILD_ID, options=("--symbol-server", server.url)):
        if binary:
            (tmp_path / "libnative.so").write_bytes(binary)
        data = perf.Data().mmap(LIBRARY, elf.CODE_SIZE, str(tmp_path / "libnative.so"), elf.CODE_OFFSET, build_id)
        data.mmap(0x10000, 0x1000, "/unsampled.so", build_id=bytes(range(5, 25))).sample(LIBRARY + 0x20)
        return report(data.write(tmp_path / "perf.data"), *options, env={"HOME": str(tmp_path)})
    return fetching


@pytest.mark.parametrize("binary", [None, elf.library({}, stripped=True)], ids=["alone", "stripped"])
@pytest.mark.parametrize("keys", [[DEBUG_KEY], [DEBUG_KEY, DEBUGINFOD_KEY]], ids=["dotnet", "debuginfod"])
def test_an_elf_debug_file_is_fetched_by_build_id_and_kept(server, cache, read_perf, binary, keys):
    server.answers[keys[-1]] = DEBUG
    first = read_perf(binary)
    assert named(first) == ["hidden"] and read_perf(binary) == first
    assert server.requests == [f"/symbols/{key}" for key in keys] and files_in(cache) == [DEBUG_KEY]
    assert named(read_perf(binary, options=["--images", cache])) == ["hidden"]


def test_a_short_build_id_is_padded_for_the_dotnet_key_alone(server, read_perf):
    short = bytes(range(1, 9))
    read_perf(elf.library({}, short, stripped=True), short)
    assert server.requests == [f"/symbols/_.debug/elf-buildid-sym-{short.hex()}{'00' * 12}/_.debug",
                               f"/symbols/buildid/{short.hex()}/debuginfo"]


@pytest.mark.parametrize("answer", [elf.library(FUNCTIONS, bytes(range(9, 29)), debug_only=True),
                                    elf.library(FUNCTIONS, None, debug_only=True), DEBUG[:100], b"<html>"],
                         ids=["other-build", "no-build-id", "cut", "html"])
def test_a_wrong_elf_file_names_nothing_and_is_not_kept(server, cache, read_perf, answer):
    server.answers[DEBUG_KEY] = answer
    result = read_perf()
    assert named(result) == [] and files_in(cache) == [] and "symbols_mismatch" not in codes(result)
    assert "libnative.so" in finding_of(result, "symbol_server_failed")["message"]


def test_no_elf_file_is_asked_for_without_need_or_without_a_build_id(server, read_perf):
    assert named(read_perf(build_id=None)) == [] and named(read_perf(elf.library(FUNCTIONS))) == ["hidden"]
    assert server.requests == []
