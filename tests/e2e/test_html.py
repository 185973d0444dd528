"""The HTML pages as files. tests/viewers opens them in a browser."""
import pytest

from support import pages
from support.nettrace import Trace
from support.slices import assert_range_agrees
from support.tool import SAMPLES, process_of, report, run

TAGS = ["html", "meta", "meta", "meta", "meta", "title", "link", "style", "body", "noscript", "script", "script"]


def page(*arguments):
    return pages.Document(run(*arguments, "--format", "html").stdout)


def test_the_extension_picks_html_and_the_bytes_repeat(tmp_path):
    run("report", SAMPLES / "tiers.nettrace.gz", "-o", tmp_path / "a.html")
    again = run("report", SAMPLES / "tiers.nettrace.gz", "--format", "html").stdout
    assert (tmp_path / "a.html").read_text() == again and again.startswith("<!doctype html>")


@pytest.mark.parametrize("command", ["report", "rejit"])
def test_names_add_no_tag_and_nothing_is_fetched(tmp_path, command):
    document = page(command, pages.hostile(tmp_path, name="<b>.nettrace"))
    assert [tag for tag, _ in document.tags] == TAGS
    assert [value for _, attributes in document.tags for key, value in attributes.items() if key in ("src", "href")] == ["data:,"]
    assert any(frame[3:] and "</script><b>x" in frame[3] for frame in document.data["frames"])


def test_the_graph_and_the_timeline_hold_the_samples_of_the_report():
    arguments = (SAMPLES / "tiers.nettrace.gz", "--from", "100")
    samples = process_of(report(*arguments))["samples"]
    process = page("report", *arguments).data["processes"][0]
    _, _, running, waiting = process.get("flameWithWaits", process["flame"])["nodes"][:4]
    assert running + waiting == samples["total"] > 0
    buckets = process["timeline"]["buckets"]
    assert sum(sum(bucket["tiers"]) + bucket["unnamed"] + bucket["inJit"] for bucket in buckets) == running
    assert sum(bucket["waiting"] for bucket in buckets) == waiting == process["waiting"]


def test_warm_up_ends_where_the_final_code_arrives(tmp_path):
    timeline = page("report", pages.shop(tmp_path)).data["processes"][0]["timeline"]
    assert (timeline["warmUp"]["state"], timeline["warmUp"]["end"]) == ("over", 200)
    assert (timeline["warmUp"]["early"], timeline["warmUp"]["managed"]) == ([100, 0], [100, 300])
    assert (timeline["pauses"], timeline["batches"]) == ([[20, 150, 7]], [[180, 199.5, 3]])
    assert timeline["iterations"] == [[299.5, 399.5, 1000]]


def test_method_and_top_cut_the_table_alone(tmp_path):
    path = pages.shop(tmp_path)
    whole, till, first = (page("report", path, *options).data["processes"][0]
                          for options in ([], ["--method", "Till"], ["--top", "1"]))
    assert [len(process["methods"]) for process in (whole, till, first)] == [5, 2, 1]
    assert whole["flame"] == till["flame"] == first["flame"]


def test_an_empty_trace_has_a_page(tmp_path):
    data = page("report", Trace().write(tmp_path / "empty.nettrace")).data
    assert "no_samples" in {finding["code"] for finding in data["findings"]}


def test_waits_do_not_crowd_out_the_samples_that_ran(tmp_path):
    process = page("report", pages.thicket(tmp_path, methods=100, waits=True)).data["processes"][0]
    assert process["flameWithWaits"]["merged"] == 4001
    assert process["flame"]["merged"] == 0 and len(process["flame"]["nodes"]) == 4 * 41


@pytest.mark.parametrize("name, options", [("tiers.nettrace.gz", ["--from", "123.4567", "--to", "1005"]),
                                           ("collect-linux/orchard.nettrace.gz", [])])
def test_the_slices_of_a_range_hold_the_counts_of_from_and_to(name, options):
    path = SAMPLES / name
    data = page("report", path, *options).data
    process = data["processes"][0]
    edges = process["slices"]["edges"]
    warm = edges.index(process["timeline"]["warmUp"]["end"])
    assert not options or (edges[0], edges[-1]) == (123.4567, 1005)
    for first, end in (0, warm), (warm, len(edges) - 1), (7, 8):
        assert_range_agrees(path, data, process, first, end)


def test_slices_widen_to_keep_the_page_small_and_stay_exact(tmp_path):
    path = pages.long_thicket(tmp_path)
    data = page("report", path).data
    process = data["processes"][0]
    assert process["slices"]["step"] > process["timeline"]["step"] and process["flame"]["merged"]
    assert len(process["slices"]["rows"]) <= 2_000_000
    assert_range_agrees(path, data, process, 2, 5)
