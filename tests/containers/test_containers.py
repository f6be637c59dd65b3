import shutil

import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly, sample
from tests.support.builders import OBJECT, bundle, compressed, zipped
from tests.support.llvm import run


def test_content_counts_not_the_extension(tmp_path):
    shutil.copy(SAMPLES / "containers/ccob_v3_zstd.hipfb", tmp_path / "kernel.hsaco")
    assert len(ks.load(tmp_path / "kernel.hsaco")) == 2


def test_all_of_64_compressed_bundles():
    one = compressed(bundle(OBJECT))
    objects = ks.load(one.ljust(4096, b"\0") * 64).code_objects
    assert objects["bundle"].tolist() == list(range(64))
    assert (objects["size_bytes"] == len(OBJECT)).all() and (objects["stored_bytes"] < len(one)).all()


def test_offsets_point_at_the_code_objects():
    data = (SAMPLES / "containers/libtwo_bundles.so").read_bytes()
    objects = ks.load(data).code_objects.dropna(subset="offset")
    assert len(objects) > 0
    assert all(data[offset : offset + 4] == b"\x7fELF" for offset in objects["offset"])


def test_code_objects_are_listed_in_the_order_of_the_file(tmp_path):
    (tmp_path / "bundle").write_bytes(bundle(OBJECT))
    sections = [".rodata", ".hip_fatbin", ".data"]
    (tmp_path / "host.s").write_text("".join(f'.section {name}\n.incbin "bundle"\n' for name in sections))
    run("clang-22", "-c", "host.s", cwd=tmp_path)
    library = (tmp_path / "host.o").read_bytes()
    lib = ks.load(zipped({"a.o": library, "b.o": library}))
    places = [place.split(" › ")[:2] for place in lib.code_objects["place"]]
    assert places == [[name, section] for name in ("a.o", "b.o") for section in sections]
    assert [path.read_bytes() for path in lib.extract(tmp_path / "out")] == [OBJECT] * 6


def test_a_wheel_with_a_library_in_it():
    library = (SAMPLES / "containers/libtwo_ccobs.so").read_bytes()
    lib = ks.load(zipped({"pkg/__init__.py": "", "pkg/libk.so": library, "pkg/k.co": OBJECT}))
    assert len(lib) == 8
    assert lib.code_objects["place"][0].startswith("pkg/libk.so › .hip_fatbin")


@pytest.mark.parametrize(
    "data",
    [
        bundle(OBJECT, OBJECT[:900], OBJECT),
        bundle(OBJECT) + compressed(bundle(OBJECT), stream=b"junk" * 50) + bundle(OBJECT),
        compressed(bundle(OBJECT)) + compressed(bundle(OBJECT), claimed=77) + compressed(bundle(OBJECT)),
        zipped({"a.co": OBJECT, "b.co": OBJECT.replace(b"amdhsa.kernels", b"amdhsa.kernel\xff"), "c.co": OBJECT}),
    ],
    ids=["cut object", "bad stream", "wrong size", "bad note"],
)
def test_one_damaged_object_costs_only_itself(data):
    with pytest.warns(ks.KernscopeWarning, match="while loading") as warned:
        lib = ks.load(data)
    assert len(warned) == 1
    assert len(lib) == 8 and len(lib.problems) >= 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rdc_old_driver.o", "bitcode has no registers yet.*Load the linked"),
        ("rdc_new_driver.o", "bitcode has no registers yet"),
        ("spirv.hipfb", "SPIR-V has no registers yet.*Load a build"),
        ("no_gpu_code.o", "no AMD GPU code: it is an ELF object file for x86-64"),
    ],
)
def test_says_what_a_file_is_instead(name, words):
    with pytest.raises(ks.NoCodeError, match=f"{name}.*{words}"):
        sample(f"containers/{name}")


class TestKpack:
    def test_a_split_library_has_the_kernels_of_its_archives(self):
        assert len(sample("kpack/libdemo.so")) == 4
        assert set(sample("kpack/libdemo.so", arch="gfx90a").kernels["arch"]) == {"gfx90a"}

    def test_archives_with_and_without_features_both_count(self, tmp_path):
        shutil.copytree(SAMPLES / "kpack", tmp_path, dirs_exist_ok=True)
        (tmp_path / "demo_gfx1100.kpack").rename(tmp_path / "demo_gfx90a:xnack-.kpack")
        assert len(ks.load(tmp_path / "libdemo.so")) == 4

    def test_missing_archives_are_named(self, tmp_path):
        shutil.copy(SAMPLES / "kpack/libdemo.so", tmp_path)
        with pytest.raises(ks.NoCodeError, match=r"libdemo.so.*missing.*demo_@GFXARCH@\.kpack"):
            ks.load(tmp_path / "libdemo.so")

    def test_another_librarys_code_is_left_out(self, tmp_path):
        shutil.copytree(SAMPLES / "kpack", tmp_path, dirs_exist_ok=True)
        archive = tmp_path / "demo_gfx90a.kpack"
        archive.write_bytes(archive.read_bytes().replace(b"libdemo.so#", b"libelse.so#"))
        assert set(ks.load(tmp_path / "libdemo.so").kernels["arch"]) == {"gfx1100"}

    def test_library_and_archives_in_one_wheel(self):
        assert len(ks.load(zipped({path.name: path.read_bytes() for path in (SAMPLES / "kpack").iterdir()}))) == 4


class TestExtract:
    def test_writes_what_loads_the_same(self, tmp_path):
        lib = sample("containers/mixed_executable")
        again = ks.load(lib.extract(tmp_path / "new" / "folder"))
        assert again.kernels.drop(columns="file").equals(lib.kernels.drop(columns="file"))

    def test_stays_inside_the_folder(self, tmp_path):
        paths = load_quietly(zipped({"../../evil.co": OBJECT, "/etc/evil.co": OBJECT})).extract(tmp_path / "out")
        assert sorted(tmp_path.rglob("*.*")) == sorted(paths)
        assert {path.parent for path in paths} == {tmp_path / "out"}

    def test_never_overwrites_a_different_file_or_follows_a_link(self, tmp_path):
        lib = ks.load(OBJECT)
        (first,) = lib.extract(tmp_path / "out")
        assert lib.extract(tmp_path / "out") == [first]
        first.write_bytes(b"mine")
        (second,) = lib.extract(tmp_path / "out")
        assert (first.read_bytes(), second.read_bytes()) == (b"mine", OBJECT)
        second.unlink()
        second.symlink_to(tmp_path / "outside")
        lib.extract(tmp_path / "out")
        assert not (tmp_path / "outside").exists()


def test_a_bundle_too_large_for_memory_reads_the_same():
    padded = compressed(bundle(OBJECT) + bytes(100 << 20))
    assert ks.load(padded).kernels.equals(ks.load(compressed(bundle(OBJECT))).kernels)
