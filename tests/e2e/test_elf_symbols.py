"""Native and NativeAOT code, named from ELF files."""
import os
import zipfile

import pytest

from support import elf
from support.elf import BUILD_ID, CODE_OFFSET, CODE_SIZE, library
from support.perf import PID, Data, leaves, nanoseconds, script
from support.tool import codes, finding_of, only, process_of, report

CODE = 0x7F2000003000
FUNCTIONS = {"exported": (0x10, 0x10), "hidden": (0x20, 0x10)}
EXPORTED = {"exported": FUNCTIONS["exported"]}
BOTH = {("exported", "Native"): 1, ("hidden", "Native"): 2}


def recorded(path, build_id=BUILD_ID, **identity):
    """One sample in `exported`, two in `hidden`, and one after both."""
    data = Data().mmap(CODE, CODE_SIZE, str(path), CODE_OFFSET, build_id, **identity)
    return data.sample(CODE + 0x1F).sample(CODE + 0x20, count=2).sample(CODE + 0x30)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def named(folder, data, *options):
    return leaves(process_of(report(data.write(folder / "perf.data"), *options, env={"HOME": str(folder)})))


def test_functions_are_placed_by_the_mapping(tmp_path):
    data = recorded(put(tmp_path / "lib/a.so", library(FUNCTIONS)))
    assert named(tmp_path, data) == BOTH
    assert named(tmp_path, data, "--no-images") == {}
    method = process_of(report(tmp_path / "perf.data"))["methods"][0]
    version = only(method["versions"])
    assert (method["module"], int(version["address"], 16), version["size"], version["source"]) == (
        "a.so", CODE + 0x20, 0x10, "symbols")


def test_a_stripped_file_does_not_lend_a_name_to_its_neighbour(tmp_path):
    data = recorded(put(tmp_path / "a.so", library({**EXPORTED, "sizeless": (0x20, 0)}, stripped=True)))
    assert named(tmp_path, data) == {("exported", "Native"): 1}


def test_the_public_name_of_a_function_is_used(tmp_path):
    functions = {"__impl": (0x10, 0x10), "exported@@V2": (0x10, 0x10), "hidden": (0x20, 0), "next": (0x30, 0)}
    assert named(tmp_path, recorded(put(tmp_path / "a.so", library(functions)))) == {**BOTH, ("next", "Native"): 1}


def test_another_build_is_refused_and_the_right_one_is_found_in_images(tmp_path):
    data = recorded(put(tmp_path / "lib/a.so", library({"wrong": (0, 0x100)}, build_id=bytes(20))))
    assert named(tmp_path, data) == {}
    assert BUILD_ID.hex() in finding_of(report(tmp_path / "perf.data"), "symbols_mismatch")["message"]
    put(tmp_path / "images/deep/a.so", library(FUNCTIONS))
    assert named(tmp_path, data, "--images", tmp_path / "images") == BOTH


@pytest.mark.parametrize("place", ["lib/linked", "lib/.debug/linked", "lib/a.so.dbg", "images/a.so.debug",
                                   f"images/.build-id/01/{BUILD_ID[1:].hex()}.debug",
                                   f".debug/.build-id/01/{BUILD_ID[1:].hex()}/debug"])
@pytest.mark.parametrize("build_id", [BUILD_ID, bytes(20)], ids=["same", "other"])
def test_debug_files(tmp_path, place, build_id):
    data = recorded(put(tmp_path / "lib/a.so", library(EXPORTED, stripped=True, debug_link="linked")))
    put(tmp_path / "images/nothing", b"")
    put(tmp_path / place, library(FUNCTIONS, build_id, debug_only=True))
    expected = BOTH if build_id == BUILD_ID else {("exported", "Native"): 1}
    assert named(tmp_path, data, "--images", tmp_path / "images") == expected


def test_a_debug_file_alone_in_the_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("perf.data", recorded("/none/a.so").bytes())
        archive.writestr("debuginfo/a.so.dbg", library(FUNCTIONS, debug_only=True))
    assert leaves(process_of(report(tmp_path / "a.zip"))) == BOTH


def test_a_debug_file_alone_whose_code_is_the_first_segment(tmp_path):
    """The loader maps that segment with the length of the whole file, and then the others over it."""
    put(tmp_path / "a.so.dbg", library(FUNCTIONS, debug_only=True, address=0))
    data = Data().mmap(CODE, 0x23000, "/none/a.so", 0, BUILD_ID).sample(CODE + 0x1F).sample(CODE + 0x20, count=2)
    assert named(tmp_path, data) == BOTH


def test_without_a_build_id_only_the_unchanged_inode_or_the_users_word_will_do(tmp_path):
    path = put(tmp_path / "lib/a.so", library(FUNCTIONS))
    inode = path.stat().st_ino
    assert named(tmp_path, recorded(path, None, inode=inode + 1), "--images", path.parent) == {}
    assert named(tmp_path, recorded(path, None, inode=inode + 1), "--images", path) == BOTH
    assert named(tmp_path, recorded(path, None, inode=inode)) == BOTH
    os.utime(tmp_path / "perf.data", (0, path.stat().st_ctime - 60))
    assert leaves(process_of(report(tmp_path / "perf.data"))) == {}


def test_a_library_that_replaces_another_does_not_get_its_names(tmp_path):
    data = recorded(put(tmp_path / "a.so", library(FUNCTIONS)))
    data.mmap(CODE, CODE_SIZE, "/none/b.so", CODE_OFFSET).sample(CODE + 0x20, count=9)
    assert named(tmp_path, data) == BOTH


def test_nor_does_one_that_was_there_between_two_loads_of_it(tmp_path):
    path = str(put(tmp_path / "a.so", library(FUNCTIONS)))
    data = recorded(path).mmap(CODE, CODE_SIZE, "/none/b.so", CODE_OFFSET).sample(CODE + 0x20, count=9)
    data.mmap(CODE, CODE_SIZE, path, CODE_OFFSET).sample(CODE + 0x20).sample(CODE + 0x21)
    assert named(tmp_path, data) == {**BOTH, ("hidden", "Native"): 4}


def test_the_same_holds_for_the_names_in_perf_scripts_text():
    text = ""
    for at, file, name in (1, "/none/a.so", "work+0x0"), (3, "/none/b.so", "[unknown]"), (5, "/none/a.so", "work+0x0"):
        text += (f"app {PID}/{PID} [001] {nanoseconds(at) / 1e9:.6f}: PERF_RECORD_MMAP2 {PID}/{PID}: "
                 f"[{CODE:#x}({CODE_SIZE:#x}) @ {CODE_OFFSET:#x} 08:01 0 0]: r-xp {file}\n")
        text += script((CODE + 0x20, name, file), at=at + 1)
    process = process_of(report("-", stdin=text.encode()))
    assert (leaves(process), process["samples"]["unresolved"]) == ({("work", "Native"): 2}, 1)


def test_a_library_that_is_mapped_anew_in_place_keeps_its_methods(tmp_path):
    path = str(put(tmp_path / "a.so", library(FUNCTIONS)))
    data = recorded(path).mmap(CODE, CODE_SIZE, path, CODE_OFFSET).sample(CODE + 0x20)
    methods = process_of(report(data.write(tmp_path / "perf.data")))["methods"]
    assert [(method["name"], method["self"]) for method in methods] == [("hidden", 3), ("exported", 1)]


@pytest.mark.parametrize("size", [3, 40, 200, elf.CODE_OFFSET + CODE_SIZE + 30, -100])
def test_a_cut_file_gives_no_names(tmp_path, size):
    assert named(tmp_path, recorded(put(tmp_path / "a.so", library(FUNCTIONS)[:size]))) == {}


def test_missing_symbols_of_the_runtime_are_a_finding(tmp_path):
    data = recorded("/none/libcoreclr.so")
    for offset in range(20):
        data.sample(CODE + offset)
    assert "libcoreclr.so" in finding_of(report(data.write(tmp_path / "a")), "symbols_missing")["message"]
    assert "symbols_missing" not in codes(report(recorded("/none/a.so").write(tmp_path / "b")))


def method_for(folder, symbol, section=".text"):
    functions = {symbol: (0x10, 0x30), "My_App__Module___StartupCodeMain": (0x100, 8)}
    data = recorded(put(folder / "app", library(functions, section=section)))
    return only(process_of(report(data.write(folder / "perf.data")))["methods"])


# Each level doubles the one before, by referring to it twice.
EXPLOSIVE = "_Z1f1AIiiE" + "".join(f"S_IS{level}_S{level}_E" for level in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")


@pytest.mark.parametrize("symbol, name, signature", [
    ("_ZN3WKS7gc_heap10mark_phaseEi", "WKS::gc_heap::mark_phase", "(int)"),
    ("_ZNK1A3getIiEET_v", "A::get<int>", "() const"),
    ("_Znot_mangled", "_Znot_mangled", None),
    (EXPLOSIVE, "f", None),
])
def test_cpp_names(tmp_path, symbol, name, signature):
    method = method_for(tmp_path, symbol)
    assert (method["name"], method["signature"]) == (name, signature)


@pytest.mark.parametrize("symbol, namespace, name, arguments", [
    ("My_App_Shop_Cart__get_Total", "Shop.Cart", "get_Total", None),
    ("My_App_Program___Main__", "Program", "<Main>$", None),
    ("My_App_Program____Main___g__Local_0_0", "Program", "<<Main>$>g__Local_0_0", None),
    ("My_App_Program___Main___d__0__MoveNext", "Program+<<Main>$>d__0", "MoveNext", None),
    ("My_App_Shop_Cart___c__DisplayClass1_0___Main_b__1", "Shop.Cart+<>c__DisplayClass1_0", "<Main>b__1", None),
    ("My_App_Shop_Cart___c___Main_b__0_0", "Shop.Cart+<>c", "<Main>b__0_0", None),
    ("My_App_Shop_Cart__PayAsync_d__3__MoveNext", "Shop.Cart+<PayAsync>d__3", "MoveNext", None),
    ("S_P_CoreLib_System_Text_Encoding___cctor", "System.Text.Encoding", ".cctor", None),
    ("S_P_CoreLib_System_Array__Sort_7<Int32>", "System.Array", "Sort_7", "Int32"),
    ("System_Collections_System_Collections_Generic_Stack_1<System___Canon>__Push",
     "System.Collections.Generic.Stack`1[System.__Canon]", "Push", None),
    ("Newtonsoft_Json_Newtonsoft_Json_Pair_2<Int32__My_App_Shop_Cart>__Read",
     "Newtonsoft.Json.Pair`2[Int32,Shop.Cart]", "Read", None),
    ("My_App_Shop_Cart___c__8_1<Int32>___Sort_b__8_0", "Shop.Cart+<>c__8`1[Int32]", "<Sort>b__8_0", None),
    ("My_App_Shop_Box_1___c<Int32>___Open_b__1_0", "Shop.Box`1+<>c[Int32]", "<Open>b__1_0", None),
    ("My_App_Program___Main_", "Program", "<Main>", None),
    ("My_App__PrivateImplementationDetails___ComputeStringHash", "<PrivateImplementationDetails>", "ComputeStringHash", None),
    ("Tools__PrivateImplementationDetails___ComputeStringHash", "<PrivateImplementationDetails>", "ComputeStringHash", None),
    ("Their_Tools__Module____cctor", "<Module>", ".cctor", None),
    ("Tools__Hidden__Run", None, "Tools__Hidden__Run", None),
    ("Bool__ToString", "System.Boolean", "ToString", None),
    ("UInt8__CompareTo", "System.Byte", "CompareTo", None),
    ("String__Concat", "System.String", "Concat", None),
    ("Odd<", None, "Odd<", None),
])
def test_nativeaot_names(tmp_path, symbol, namespace, name, arguments):
    method = method_for(tmp_path, symbol, "__managedcode")
    assert [method[key] for key in ("namespace", "method", "type_arguments", "sequence")] == [
        namespace, name, arguments, ["NativeAOT"]]
