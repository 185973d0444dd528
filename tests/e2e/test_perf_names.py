"""Names for perf's samples: jitdumps, perf maps, the maps of images, and a nettrace of the same run."""
import pytest

from support import clr, perf
from support.nettrace import Trace
from support.perf import HEAP, JIT_MEMORY, Data, Event, jitdump, leaves, perf_map, symbol
from support.tool import codes, finding_of, method_of, process_of, report, run

A, B, C, D = (HEAP + 0x100 * n for n in range(1, 5))
IMAGE = 0x7F1000000000


def program(*events, **options):
    return Data(*events, **options).comm("app").mmap(HEAP, 0x1000, JIT_MEMORY)


def reported(folder, data, files, *options):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return report(data.write(folder / "perf.data"), *options)


@pytest.mark.parametrize("line, namespace, method, signature, module, tier", [
    ("instance int32 [Shop] Shop.Cart+Line::Total(int32,string)[QuickJitted]",
     "Shop.Cart+Line", "Total", "instance int32  (int32,class System.String)", "Shop", "Tier0"),
    ("class [Lib]Lib.Box`1<!0>[] [Shop] Shop.Bag`1[System.__Canon]::.ctor(!0& modreq(In))[Optimized]",
     "Shop.Bag`1[System.__Canon]", ".ctor", "class Lib.Box`1<!0>[]  (required_modifier In !0&)", "Shop", "FullOpts"),
    ("void [My App] P::<Main>g__Größe|0_0(method void *(int32))[MinOptJitted]",
     "P", "<Main>g__Größe|0_0", "void  (fnptr void(int32))", "My App", "MinOpts"),
    ("void [Old] Program::Main(string[])", "Program", "Main", "void  (class System.String[])", "Old", "Jit"),
    ("!!0 [A] P::Pick(valuetype N.P/<Main>d__0&,native uint,char)[InstrumentedTier]",
     "P", "Pick", "generic !!0  (value class <Main>d__0&,unsigned int,wchar)", "A", "Tier0Instrumented"),
    ("stub<12> GenerateResolveStub<X>", None, "stub GenerateResolveStub<X>", None, None, "Stub"),
    ("JS:*run app.js:1:2", None, "JS:*run app.js:1:2", None, None, "Native"),
])
def test_a_symbol_is_spelled_as_events_spell_it(tmp_path, line, namespace, method, signature, module, tier):
    (found,) = process_of(reported(tmp_path, program().sample(A), {"perf-100.map": perf_map((A, 8, line))}))["methods"]
    assert [found[key] for key in ("namespace", "method", "signature", "module", "self")] == [
        namespace, method, signature, module, 1]
    assert found["sequence"][-1] == tier


def test_a_jitdump_gives_sequences_and_times_and_the_map_does_not_double_them(tmp_path):
    bodies = [(3, IMAGE, 16, symbol("Work", "PreJIT")), (4, A, 32, symbol("Work", "InstrumentedTierOptimized")),
              (5, B, 24, symbol("Work"))]
    data = program().mmap(IMAGE, 0x1000, "/none/App.dll", at=2).sample(IMAGE, at=6).sample(B, count=2)
    files = {"jit-100.dump": jitdump(*bodies), "perf-100.map": perf_map(*(body[1:] for body in bodies[1:]))}
    work = method_of(process_of(reported(tmp_path, data, files)), "App.Program.Work")
    assert [(v["tier"], v["size"], v["load_ms"], v["source"], v["self"]) for v in work["versions"]] == [
        ("ReadyToRun", 16, 2, "jitdump", 1), ("Tier1Instrumented", 32, 3, "jitdump", 0), ("Tier1", 24, 4, "jitdump", 2)]


def test_a_perf_map_shows_that_a_first_body_is_missing(tmp_path):
    files = {"perf-100.map": perf_map((B, 8, symbol("Work", "InstrumentedTierOptimized")), (A, 8, symbol("Work")))}
    work = method_of(process_of(reported(tmp_path, program().sample(A), files)), "App.Program.Work")
    assert work["sequence"] == ["ReadyToRun", "Tier1Instrumented", "Tier1"]


GENERIC = "void [App] App.Program::Pick(!!0)[%s]"
SPELLED = {"R": "PreJIT", "0": "QuickJitted", "i": "InstrumentedTier", "I": "InstrumentedTierOptimized",
           "1": "OptimizedTier1", "F": "Optimized"}


@pytest.mark.parametrize("kind, name, tiers, expected", [
    ("jitdump", GENERIC, "01", ["01"]),
    ("jitdump", GENERIC, "0i10i1", ["0i1", "0i1"]),
    ("jitdump", GENERIC, "FF", ["F", "F"]),
    ("jitdump", GENERIC, "001", ["0?", "0?", "1?"]),
    ("jitdump", symbol("Pick", "%s"), "0011", ["0?", "0?", "1?", "1?"]),
    ("map", GENERIC, "0i1", ["0i1"]),
    ("map", GENERIC, "01", ["0?", "1?"]),  # the second may follow precompiled code, which a map omits
    ("map", symbol("Pick", "%s"), "01", ["01"]),
    ("map", symbol("Pick", "%s"), "0I", ["0?", "I?"]),
])
def test_bodies_that_share_a_name_are_joined_only_if_there_is_no_choice(tmp_path, kind, name, tiers, expected):
    """Each letter of `tiers` is a body, in the order of compilation. A question mark means unpaired."""
    bodies = [(n, HEAP + 0x100 * n, 8, name % SPELLED[letter]) for n, letter in enumerate(tiers, 1)]
    path = tmp_path / ("jit-100.dump" if kind == "jitdump" else "perf-100.map")
    path.write_bytes(jitdump(*bodies) if kind == "jitdump" else perf_map(*(body[1:] for body in bodies)))
    result = report(path, command="rejit")
    letters = {hex(start): letter for (_, start, *_), letter in zip(bodies, tiers)}
    assert sorted("".join(letters.get(version["address"], "") for version in method["versions"]) + "?" * ("unpaired" in method)
                  for method in process_of(result)["methods"]) == expected
    assert ("bodies_unpaired" in codes(result)) == ("?" in expected[0])


REUSED = [(10, A, 16, symbol("First", "Optimized")), (20, A, 32, symbol("Second", "Optimized")),
          (30, A, 16, symbol("First", "Optimized")), (31, B, 16, symbol("Other", "Optimized"))]


def reusing(*events):
    return program(*events).sample(A, at=11).sample(A, at=21, count=2).sample(A, at=32, count=4).sample(B)


def test_a_jitdump_tells_the_occupants_of_an_address_apart(tmp_path):
    files = {"jit-100.dump": jitdump(*REUSED), "perf-100.map": perf_map(*(body[1:] for body in REUSED))}
    result = reported(tmp_path, reusing(), files)
    assert {name[12:]: count for (name, _), count in leaves(process_of(result)).items()} == {
        "First": 5, "Second": 2, "Other": 1}
    assert "address_reused" not in codes(result)


@pytest.mark.parametrize("monotonic, files", [(True, {"perf-100.map": perf_map(*(body[1:] for body in REUSED))}),
                                              (False, {"jit-100.dump": jitdump(*REUSED)})])
def test_without_times_a_recurring_address_is_reported_and_not_guessed(tmp_path, monotonic, files):
    result = reported(tmp_path, reusing(Event(monotonic=monotonic)), files)
    assert leaves(process_of(result)) == {("App.Program.Other", "FullOpts"): 1}
    assert "no times" in finding_of(result, "address_reused")["message"]


def test_samples_without_times_are_not_taken_to_precede_all_code(tmp_path):
    data = program(Event(fields=perf.IP | perf.TID)).sample(A)
    result = reported(tmp_path, data, {"jit-100.dump": jitdump((3, A, 16, symbol("Work")))})
    assert leaves(process_of(result)) == {("App.Program.Work", "Tier1"): 1}


def test_a_dynamic_method_whose_line_is_garbled_may_have_any_others_address(tmp_path):
    def dynamic(name):
        return f"void [Hosted] dynamicClass::{name}()[Optimized]"

    lines = perf_map((A, 8, dynamic("First")), (B, 8, dynamic("IL_STUB_PInvoke"))) + b"\x8a\0\0 " + dynamic("Größe").encode()
    result = reported(tmp_path, program().sample(A).sample(B), {"perf-100.map": lines + perf_map((C, 8, symbol("Work")))})
    assert leaves(process_of(result)) == {("dynamicClass.IL_STUB_PInvoke", "FullOpts"): 1}


def test_the_entry_glued_to_a_garbled_line_is_saved(tmp_path):
    garbled = b"0x7f0000000400 20 v\0o\0i\0d\0 \0\xf6\0"
    result = reported(tmp_path, program().sample(A), {"perf-100.map": garbled + perf_map((A, 8, symbol("Work")))})
    assert leaves(process_of(result)) == {("App.Program.Work", "Tier1"): 1}
    assert "garbled" in finding_of(result, "damaged")["message"]


def test_a_cut_jitdump_keeps_its_whole_records(tmp_path):
    files = {"jit-100.dump": jitdump((3, A, 16, symbol("Work")), (4, B, 16, symbol("Lost")))[:-30]}
    result = reported(tmp_path, program().sample(A, at=5).sample(B), files)
    assert leaves(process_of(result)) == {("App.Program.Work", "Tier1"): 1} and "truncated" in codes(result)


def test_a_map_that_is_cut_inside_a_name_gives_no_shorter_name(tmp_path):
    whole = perf_map((A, 8, symbol("Work")), (B, 8, symbol("Workshop")))
    result = reported(tmp_path, program().sample(A).sample(B), {"perf-100.map": whole[:whole.index(b"shop")]})
    assert leaves(process_of(result)) == {("App.Program.Work", "Tier1"): 1} and "truncated" in codes(result)


@pytest.mark.parametrize("given", [False, True])
def test_a_jitdump_that_breaks_off_in_its_stubs_does_not_cut_the_recording(tmp_path, given):
    files = {"jit-100.dump": jitdump((1, C, 16, "stub First<X>"), (2, D, 16, "stub Block<X>"))[:-8],
             "perf-100.map": perf_map((A, 8, symbol("Work")))}
    result = reported(tmp_path, program().sample(A), files, *["--with", tmp_path / "jit-100.dump"] * given)
    assert result["trace"]["complete"] and leaves(process_of(result)) == {("App.Program.Work", "Tier1"): 1}
    assert "PerfMapStubGranularity" in finding_of(result, "file_ignored")["remedy"]


def test_a_map_of_another_run_is_not_used(tmp_path):
    stale = perf_map((A, 8, symbol("Work")), *((IMAGE + 8 * n, 8, symbol("Else")) for n in range(5)))
    assert not process_of(reported(tmp_path, program().sample(A), {"perf-100.map": stale}))["methods"]
    result = report(tmp_path / "perf.data", "--with", tmp_path / "perf-100.map")
    assert not process_of(result)["methods"] and "perf-100.map" in finding_of(result, "file_ignored")["message"]


@pytest.mark.parametrize("created, named", [(2, 1), (60_000, 0)])
def test_a_containers_jitdump_is_found_by_its_mapping_unless_it_is_newer(tmp_path, created, named):
    (tmp_path / "inside").mkdir()
    data = program(pid=5000).mmap(IMAGE, 0x1000, str(tmp_path / "inside/jit-1.dump")).sample(A, at=9)
    files = {"inside/jit-1.dump": jitdump((4, A, 16, symbol("Work")), pid=1, created=created)}
    process = process_of(reported(tmp_path, data, files))
    assert (process["pid"], process["samples"]["named"]) == (5000, named)


def test_no_images_leaves_side_files_alone(tmp_path):
    files = {"perf-100.map": perf_map((A, 8, symbol("Work")))}
    assert process_of(reported(tmp_path, program().sample(A), files, "--no-images"))["samples"]["named"] == 0


def test_a_jitdump_alone_gives_sequences(tmp_path):
    (tmp_path / "a").write_bytes(jitdump((1, A, 8, symbol("Work", "QuickJitted")), (2, B, 8, symbol("Work"))))
    process = process_of(report(tmp_path / "a", command="rejit"))
    assert (process["pid"], method_of(process, "App.Program.Work")["sequence"]) == (100, ["Tier0", "Tier1"])
    assert finding_of(report(tmp_path / "a"), "no_method_events")["severity"] == "info"


def test_a_nativeaot_program_is_not_asked_for_the_jits_events():
    text = perf.script((0x1010, "S_P_CoreLib_System_Array__Sort", "/none/app"))
    result = report("-", "--no-images", stdin=text.encode())
    assert process_of(result)["samples"]["by_tier"] == {"NativeAOT": 1}
    assert not codes(result) & {"no_method_events", "no_rundown", "no_tiering_settings"}


R2RMAP = b"""FFFFFFFF 00 000102030405060708090A0B0C0D0E0F
FFFFFFFE 00 1
00011000 20 System.Int32 App.Box`1<System.__Canon>::Sum(System.Int32, System.Byte)
00011020 10 App.Box::.ctor()
00011800 08 System.Int32 App.Box`1<System.__Canon>::Sum(System.Int32, System.Byte)
"""


def test_an_r2rmap_names_precompiled_code_and_its_split_parts(tmp_path):
    data = program().mmap(IMAGE + 0x10000, 0x2000, "/none/App.dll")
    data.sample(IMAGE + 0x11004, count=2).sample(IMAGE + 0x11804).sample(IMAGE + 0x11030)
    process = process_of(reported(tmp_path, data, {"App.ni.r2rmap": R2RMAP}, "--with", tmp_path / "App.ni.r2rmap"))
    assert [(m["name"], m["module"], m["sequence"], m["self"]) for m in process["methods"]] == [
        ("App.Box`1<System.__Canon>.Sum", "App", ["ReadyToRun"], 3)]


@pytest.mark.parametrize("given, beside, named", [("maps", "", 1), ("maps/App.ni.r2rmap", "", 1), ("maps", "App.dll", 0)])
def test_an_r2rmap_under_images_serves_unless_its_image_is_there(tmp_path, given, beside, named):
    (tmp_path / "maps").mkdir()
    data = program().mmap(IMAGE + 0x10000, 0x2000, "/none/App.dll").sample(IMAGE + 0x11004)
    files = {"maps/App.ni.r2rmap": R2RMAP, f"maps/{beside or 'Other.dll'}": b"MZ"}
    assert process_of(reported(tmp_path, data, files, "--images", tmp_path / given))["samples"]["named"] == named


def test_an_r2rmap_that_does_not_fit_the_mapping_is_left_out(tmp_path):
    data = program().mmap(IMAGE + 0x10000, 0x1100, "/none/App.dll").sample(IMAGE + 0x11004)
    result = reported(tmp_path, data, {"App.ni.r2rmap": R2RMAP}, "--with", tmp_path / "App.ni.r2rmap")
    assert not process_of(result)["methods"] and "file_ignored" in codes(result)


@pytest.mark.parametrize("loaded, named", [("1", 1), ("2", 0)])
def test_perfinfo_places_crossgens_map_of_the_same_build(tmp_path, loaded, named):
    guid = "{00000000-0000-0000-0000-00000000000%s}"
    (tmp_path / "perfinfo-100.map").write_text(f"ImageLoad;/none/App.dll;{guid % loaded};{IMAGE:#x};\n")
    (tmp_path / f"App.ni.{guid % 1}.map").write_bytes(perf_map((0x31000, 0x20, symbol("Work", None))))
    program().mmap(IMAGE + 0x30000, 0x2000, "/none/App.dll", 0x10000).sample(IMAGE + 0x31008).write(tmp_path / "a")
    assert process_of(report(tmp_path))["samples"]["by_tier"].get("ReadyToRun", 0) == named


def nettrace(folder, pid=perf.PID):
    """EventPipe blames Poll, where perf will see Work."""
    work, poll = clr.Body("App.Program.Work", A, "Tier0"), clr.Body("App.Program.Poll", C, "FullOpts")
    trace = Trace(pid=pid).add(clr.load(clr.APP), clr.load(work), clr.load(poll), at=3)
    trace.add(clr.load(work.then("Tier1", B)), at=10).sample(poll, at=11, count=20)
    return trace.write(folder / "a.nettrace")


def sampled(*events, **options):
    return program(*events, **options).sample(A, at=5, count=2).sample(B, at=12, count=3)


@pytest.mark.parametrize("own_pid", [perf.PID, 1], ids=["host", "container"])
def test_with_takes_samples_from_perf_and_names_from_the_runtime(tmp_path, own_pid):
    data = sampled().comm("init", pid=1).sample(IMAGE, pid=1).write(tmp_path / "perf.data")
    result = report(nettrace(tmp_path, own_pid), "--with", data)
    assert (result["trace"]["format"], result["trace"]["sample_source"]) == ("nettrace", "perf")
    assert leaves(process_of(result, perf.PID)) == {("App.Program.Work", "Tier0"): 2, ("App.Program.Work", "Tier1"): 3}
    assert "safepoint_bias" not in codes(result)


@pytest.mark.parametrize("ending, late", [("rundown", 0), ("cut", 0), ("no churn", 4)])
def test_code_that_is_freed_has_no_name_outside_the_runtimes_events(tmp_path, ending, late):
    """perf samples the address before, while and after the events say whose it is."""
    first, second = (clr.Body(f"dynamicClass.{name}", A, "FullOpts", flags=clr.DYNAMIC) for name in ("First", "Second"))
    trace = Trace().add(clr.load(clr.APP), clr.load(clr.Body("App.Program.Stays", B)), at=1)
    trace.add(*[] if ending == "no churn" else [clr.unload(first)], at=10).add(clr.load(second), at=11)
    trace.add(clr.load(clr.Body("App.Program.Last", C)), at=20).add(*[] if ending == "cut" else clr.rundown(second), at=21)
    data = Data().mmap(HEAP, 0x1000, JIT_MEMORY, at=-20).sample(A, at=-10).sample(A, at=5, count=2).sample(A, at=12, count=3)
    data.sample(A, at=500, count=4).sample(B, at=600, count=5).write(tmp_path / "perf.data")
    result = report(trace.write(tmp_path / "a.nettrace", cut=ending == "cut"), "--with", tmp_path / "perf.data")
    assert leaves(process_of(result)) == {("dynamicClass.Second", "FullOpts"): 3 + late, ("App.Program.Stays", "Tier1"): 5} | (
        {} if ending == "no churn" else {("dynamicClass.First", "FullOpts"): 2})


def test_a_single_file_that_holds_the_runtime_counts_as_it(tmp_path):
    trace = Trace().add(clr.runtime_information(path="/none/app"), clr.load(clr.Body("App.Program.Work", A)), at=3)
    data = program().mmap(IMAGE, 0x1000, "/none/app").sample(IMAGE + 8, count=3).write(tmp_path / "perf.data")
    assert process_of(report(trace.write(tmp_path / "a.nettrace"), "--with", data))["samples"]["by_area"]["runtime"] == 3


def test_a_jitdump_fills_in_what_events_lack_and_doubles_nothing(tmp_path):
    promoted = clr.Body("App.Program.Work", A, "Tier1", rejit_id=1)
    trace = Trace().add(clr.load(clr.APP), clr.load(promoted), at=5).write(tmp_path / "a.nettrace")
    (tmp_path / "jit").write_bytes(jitdump((2, IMAGE, 16, symbol("Work", "PreJIT")), (5, A, 0x100, symbol("Work"))))
    work = method_of(process_of(report(trace, "--with", tmp_path / "jit")), "App.Program.Work")
    assert [(v["tier"], v["source"]) for v in work["versions"]] == [("ReadyToRun", "jitdump"), ("Tier1", "event")]


def test_a_body_that_is_kept_apart_is_spelled_as_its_namesakes(tmp_path):
    first, second = (clr.Body("App.Program.Work", at, "Tier0", signature="generic void  ()", method_id=at) for at in (A, B))
    trace = Trace().add(*map(clr.load, (clr.APP, first, second)), at=5).write(tmp_path / "a.nettrace")
    (tmp_path / "jit").write_bytes(jitdump((5, A, 0x100, symbol("Work", "QuickJitted")), (9, C, 8, symbol("Work"))))
    methods = process_of(report(trace, "--with", tmp_path / "jit"))["methods"]
    assert [(method["signature"], method["unpaired"]) for method in methods] == [("generic void  ()", True)] * 3
    run("verify", trace, "--with", tmp_path / "jit", "--method", "Work", "--sequence", "Tier0 Tier1", status=4)


def test_a_jitdump_of_another_run_adds_nothing_to_a_nettrace(tmp_path):
    (tmp_path / "jit").write_bytes(jitdump((5, IMAGE, 16, symbol("Else"))))
    result = report(nettrace(tmp_path), "--with", tmp_path / "jit")
    assert len(process_of(result)["methods"]) == 2 and "file_ignored" in codes(result)


@pytest.mark.parametrize("data, cause", [
    (program(pid=7).sample(A, at=5), None),
    (Data().mmap(HEAP, 0x1000, JIT_MEMORY, at=9000).sample(A), "clocks do not meet"),
    (sampled(Event(monotonic=False)), "perf record -k 1"),
    (Data(pid=7).sample(IMAGE, at=5), "processes do not meet"),
    (Data().mmap(IMAGE, 0x1000, JIT_MEMORY).sample(IMAGE, at=5), "processes do not meet"),
], ids=["same heap", "later", "perf's clock", "other pid", "same pid with another heap"])
def test_with_refuses_another_run(tmp_path, data, cause):
    done = run("report", nettrace(tmp_path), "--with", data.write(tmp_path / "perf.data"), status=3 if cause else 0)
    assert not cause or (cause in done.stderr and not done.stdout)
