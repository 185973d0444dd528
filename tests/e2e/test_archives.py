"""An archive that cannot be unpacked to its end says why."""
import gzip
import io
import struct
import zipfile

from support.clr import Body, load
from support.nettrace import Trace
from support.tool import SAMPLES, codes, report, run


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.nettrace", data)
    return packed.getvalue()


def test_a_cut_zip_is_cut_and_not_damaged():
    packed = zipped(gzip.decompress((SAMPLES / "tiers.nettrace.gz").read_bytes()))
    result = report("-", "--no-images", stdin=packed[:len(packed) // 2])
    assert codes(result) & {"truncated", "damaged"} == {"truncated"}


def test_a_method_of_compression_that_is_not_read_has_a_way_out():
    packed = bytearray(zipped(Trace().add(load(Body("App.Program.Work", 0x1000))).bytes()))
    packed[8] = packed[packed.rindex(b"PK\1\2") + 10] = 9  # Deflate64, which Windows uses for large files
    assert "Unpack it first" in run("report", "-", stdin=bytes(packed), status=3).stderr


def test_a_recording_vouches_only_for_its_own_files(tmp_path):
    """Its programs ran one after the other, and so did the recordings."""
    def trace(pid, start_ms):
        made = Trace(pid=pid).sample(0x1000, at=start_ms + 5)
        return made.bytes().replace(struct.pack("<QQ", made.ticks(0), 10**9), struct.pack("<QQ", made.ticks(start_ms), 10**9))

    for name, start_ms in ("a.zip", 0), ("b.zip", 5000):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("clrtrace-record.json", '{"schema": "clrtrace.record/1"}')
            for pid in 1, 2:
                archive.writestr(f"{pid}.nettrace", trace(start_ms + pid, start_ms + 1000 * pid))
    assert len(report(tmp_path / "a.zip")["processes"]) == 2
    assert "not one recording" in run("report", tmp_path, status=3).stderr
    (tmp_path / "later.nettrace").write_bytes(trace(9, 4000))
    assert "not one recording" in run("report", tmp_path / "later.nettrace", "--with", tmp_path / "a.zip", status=3).stderr
    (tmp_path / "during.nettrace").write_bytes(trace(9, 1500))
    assert len(report(tmp_path / "during.nettrace", "--with", tmp_path / "a.zip")["processes"]) == 3
