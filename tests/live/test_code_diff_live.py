"""Real recordings of one build give `changed` for no method, and those of two builds for the one that differs."""

import pytest

from support import dotnet, real_perf, runtimes, schemas
from support.tool import method_of, run, run_json

SOURCE = """
using System.Runtime.CompilerServices;

class Till
{
    static readonly Dictionary<string, int> Prices = Enumerable.Range(0, 50).ToDictionary(n => $"item {n}", n => n);
    [ThreadStatic] static long sales;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Total(long sum)
    {
        for (int i = 1; i < 3000; i++)
        {
            sum += i ^ (sum >> 3);
#if TAXED
            sum += sum / i;
#endif
        }
        return sum;
    }

    // Its stack cookie, and the seeds of the hashes, are each process's own.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Receipt(int number)
    {
        Span<char> line = stackalloc char[32];
        number.TryFormat(line, out int size);
        return HashCode.Combine(string.GetHashCode(line[..size]), ++sales);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Serve(long sum)
    {
        for (int i = 0; i < 40; i++)
            sum += Receipt(i) + Prices[$"item {i}"];
        return Total(sum + Prices.Values.Where(price => price > 3).OrderBy(price => -price).First());
    }

    static void Main()
    {
        for (long sum = 1, end = Environment.TickCount64 + 1500; Environment.TickCount64 < end;)
            sum = Serve(sum);
    }
}
"""


def recorded(path, major, *options, **settings):
    if not real_perf.is_allowed():
        pytest.skip("perf cannot sample here")
    program = runtimes.compile(major, "Till", {"Till.cs": SOURCE}, *options)
    environment = dotnet.environment(DOTNET_TieredPGO=0, **settings)
    run("record", "--code", "-o", path, "--", runtimes.host(major), program, env=environment)
    return path


def changed(result):
    return [method["name"] for method in result["methods"] if method["code"] == "changed"]


@pytest.mark.parametrize("major, settings", [(10, {}), (10, {"DOTNET_ReadyToRun": 0}), (8, {})])
def test_two_runs_of_one_build_have_no_changed_method(tmp_path, major, settings):
    result = run_json("diff", *(recorded(tmp_path / f"{name}.zip", major, **settings) for name in "ab"), "--asm")
    # Each process numbers its thread statics in the order of their first use.
    assert [name for name in changed(result) if "ThreadStatic" not in str(method_of(result, name)["listing"])] == []
    assert method_of(result, "Till.Total")["code"] in ("same", "relocated")
    assert sum(method["code"] is not None for method in result["methods"]) >= 10


def test_an_added_division_is_listed_with_its_samples(tmp_path):
    base, compare = recorded(tmp_path / "a.zip", 10), recorded(tmp_path / "b.zip", 10, "-define:TAXED")
    result = schemas.validate("diff", run_json("diff", base, compare, "--asm"))
    assert changed(result) == ["Till.Total"]
    rows = method_of(result, "Till.Total")["listing"]
    assert any(row["op"] == "+" and row["text"].startswith("idiv") for row in rows)
    assert sum(row["compare"]["self"] for row in rows if row["op"] == "+") > 50
