"""Finding, placing and joining images, on constructed traces of the sample images."""
import os
import re
import shutil
import uuid
import zipfile

import pytest
from support import clr, perf
from support.etl import Etl
from support.images import IMAGES, Image, bundle, placements, with_checksum
from support.nettrace import Trace
from support.tool import codes, finding_of, method_of, only, process_of, report, run
from support.universal import Machine

BASE = 0x7F1234560000
MILL, GEARS = Image("linux-x64"), Image("linux-x64", "Gears")
GRIND = "Mill.Stones.Grind"
CORE = clr.Module("/nowhere/runtime/System.Private.CoreLib.dll")


def inside(image, ending, base=BASE):
    return base + image.node(ending).rva + 2


def sites_in(ending, base=BASE):
    """The return addresses of that method's calls through a cell."""
    node = MILL.node(ending)
    code = MILL.data[MILL.offset(node.rva):][:node.size]
    return [base + node.rva + call.end() for call in re.finditer(rb"\xff\x15....", code, re.S)]


def voting(image=MILL, module=None, base=BASE, sites=None, **options):
    """Three samples in Grind, below a return address from each method that calls."""
    trace = Trace(**options).add(clr.load(CORE), clr.load(module or image.module()))
    callers = [base + rva for rva in image.return_sites().values()][:sites]
    return trace.sample(inside(image, "Grind", base), *callers, count=3)


def analyse(trace, tmp_path, *options, **how):
    (tmp_path / "run").mkdir(exist_ok=True)
    return report(trace.write(tmp_path / "run/trace"), *options, **how)


def grind_samples(result):
    return sum(m["self"] for process in result["processes"] for m in process["methods"] if m["name"] == GRIND)


def image_codes(result):
    return {code for code in codes(result) if code.startswith("image_")}


def put(image, folder, name=None):
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copy(image.path, folder / (name or image.path.name))


# ---- Finding the file ----

def test_at_the_recorded_path(tmp_path):
    file = put(MILL, tmp_path / "app")
    trace = voting(module=MILL.module(f"{tmp_path}/app/"))
    image = placements(process_of(analyse(trace, tmp_path)))["Mill"]
    assert (image["file"], image["base"], image["placed_by"]) == (str(file), hex(BASE), "vote") and image["score"] >= 16
    assert grind_samples(analyse(trace, tmp_path, "--no-images")) == 0


@pytest.mark.parametrize("folder, variable", [
    ("run", None), ("root/shared/Framework/1.0", "DOTNET_ROOT"), ("root/.dotnet/shared/Framework/1.0", "HOME"),
    ("root/microsoft.netcore.app.runtime.linux-x64/1.0/lib", "NUGET_PACKAGES"), ("root/mill/1.0/lib", "NUGET_PACKAGES")])
def test_in_the_usual_places_with_a_windows_path_in_other_case(folder, variable, tmp_path):
    put(MILL, tmp_path / folder, "MILL.dll")
    env = {variable: str(tmp_path / "root")} if variable else {}
    assert grind_samples(analyse(voting(module=MILL.module("C:\\App\\")), tmp_path, env=env)) == 3


def test_deep_in_a_folder_with_a_cycle_and_in_a_package(tmp_path):
    (tmp_path / "all/a/b").mkdir(parents=True)
    (tmp_path / "all/a/up").symlink_to(tmp_path / "all")
    with zipfile.ZipFile(tmp_path / "all/a/b/pack.nupkg", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("runtimes/linux-x64/lib/Mill.dll", MILL.data)
    for place in "all", "all/a/b/pack.nupkg":
        assert grind_samples(analyse(voting(), tmp_path, "--images", tmp_path / place)) == 3


def test_in_the_archive_of_the_trace(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.nettrace", voting().bytes())
        archive.writestr("app/Mill.dll", MILL.data)
    assert grind_samples(report(tmp_path / "a.zip")) == 3


@pytest.mark.parametrize("compressed", [False, True])
def test_in_the_bundle_beside_a_path_that_never_existed(compressed, tmp_path):
    content, offsets = bundle({"Gears.dll": GEARS.data, "Mill.dll": MILL.data}, compressed)
    (tmp_path / "app").mkdir()
    (tmp_path / "app/mill").write_bytes(content)
    base = BASE if compressed else BASE + offsets["Mill.dll"] % 4096
    result = analyse(voting(module=MILL.module(f"{tmp_path}/app/"), base=base), tmp_path)
    assert placements(process_of(result))["Mill"]["base"] == hex(base) and grind_samples(result) == 3


def test_a_damaged_member_of_a_bundle_names_nothing(tmp_path):
    content, offsets = bundle({"Mill.dll": MILL.data}, True)
    at = offsets["Mill.dll"]
    (tmp_path / "mill").write_bytes(content[:at] + b"\x07" + content[at + 1:])  # a reserved type of DEFLATE block
    result = analyse(voting(module=MILL.module(f"{tmp_path}/")), tmp_path)
    assert grind_samples(result) == 0 and "mill:Mill.dll: at offset 0: cannot unpack" in str(result["findings"])


def test_a_pipe_at_the_recorded_path_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "Mill.dll")
    assert image_codes(analyse(voting(module=MILL.module(f"{tmp_path}/")), tmp_path, timeout=20)) == {"image_missing"}


def test_a_wrong_images_option_is_an_error(tmp_path):
    trace = voting().write(tmp_path / "a")
    assert "--images" in run("report", trace, "--images", tmp_path / "none", status=3).stderr


# ---- Findings ----

def test_missing_says_which_file_and_version(tmp_path):
    module = MILL.module()
    trace = voting().add(clr.assembly(module, "Mill, Version=1.2.3.4, Culture=neutral"), clr.runtime_information("10.0.12"))
    finding = finding_of(analyse(trace, tmp_path), "image_missing")
    assert all(part in finding["message"] for part in (module.path, "1.2.3.4", str(MILL.pdb[0])))
    assert finding["severity"] == "warning" and "10.0.12" in finding["remedy"]


def test_a_file_without_an_identity_that_is_not_placed_is_not_called_missing(tmp_path):
    result = analyse(voting(module=MILL.module(pdb=(uuid.UUID(int=0), 0, "")), sites=3), tmp_path, "--images", MILL.path)
    assert grind_samples(result) == 0 and image_codes(result) == {"image_unplaced"}


def test_an_image_that_loses_its_place_to_the_number_of_images_tried_is_named(tmp_path):
    callers = [BASE + rva for rva in MILL.return_sites().values()][:4]
    trace = Trace().add(clr.runtime_information("10.0.12")).sample(inside(MILL, "Grind"), *callers, count=3)
    put(MILL, tmp_path / "app")
    assert grind_samples(analyse(trace, tmp_path, "--images", tmp_path / "app")) == 3
    for number in range(150):
        put(GEARS, tmp_path / "app", f"Gears{number}.dll")
    result = analyse(trace, tmp_path, "--images", tmp_path / "app")
    assert grind_samples(result) == 0 and "Mill.dll" in finding_of(result, "image_unplaced")["message"]


def test_another_build_is_refused(tmp_path):
    result = analyse(voting(module=MILL.module(pdb=(uuid.UUID(int=7), 1, ""))), tmp_path, "--images", MILL.path.parent)
    assert grind_samples(result) == 0 and image_codes(result) == {"image_mismatch"}
    assert str(MILL.path) in finding_of(result, "image_mismatch")["message"]


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) // 2], lambda data: b"",
                                    lambda data: data.replace(b"BSJB", b"XXXX"), lambda data: data.replace(b"RTR\0", b"XXXX")])
def test_a_damaged_image_costs_only_its_own_names(damage, tmp_path):
    put(MILL, tmp_path / "app")
    (tmp_path / "app/Gears.dll").write_bytes(damage(GEARS.data))
    other = BASE + 0x100000
    trace = voting().add(clr.load(GEARS.module()))
    trace.sample(inside(GEARS, "Turn", other), *(other + rva for rva in GEARS.return_sites().values()))
    result = analyse(trace, tmp_path, "--images", tmp_path / "app")
    assert grind_samples(result) == 3 and process_of(result)["samples"]["unresolved"] == 1
    assert image_codes(result) == {"image_damaged"} and "app/Gears.dll" in finding_of(result, "image_damaged")["message"]


@pytest.mark.parametrize("tail", [b"", b"\x07"])
def test_a_checksum_reveals_damage_that_leaves_the_structure_whole(tail, tmp_path):
    signed = with_checksum(MILL.data + tail)
    (tmp_path / "Mill.dll").write_bytes(signed)
    assert grind_samples(analyse(voting(), tmp_path, "--images", tmp_path / "Mill.dll")) == 3
    (tmp_path / "Mill.dll").write_bytes(signed.replace(b"Grind", b"Grand"))
    result = analyse(voting(), tmp_path, "--images", tmp_path / "Mill.dll")
    assert not process_of(result)["samples"]["named"] and "checksum" in finding_of(result, "image_damaged")["message"]


@pytest.mark.parametrize("filler", [b"\0", b"\xb7"])
def test_overwritten_names_are_damage(filler, tmp_path):
    at = MILL.data.index(b"Grind\0") + 3
    (tmp_path / "Mill.dll").write_bytes(MILL.data[:at] + 16 * filler + MILL.data[at + 16:])
    result = analyse(voting(), tmp_path, "--images", tmp_path / "Mill.dll")
    assert not process_of(result)["samples"]["named"] and "names" in finding_of(result, "image_damaged")["message"]
    assert "names may be wrong" in run("image", tmp_path / "Mill.dll").stderr


def test_no_overwritten_block_gives_a_wrong_name_or_goes_unreported(tmp_path):
    trace = voting().sample(inside(MILL, "Sift<Int32>")).sample(inside(MILL, "Canon>__Pour")).write(tmp_path / "trace")
    (tmp_path / "app").mkdir()

    def names(data):
        (tmp_path / "app/Mill.dll").write_bytes(data)
        result = report(trace, "--images", tmp_path / "app")
        return {(m["name"], m["signature"], m["self"]) for m in process_of(result)["methods"]}, image_codes(result)

    whole, _ = names(MILL.data)
    for at in range(0, len(MILL.data) - 128, 128):
        named, found = names(MILL.data[:at] + bytes(128) + MILL.data[at + 128:])
        assert named == whole or (named < whole and found), hex(at)


@pytest.mark.parametrize("name, found", [(GRIND, "image_unverified"), ("Mill.Stones.Crush", "image_mismatch")])
def test_an_app_without_a_pdb_whose_method_was_renamed_since(name, found, tmp_path):
    module = MILL.module(pdb=(uuid.UUID(int=0), 0, ""))
    again = clr.Body(name, 0x9000, module=module, signature="int64  (int32)", token=0x06000006, rejit_id=1)
    result = analyse(voting(module=module).add(clr.load(again)), tmp_path, "--images", MILL.path)
    assert image_codes(result) == {found} and grind_samples(result) == (3 if name == GRIND else 0)


def test_an_image_that_no_address_needs_is_not_read(tmp_path):
    (tmp_path / "Mill.dll").write_bytes(b"MZ broken")
    work = clr.Body("App.Work", 0x1000)
    trace = Trace().add(clr.load(MILL.module(f"{tmp_path}/")), clr.load(work)).sample(work, work)
    assert not image_codes(analyse(trace, tmp_path))


def test_once_the_vote_has_explained_every_address_no_more_is_read(tmp_path):
    (tmp_path / "Gears.dll").write_bytes(b"MZ broken")
    # Modules take their turns by id.
    trace = voting(module=MILL.module(id=0x100)).add(clr.load(GEARS.module(f"{tmp_path}/", id=0x200)))
    for name in "Jam", "Shapes", "Loads", "Round", "Main":
        trace.sample(inside(MILL, "Grind"), *sites_in(name))
    assert not image_codes(analyse(trace, tmp_path, "--images", MILL.path))
    assert image_codes(analyse(trace.sample(0x5000), tmp_path, "--images", MILL.path)) == {"image_damaged"}


def test_a_missing_component_or_composite_is_named(tmp_path):
    composite = Image("composite", "Mill.r2r")
    trace = voting(composite, Image("composite").module()).add(clr.load(Image("composite", "Gears").module()))
    for present, missing, samples in ("Mill", "Mill.r2r.dll", 0), ("Mill.r2r", "Gears.dll", 3):
        put(Image("composite", present), tmp_path / "app")
        result = analyse(trace, tmp_path, "--images", tmp_path / "app")
        assert missing in finding_of(result, "image_missing")["message"] and grind_samples(result) == samples


# ---- The vote ----

def test_too_few_frames_place_nothing(tmp_path):
    trace = voting(sites=3).sample(0x5000, 0x6001, 0x7002)
    result = analyse(trace, tmp_path, "--images", MILL.path)
    assert grind_samples(result) == 0 and image_codes(result) == {"image_unplaced"}


def two_methods(module=None, base=BASE, tops=4):
    """A stack with one frame each in Jam and Round, and samples after further calls of Round."""
    trace = Trace().add(clr.load(CORE), clr.load(module or MILL.module()))
    trace.sample(inside(MILL, "Grind", base), sites_in("Jam", base)[0], sites_in("Round", base)[0], count=3)
    for top in sites_in("Round", base)[1:1 + tops] + sites_in("Jam", base)[1:1 + tops]:
        trace.sample(top)
    return trace


def test_several_calls_in_two_methods_place_an_identified_file(tmp_path):
    result = analyse(two_methods(), tmp_path, "--images", MILL.path)
    assert grind_samples(result) == 3 and placements(process_of(result))["Mill"]["base"] == hex(BASE)


@pytest.mark.parametrize("trace", [
    two_methods(tops=0), two_methods(base=BASE + 4096), two_methods(MILL.module(pdb=(uuid.UUID(int=0), 0, ""))),
    two_methods().sample(BASE + MILL.node("Grind").rva + MILL.node("Grind").size),
    two_methods().sample(0x5000, inside(MILL, "Grind"))], ids=["few", "unaligned", "no identity", "padding", "miss"])
def test_two_methods_are_not_enough_against_any_doubt(trace, tmp_path):
    assert not placements(process_of(analyse(trace, tmp_path, "--images", MILL.path)))


def test_top_frames_alone_place_nothing(tmp_path):
    trace = Trace().add(clr.load(MILL.module()))
    for rva in MILL.return_sites().values():
        trace.sample(BASE + rva)
    assert not placements(process_of(analyse(trace, tmp_path, "--images", MILL.path)))


def test_two_bases_that_fit_equally_are_both_refused(tmp_path):
    trace = voting().sample(0x5000, *(BASE + 0x1000000 + rva for rva in MILL.return_sites().values()))
    assert grind_samples(analyse(trace, tmp_path, "--images", MILL.path)) == 0


def test_a_module_whose_precompiled_code_is_unused_is_skipped(tmp_path):
    assert grind_samples(analyse(voting(module=MILL.module(ready_to_run=False)), tmp_path, "--images", MILL.path)) == 0


def test_the_vote_on_arm64(tmp_path):
    image = Image("osx-arm64")
    assert grind_samples(analyse(voting(image), tmp_path, "--images", image.path)) == 3


def test_thunks_and_padding_are_the_modules_and_no_methods(tmp_path):
    grind = MILL.node("Grind")
    trace = voting().sample(BASE + grind.rva + grind.size).sample(BASE + MILL.nodes[-1].rva)
    process = process_of(analyse(trace, tmp_path, "--images", MILL.path))
    assert method_of(process, GRIND)["self"] == 3 and process["samples"]["unresolved"] == 2
    assert only(module for module in process["modules"] if module["name"] == "Mill")["self"] == 5


# ---- Events ----

def grind_body(image, base=BASE, **changes):
    node = image.node("Grind")
    return clr.Body(GRIND, base + node.rva, "ReadyToRun", **{
        "size": node.size, "module": image.module(), "signature": "int64  (int32)", "token": 0x06000006, **changes})


@pytest.mark.parametrize("form", ["win-x86", "linux-arm", "win-arm64"])
def test_one_method_event_places_an_image(form, tmp_path):
    image, base = Image(form), 0x40000000
    trace = Trace(pointer_size=8 if "64" in form else 4).add(clr.load(image.module()), clr.listed(grind_body(image, base)))
    process = process_of(analyse(trace.sample(inside(image, "Jam", base)), tmp_path, "--images", image.path))
    assert method_of(process, "Mill.Stones.Jam")["self"] == 1 and placements(process)["Mill"]["placed_by"] == "method_event"


def test_an_event_that_disagrees_refuses_the_file(tmp_path):
    trace = Trace().add(clr.load(MILL.module()), clr.listed(grind_body(MILL, size=999))).sample(inside(MILL, "Main") + 999)
    result = analyse(trace, tmp_path, "--images", MILL.path)
    assert not placements(process_of(result)) and image_codes(result) == {"image_mismatch"}


def test_an_entry_point_gains_its_size_module_and_token(tmp_path):
    body = grind_body(MILL)
    trace = Trace().add(clr.load(MILL.module()), clr.entry_point(body)).sample(body)
    method = method_of(process_of(analyse(trace, tmp_path, "--images", MILL.path)), GRIND)
    assert (method["self"], method["module"], method["token"]) == (1, "Mill", "0x06000006")
    assert [(v["size"], v["source"]) for v in method["versions"]] == [(body.size, "entry_point")]


# ---- Joining ----

def test_only_bodies_with_evidence_become_versions(tmp_path):
    weigh = clr.Body("Mill.Sack.get_Weight", 0x9000, module=MILL.module(), signature="instance int64  ()",
                     token=0x06000002, rejit_id=1)
    trace = voting().add(clr.load(grind_body(MILL).then("Tier1", 0x8000)), clr.load(weigh))
    process = process_of(analyse(trace, tmp_path, "--images", MILL.path))
    for name, symbol, source in (GRIND, "Grind", "image"), (weigh.name, "Sack__get_Weight", "implied"):
        method, node = method_of(process, name), MILL.node(symbol)
        assert method["sequence"] == ["ReadyToRun", "Tier1"]
        first = method["versions"][0]
        assert (first["address"], first["size"], first["source"]) == (hex(BASE + node.rva), node.size, source)
    assert "Mill.Barrel.get_Weight" not in {method["name"] for method in process["methods"]}


def sifts(tmp_path, *flags):
    """By type argument, the sequences of Sift<T> when both its bodies are sampled and some are compiled again."""
    trace = voting().sample(inside(MILL, "Sift<Int32>")).sample(inside(MILL, "Sift<System___Canon>"))
    for index, more in enumerate(flags):
        trace.add(clr.load(clr.Body("Mill.Stones.Sift", 0x9000 + 0x1000 * index, module=MILL.module(), token=0x06000007,
                                    signature="generic int64  (!!0[],int32)", rejit_id=1, flags=clr.GENERIC | more,
                                    method_id=0x70 + index)))
    methods = process_of(analyse(trace, tmp_path, "--images", MILL.path))["methods"]
    return sorted((m["type_arguments"] or "", m["sequence"] + ["unpaired"] * ("unpaired" in m))
                  for m in methods if m["method"] == "Sift")


def test_shared_code_tells_two_instantiations_apart(tmp_path):
    once, twice = ["ReadyToRun"], ["ReadyToRun", "Tier1"]
    assert sifts(tmp_path, 0) == [("System.Int32", twice), ("System.__Canon", once)]
    assert sifts(tmp_path, clr.SHARED_GENERIC) == [("System.Int32", once), ("System.__Canon", twice)]


def test_an_instantiation_is_not_guessed(tmp_path):
    """Two instantiations over value types were compiled again, and events do not say which is Sift<int>."""
    head, tail = ["ReadyToRun", "unpaired"], ["ReadyToRun", "Tier1", "unpaired"]
    assert sifts(tmp_path, 0, 0) == [("", tail), ("", tail), ("System.Int32", head), ("System.__Canon", ["ReadyToRun"])]


# ---- The system's mappings ----

def windows(image, told=True, **identity):
    trace = Etl()
    app = trace.process(0, 100, "Mill.exe")
    app.image(1, BASE + 0x1000000, 0x10000, "C:\\dotnet\\coreclr.dll")
    app.image(1, BASE, identity.pop("size", image.size), "\\Device\\HarddiskVolume3\\App\\Mill.dll", **identity)
    if told:
        app.tell(2, clr.load(image.module("C:\\App\\")))
    app.sample(3, inside(image, "Grind"))
    return trace


@pytest.mark.parametrize("told", [True, False])
def test_a_kernel_image_event_places_an_image_without_stacks(told, tmp_path):
    image = Image("win-x64")
    result = analyse(windows(image, told, timestamp=image.timestamp, pdb=image.pdb), tmp_path, "--images", IMAGES / "win-x64")
    assert placements(process_of(result))["Mill"]["placed_by"] == "mapping"
    assert grind_samples(result) == 1 and image_codes(result) == {"image_unverified"}
    assert "have the right IL" in finding_of(result, "image_unverified")["message"]



@pytest.mark.parametrize("identity", [{"timestamp": 5}, {"size": 0x90000}])
def test_a_kernel_image_event_of_another_build(identity, tmp_path):
    image = Image("win-x64")
    result = analyse(windows(image, **identity), tmp_path, "--images", image.path)
    assert grind_samples(result) == 0 and image_codes(result) == {"image_mismatch"}


def linux(*callers, path="/nowhere/Mill.dll", more_bytes=0):
    start, size, offset = MILL.code_mapping(BASE)
    return Machine().process(7, "mill").mapping(7, start, size + more_bytes, path, offset).cpu(7, inside(MILL, "Grind"), *callers)


def test_a_mapping_with_stacks_needs_no_identity(tmp_path):
    result = analyse(linux(*(BASE + rva for rva in MILL.return_sites().values())), tmp_path, "--images", MILL.path)
    assert placements(process_of(result))["Mill"]["base"] == hex(BASE)
    assert grind_samples(result) == 1 and not image_codes(result)


@pytest.mark.parametrize("age, named, found", [(60, 1, set()), (-60, 0, {"image_mismatch"})])
def test_the_mapped_inode_vouches_only_while_it_is_unchanged(age, named, found, tmp_path):
    path = put(MILL, tmp_path / "app")
    start, size, offset = MILL.code_mapping(BASE)
    data = perf.Data().mmap(start, size, str(path), offset, inode=os.stat(path).st_ino).sample(inside(MILL, "Grind"))
    trace = data.write(tmp_path / "perf.data")
    os.utime(trace, (0, os.stat(path).st_ctime + age))
    result = report(trace)
    assert grind_samples(result) == named and image_codes(result) == found


def test_a_mapping_alone_is_trusted_only_for_a_chosen_file_and_says_so(tmp_path):
    put(MILL, tmp_path / "root/shared/a")
    result = analyse(linux(), tmp_path, "--images", tmp_path / "root")
    assert grind_samples(result) == 1 and image_codes(result) == {"image_unverified"}
    trace = linux().mapping(7, 0x1000, 0x1000, "/nowhere/libcoreclr.so")
    result = analyse(trace, tmp_path, env={"DOTNET_ROOT": str(tmp_path / "root")})
    assert grind_samples(result) == 0 and image_codes(result) == {"image_missing"}


@pytest.mark.parametrize("trace", [linux(more_bytes=4096), linux(*(BASE + rva + 1 for rva in MILL.return_sites().values()))])
def test_a_mapping_whose_size_or_stacks_do_not_fit(trace, tmp_path):
    result = analyse(trace, tmp_path, "--images", MILL.path)
    assert grind_samples(result) == 0 and image_codes(result) == {"image_mismatch"}


def test_any_doubt_refuses_a_file_that_only_its_name_vouches_for(tmp_path):
    put(MILL, tmp_path / "9.0.1")
    put(GEARS, tmp_path / "9.0.1")
    grind = MILL.node("Grind")
    other_version = linux(path="/nowhere/9.0.2/Mill.dll")
    in_padding = linux().cpu(7, BASE + grind.rva + grind.size)
    other_neighbour = linux().mapping(7, 0x10000, 0x9000, "/nowhere/Gears.dll").cpu(7, 0x10010)
    for trace in other_version, in_padding, other_neighbour:
        result = analyse(trace, tmp_path, "--images", tmp_path / "9.0.1")
        assert grind_samples(result) == 0 and image_codes(result) == {"image_mismatch"}


def test_a_mapping_of_a_composite_beside_a_host_of_the_same_name(tmp_path):
    image = Image("composite", "Mill.r2r")
    start, size, offset = image.code_mapping(BASE)
    trace = Machine().process(7, "Mill").mapping(7, 0x1000, 0x1000, "/nowhere/Mill")
    trace.mapping(7, start, size, "/nowhere/Mill.r2r.dll", offset)
    trace.cpu(7, inside(image, "Grind"), *(BASE + rva for rva in image.return_sites().values()))
    process = process_of(analyse(trace, tmp_path, "--images", image.path.parent))
    assert (method_of(process, GRIND)["self"], method_of(process, "Gears.Train.Drive")["module"]) == (1, "Gears")


def test_a_mapping_of_a_bundle_is_its_members(tmp_path):
    content, offsets = bundle({"Gears.dll": GEARS.data, "Mill.dll": MILL.data})
    (tmp_path / "mill").write_bytes(content)
    base = BASE + offsets["Mill.dll"] % 4096
    start, size, offset = MILL.code_mapping(base, offsets["Mill.dll"])
    trace = Machine().process(7, "mill").mapping(7, 0x1000, 0x1000, "/nowhere/mill").mapping(7, start, size, "/nowhere/mill", offset)
    result = analyse(trace.cpu(7, inside(MILL, "Grind", base)), tmp_path, "--images", tmp_path / "mill")
    assert placements(process_of(result))["Mill"]["base"] == hex(base) and grind_samples(result) == 1


def test_perfinfo_places_an_image_under_the_real_addresses_of_perf_script(tmp_path):
    base = 0x7F1000000000
    (tmp_path / "perfinfo-100.map").write_text(f"ImageLoad;/nowhere/Mill.dll;{{{'0' * 36}}};{base:#x};\n")
    (tmp_path / "perf.txt").write_text(perf.script((base + MILL.node("Grind").rva + 2, "[unknown]", "/nowhere/Mill.dll")))
    result = report(tmp_path, "--images", MILL.path)
    assert placements(process_of(result))["Mill"]["base"] == hex(base) and grind_samples(result) == 1


def test_an_r2rmap_names_nothing_in_an_image_that_is_at_hand(tmp_path):
    """The map may be of another build, and what the image leaves unnamed is no method."""
    base = 0x7F1000000000
    grind = MILL.node("Grind")
    (tmp_path / "perfinfo-100.map").write_text(f"ImageLoad;/nowhere/Mill.dll;{{{'0' * 36}}};{base:#x};\n")
    (tmp_path / "Mill.ni.r2rmap").write_text("00010000 100000 System.Void Old::Gone()\n")
    (tmp_path / "perf.txt").write_text("".join(
        perf.script((base + rva, "[unknown]", "/nowhere/Mill.dll")) for rva in (grind.rva + 2, 0x10001)))
    assert [method["name"] for method in process_of(report(tmp_path, "--images", MILL.path))["methods"]] == [GRIND]


def test_the_file_offsets_of_perf_script_place_an_image_at_no_known_base(tmp_path):
    def text(shift):
        rvas = [MILL.node("Grind").rva + 2, *(rva + shift for rva in MILL.return_sites().values())]
        (tmp_path / "perf.txt").write_text(perf.script(*((MILL.offset(rva), "[unknown]", "/nowhere/Mill.dll") for rva in rvas)))
        return report(tmp_path / "perf.txt", "--images", MILL.path)

    process = process_of(text(0))
    assert only(method_of(process, GRIND)["versions"])["address"] is None and method_of(process, GRIND)["self"] == 1
    assert placements(process)["Mill"]["base"] is None
    assert grind_samples(text(1)) == 0 and image_codes(text(1)) == {"image_mismatch"}


def test_too_few_file_offsets_to_vouch_for_an_image_do_not_accuse_it(tmp_path):
    (tmp_path / "perf.txt").write_text(perf.script((MILL.offset(MILL.node("Grind").rva + 2), "[unknown]", "/nowhere/Mill.dll")))
    result = report(tmp_path / "perf.txt", "--images", MILL.path)
    assert grind_samples(result) == 0 and image_codes(result) == {"image_unplaced"}
