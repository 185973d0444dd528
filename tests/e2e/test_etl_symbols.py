"""Names for native, NGEN and ReadyToRun code from Windows PDBs."""
import dataclasses
import uuid
import zipfile

import pytest
from support import clr, etl
from support.tool import codes, finding_of, method_of, only, process_of, report
from support.windows_pdb import Pdb

BASE = 0x70000000
RUNTIME = Pdb("coreclr.pdb", {"JIT_New": 0x1000, "?plan_phase@gc_heap@WKS@@IEAAXH@Z": 0x1100, "Last": 0x1200})


def sampled_in(pdb, *rvas, file="coreclr.dll", events=(), merged=True):
    trace = etl.Etl()
    app = trace.process(1, 100, "App.exe")
    app.image(2, BASE, pdb.image_size, f"\\Windows\\{file}", pdb=pdb.identity if merged else None)
    app.tell(3, clr.load(clr.APP), *events)
    for ms, rva in enumerate(rvas, 10):
        app.sample(ms, BASE + rva)
    return trace


def named(result):
    return {method["name"]: method["self"] for method in process_of(result, 100)["methods"] if method["self"]}


@pytest.fixture
def read(tmp_path):
    def with_pdb(pdb, *rvas, **options):
        pdb.write(tmp_path / "pdbs" / pdb.name)
        return report(sampled_in(pdb, *rvas, **options).write(tmp_path / "a.etl"), "--images", tmp_path / "pdbs")
    return with_pdb


def test_native_code_is_named_and_stays_in_its_area(read):
    result = read(RUNTIME, 0x1000, 0x10FF, 0x1100, 0x800)
    assert named(result) == {"JIT_New": 2, "WKS::gc_heap::plan_phase": 1}
    process = process_of(result, 100)
    method = method_of(process, "JIT_New")
    version = only(method["versions"])
    assert (method["module"], version["tier"], version["source"], version["address"], version["size"]) == (
        "coreclr", "Native", "symbols", hex(BASE + 0x1000), 0x100)
    assert process["samples"]["by_area"]["runtime"] == 4


def test_without_a_pdb_the_module_is_charged(tmp_path):
    result = report(sampled_in(RUNTIME, 0x1000).write(tmp_path / "a.etl"))
    assert named(result) == {}
    assert only(module for module in process_of(result, 100)["modules"] if module["self"])["name"] == "coreclr"
    assert "coreclr" in finding_of(result, "pdb_missing")["message"]


def test_a_symbol_store_with_several_builds(tmp_path):
    for pdb in RUNTIME, Pdb("coreclr.pdb", {"Wrong": 0x1000}, guid=uuid.UUID(int=1)):
        pdb.write(tmp_path / "store" / pdb.store_path)
    result = report(sampled_in(RUNTIME, 0x1000).write(tmp_path / "a.etl"), "--images", tmp_path / "store")
    assert named(result) == {"JIT_New": 1} and not codes(result) & {"pdb_missing", "pdb_mismatch"}


def test_symbols_in_the_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.etl.zip", "w") as archive:
        archive.writestr("a.etl", sampled_in(RUNTIME, 0x1000).bytes())
        archive.writestr("symbols\\" + RUNTIME.store_path.replace("/", "\\"), RUNTIME.bytes())
    assert named(report(tmp_path / "a.etl.zip")) == {"JIT_New": 1}


@pytest.mark.parametrize("content, cause", [
    (dataclasses.replace(RUNTIME, guid=uuid.UUID(int=1)).bytes(), "another build"),
    (dataclasses.replace(RUNTIME, age=2).bytes(), "another build"),
    (RUNTIME.bytes()[:2000], "the file ends"),
    (b"BSJB" + bytes(100), "not a Windows PDB"),
], ids=["guid", "age", "cut", "portable"])
def test_a_foreign_or_broken_pdb_names_nothing(tmp_path, content, cause):
    (tmp_path / "CoreCLR.pdb").write_bytes(content)
    result = report(sampled_in(RUNTIME, 0x1000).write(tmp_path / "a.etl"))
    assert named(result) == {} and cause in finding_of(result, "pdb_mismatch")["message"]


def test_a_symbol_ends_with_its_object_file(read):
    pdb = Pdb("coreclr.pdb", {"Public": 0x1000}, contributions=[(0x1000, 0x40), (0x1040, 0x100)])
    assert named(read(pdb, 0x103F, 0x1040, 0x2000)) == {"Public": 1}


def test_a_symbol_ends_where_a_static_function_of_its_object_file_starts(read):
    public = {"First": 0x1000, "Second": 0x1080}
    pdb = Pdb("coreclr.pdb", public, contributions=[(0x1000, 0x100)], private={**public, "hidden": 0x1040})
    assert named(read(pdb, 0x1000, 0x103F, 0x1040, 0x107F, 0x1080)) == {"First": 2, "Second": 1}


def test_code_that_was_rearranged_after_linking(read):
    moved = [(0x2000, 0x1100), (0x2080, 0), (0x2100, 0x1000), (0x2200, 0x1180), (0x2280, 0)]
    pdb = Pdb("ntdll.pdb", {"First": 0x1000, "Second": 0x1100}, moved=moved)
    assert named(read(pdb, 0x1000, 0x2000, 0x2090, 0x2100, 0x2210, file="ntdll.dll")) == {"First": 1, "Second": 2}


def test_the_kernel_is_named_in_every_process(tmp_path):
    pdb, base, trace = Pdb("ntkrnlmp.pdb", {"KiPageFault": 0x1000}), 0xFFFFF80000000000, etl.Etl()
    trace.image(0, 0, base, pdb.image_size, r"\SystemRoot\system32\ntoskrnl.exe", etl.DC_START, pdb=pdb.identity)
    for pid in 100, 200:
        trace.process(1, pid, "App.exe").sample(pid, base + 0x1000)
    pdb.write(tmp_path / pdb.name)
    result = report(trace.write(tmp_path / "a.etl"))
    for pid in 100, 200:
        process = process_of(result, pid)
        assert method_of(process, "KiPageFault")["self"] == 1 and process["samples"]["by_area"]["kernel"] == 1


# The C++ names are llvm-undname's, without parameters and template arguments.
@pytest.mark.parametrize("x86, names", [
    (False, {"??0Thread@@QEAA@XZ": "Thread::Thread", "??1Thread@@UEAA@XZ": "Thread::~Thread",
             "??2@YAPEAX_K@Z": "operator new", "_memset": "_memset", "?broken@": "?broken@",
             "?Add@?$SHash@V?$Traits@PEAH$0A@@@@@QEAAXAEBH@Z": "SHash<...>::Add",
             "?Run@Inner@1Outer@@SAXXZ": "Outer::Inner::Inner::Run",
             "?Hide@?A0x1234abcd@@YAXXZ": "`anonymous namespace'::Hide"}),
    (True, {"_memset": "memset", "_Sleep@4": "Sleep", "@JIT_New@4": "JIT_New"}),
])
def test_decorated_names(read, x86, names):
    pdb = Pdb("coreclr.pdb", {name: 0x1000 + 0x10 * number for number, name in enumerate(names)}, x86=x86)
    assert named(read(pdb, *pdb.symbols.values())) == dict.fromkeys(names.values(), 1)


NGEN = Pdb("mscorlib.ni.pdb", {
    "System.String..ctor(Char[])": 0x1000,
    "System.Collections.Generic.List`1[System.__Canon].Add(System.__Canon){shared}": 0x1100,
    "System.Array.Resize[System.Int32](Int32[] ByRef, Int32)": 0x1200,
    "[COLD] System.String..ctor(Char[])": 0x8000,
})


def test_ngen_methods_with_their_cold_parts(read):
    process = process_of(read(NGEN, 0x1000, 0x1100, 0x1200, 0x8000, file="mscorlib.ni.dll"), 100)
    assert {(m["namespace"], m["method"], m["type_arguments"], m["signature"], m["self"], *m["sequence"])
            for m in process["methods"]} == {
        ("System.String", ".ctor", None, "(Char[])", 2, "NGen"),
        ("System.Collections.Generic.List`1[System.__Canon]", "Add", None, "(System.__Canon)", 1, "NGen"),
        ("System.Array", "Resize", "System.Int32", "(Int32[] ByRef, Int32)", 1, "NGen")}
    assert process["samples"]["by_area"]["managed"] == 4


def test_an_ngen_symbol_without_flags_is_code_by_its_section(read):
    assert named(read(dataclasses.replace(NGEN, symbol_flags=0), 0x1000, file="mscorlib.ni.dll")) == {"System.String..ctor": 1}


def test_in_an_unmerged_trace_the_runtime_names_the_ngen_pdb(read):
    module = clr.Module("C:\\GAC\\mscorlib.dll", native_path="C:\\Windows\\mscorlib.ni.dll", native_pdb=NGEN.identity)
    options = {"events": [clr.load(module)], "merged": False}
    assert named(read(NGEN, 0x1000, file="mscorlib.ni.dll", **options)) == {"System.String..ctor": 1}
    assert named(read(NGEN, 0x1000, file="mscorlib.dll", **options)) == {}


def test_an_ngen_pdb_whose_sections_do_not_fill_the_image_names_nothing(tmp_path):
    NGEN.write(tmp_path / NGEN.name)
    trace = sampled_in(dataclasses.replace(NGEN, image_size=0x17000), 0x1000, file="mscorlib.ni.dll")
    result = report(trace.write(tmp_path / "a.etl"))
    assert named(result) == {} and "do not add up" in finding_of(result, "pdb_mismatch")["message"]


def test_ready_to_run_code_from_a_pdb_is_its_methods_first_version(read):
    pdb = Pdb("Lib.ni.pdb", {"Lib.Text.Trim(Char)$##6000007": 0x1000, "Lib.Text.Trim()$##6000008": 0x1100})
    module = clr.Module("C:\\Windows\\Lib.dll", ready_to_run=True)
    rejitted = clr.Body("Lib.Text.Trim", 0x5000, module=module, token=0x06000007, rejit_id=1)
    result = read(pdb, 0x1000, 0x1100, file="Lib.dll", events=[clr.load(module), clr.load(rejitted)])
    assert {method["token"]: (method["self"], method["sequence"]) for method in process_of(result, 100)["methods"]} == {
        "0x06000007": (1, ["ReadyToRun", "Tier1"]), "0x06000008": (1, ["ReadyToRun"])}


def test_an_instantiation_from_a_pdb_is_not_paired_by_a_guess(read):
    pdb = Pdb("Lib.ni.pdb", {"Lib.Text.Sum[System.Int32]()$##6000007": 0x1000, "Lib.Text.Trim()$##6000008": 0x1100})
    module = clr.Module("C:\\Windows\\Lib.dll", ready_to_run=True)
    rejitted = clr.Body("Lib.Text.Sum", 0x5000, module=module, token=0x06000007, rejit_id=1, flags=clr.GENERIC)
    result = read(pdb, 0x1000, 0x1100, file="Lib.dll", events=[clr.load(module), clr.load(rejitted)])
    assert sorted((m["method"], m["sequence"][-1], "unpaired" in m) for m in process_of(result, 100)["methods"]) == [
        ("Sum", "ReadyToRun", True), ("Sum", "Tier1", True), ("Trim", "ReadyToRun", False)]
