"""`report` on real EventPipe traces, beside `dotnet-trace report topN`."""
import gzip
import zipfile

import forest
import measure
from support import dotnet
from support.tool import SAMPLES


def compare(trace, peer_runs=1, form="json", **goals):
    reading = measure.floor(trace)
    ours = measure.clrtrace("report", "--format", form, trace, label=f"clrtrace report, {form}")
    measure.ratio("our CPU over cat's", ours.cpu / reading.cpu)
    if measure.with_peers:
        command = [dotnet.dotnet_trace(), "report", trace, "topN"]
        measure.versus(ours, measure.peer("dotnet-trace report topN", command, peer_runs, dotnet.environment()), **goals)


def bench_large():
    """200 MB of deep stacks from dozens of threads"""
    compare(measure.cached("large.nettrace", lambda path: forest.record(path, 200_000_000)), cpu=125, memory=20)


def bench_small():
    """a trace of about 0.5 MB, where start-up counts"""
    content = gzip.decompress((SAMPLES / "default.nettrace.gz").read_bytes())
    compare(measure.cached("small.nettrace", lambda path: path.write_bytes(content)), peer_runs=3, cpu=10)


def bench_rundown():
    """VoiceMemo, whose rundown lists over 100,000 methods"""
    with zipfile.ZipFile(measure.reference_trace("public/eventpipe/VoiceMemo.23092.nettrace.zip")) as archive:
        trace = measure.cached("rundown.nettrace", lambda path: path.write_bytes(archive.read(archive.namelist()[0])))
    measure.clrtrace("report", "--json", trace, label="clrtrace report, json")
    # The peer prints five methods, so the text is its match, and not the JSON of them all.
    compare(trace, peer_runs=3, form="text", cpu=5)
