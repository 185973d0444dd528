"""`clrtrace image`, against the map files that Crossgen2 wrote with the sample images."""
import json
import random
import shutil
import zipfile

import pytest
from support.images import IMAGES, Image, assert_matches_map, bundle
from support.schemas import validate
from support.tool import ROOT, only, run, run_json

MILL = Image("linux-x64")


def listing(*arguments):
    result = run_json("image", *arguments)
    validate("image", result)
    return result


def at(image, rva):
    result = listing(image.path, "--rva", hex(rva))
    return result["address"]["part"], [method["method"] for method in result["methods"]], result["address"]["offset"]


@pytest.mark.parametrize("map_file", sorted(IMAGES.glob("*/*.map")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_body_is_where_the_compiler_put_it(map_file):
    image = Image(map_file.parent.name, map_file.stem)
    assert_matches_map(listing(image.path)["methods"], image.nodes)


@pytest.mark.parametrize("form, system, arch", [
    ("linux-x64", "linux", "x64"), ("linux-arm64", "linux", "arm64"), ("linux-arm", "linux", "arm"),
    ("win-x64", "windows", "x64"), ("win-x86", "windows", "x86"), ("win-arm64", "windows", "arm64"),
    ("osx-arm64", "osx", "arm64")])
def test_header_and_parts_on_each_target(form, system, arch):
    image = Image(form)
    header = listing(image.path)["image"]
    assert (header["kind"], header["assembly"], header["os"], header["arch"]) == ("ready_to_run", "Mill", system, arch)
    assert (header["pdb_id"], header["size"]) == (str(image.pdb[0]), image.size)
    jam = image.node("Jam")
    assert at(image, jam.rva + 4) == ("main", ["Jam"], 4)
    assert at(image, jam.rva + jam.size - 1) == ("funclet", ["Jam"], jam.size - 1)
    assert at(image, image.node("(ImportSection:MethodImports,Kind:DelayLoadHelper)").rva) == ("thunk", [], None)


def test_padding_belongs_to_no_method():
    grind = MILL.node("Grind")
    assert at(MILL, grind.rva + grind.size) == ("none", [], None)
    assert at(MILL, 0xFFFFFFFF) == ("none", [], None)


def test_cold_code_continues_its_hot_method():
    image = Image("hot-cold")
    hot, cold = image.node("Jam"), image.node("__coldcode_Mill_Mill_Stones__Jam")
    assert at(image, cold.rva + 3) == ("cold", ["Jam"], hot.size + 3)


def test_instantiations_are_told_apart():
    sifts = listing(MILL.path, "--method", "Sift")["methods"]
    assert {method["type_arguments"]: int(method["rva"], 16) for method in sifts} == {
        "System.Int32": MILL.node("Sift<Int32>").rva, "System.__Canon": MILL.node("Sift<System___Canon>").rva}


def test_a_composite_is_named_from_its_components(tmp_path):
    composite = Image("composite", "Mill.r2r")
    assert sorted(listing(composite.path)["image"]["components"]) == ["Gears", "Mill"]
    assert listing(IMAGES / "composite/Gears.dll")["image"]["owner"] == "Mill.r2r.dll"
    alone = shutil.copy(composite.path, tmp_path)
    assert {method["name"] for method in listing(alone)["methods"]} == {None}
    assert "Gears.dll" in run("image", alone).stderr
    assert_matches_map(listing(alone, "--images", IMAGES / "composite")["methods"], composite.nodes)


def test_members_of_bundles_and_packages(tmp_path):
    (tmp_path / "app").write_bytes(bundle({"Mill.dll": MILL.data}, compressed=True)[0])
    (tmp_path / "old").write_bytes(bundle({"Mill.dll": MILL.data}, major=2)[0])
    with zipfile.ZipFile(tmp_path / "pack.nupkg", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("lib/net10.0/Mill.dll", MILL.data)
    for holder in "app", "old", "pack.nupkg":
        assert_matches_map(listing(f"{tmp_path / holder}:Mill.dll")["methods"], MILL.nodes)
        assert f"{holder}:Mill.dll" in run("image", tmp_path / holder, status=2).stderr
        assert "holds no Other.dll" in run("image", f"{tmp_path / holder}:Other.dll", status=3).stderr


def test_a_package_with_names_outside_ascii_in_the_c_locale(tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.nupkg", "w") as package:
        package.writestr("lib/Größe/Mühle.dll", MILL.data)
    methods = run_json("image", f"{tmp_path}/pack.nupkg:Mühle.dll", env={"LC_ALL": "C"})["methods"]
    assert_matches_map(methods, MILL.nodes)


def test_text():
    grind = MILL.node("Grind")
    row = only(line for line in run("image", MILL.path).stdout.splitlines() if "Grind" in line)
    assert row.split()[:2] == [hex(grind.rva), str(grind.size)]
    assert "at offset 0x2 of this method" in run("image", MILL.path, "--rva", f"{grind.rva + 2:X}").stdout
    assert len(listing(MILL.path, "--top", 3)["methods"]) == 3


@pytest.mark.parametrize("options", [["--rva", "xyz"], ["--rva", "100000000"], ["--rva", ""], ["--rva=-1"],
                                     ["--rva", "10", "--method", "a"]])
def test_bad_options(options):
    assert "--rva" in run("image", MILL.path, *options, status=2).stderr


def test_what_is_no_image_is_refused(tmp_path):
    assert "not a PE file" in run("image", ROOT / "Makefile", status=3).stderr
    assert "nothing.dll" in run("image", tmp_path / "nothing.dll", status=3).stderr
    (tmp_path / "cut.dll").write_bytes(MILL.data[:5000])
    assert "cut.dll: at offset" in run("image", tmp_path / "cut.dll", status=3).stderr


def test_damage_never_crashes(tmp_path):
    chance = random.Random(1)
    for _ in range(60):
        data = bytearray(MILL.data)
        for _ in range(30):
            data[chance.randrange(len(data))] = chance.randrange(256)
        (tmp_path / "a.dll").write_bytes(data)
        done = run("image", "--json", tmp_path / "a.dll", status=(0, 3))
        assert json.loads(done.stdout)["image"] if done.returncode == 0 else "a.dll" in done.stderr
