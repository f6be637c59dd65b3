import subprocess

import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly
from tests.support.builds import EXAMPLES, both_compilers, library
from tests.support.real import real_files
from tools import llvm_reference

STATED = ["vgprs", "sgprs", "vgpr_spills", "sgpr_spills", "scratch_bytes", "lds_bytes"]


def readelf(bundle, folder):
    """Return {(symbol, processor): (figures, arguments)}, from LLVM's tools alone."""
    bundler = ["clang-offload-bundler-22", "--type=o", f"--input={bundle}"]
    kernels = {}
    for target in subprocess.check_output([*bundler, "--list"], text=True).split():
        if "gfx" in target:
            subprocess.run([*bundler, "--unbundle", f"--targets={target}", f"--output={folder / 'o'}"], check=True)
            text = subprocess.check_output(["llvm-readelf-22", "--notes", folder / "o"], text=True)
            for kernel, args in llvm_reference.kernels_in(text):
                figures = {name: int(kernel[key]) for key, name in llvm_reference.KERNEL_KEYS.items() if key in kernel}
                layout = [[arg[key] for key in llvm_reference.ARG_KEYS] for arg in args]
                kernels[kernel[".name"], target.rpartition("-")[2]] = figures, layout
    return kernels


@pytest.mark.llvm
@pytest.mark.parametrize("name", ["gemm", "kernargs", "limiters", "spills"])
def test_clang_19_against_clang_22_agrees_with_llvm_readelf(name, tmp_path):
    paths = EXAMPLES / "clang-19" / f"{name}.hipfb", EXAMPLES / f"{name}.hipfb"
    old, new = (readelf(path, tmp_path) for path in paths)
    table = ks.diff(*paths).table.set_index(["symbol", "arch"])
    assert sorted(table.index) == sorted(old.keys() | new.keys())
    assert set(table.index[table["status"] == "added"]) == new.keys() - old.keys()
    assert len(old) >= 20
    for key, (before, old_layout) in old.items():
        (after, new_layout), row = new[key], table.loc[key]
        for figure in (*STATED, "kernarg_bytes"):
            expected = [before[figure], after[figure], after[figure] - before[figure]]
            assert [row[f"{side}_{figure}"] for side in ("old", "new", "delta")] == expected
        steps = [after[figure] - before[figure] for figure in STATED]
        assert row["status"] == ("hurt" if max(steps) > 0 else "helped" if min(steps) < 0 else "same")
        assert row["layout_changed"] == (old_layout != new_layout)


@pytest.mark.parametrize("folder", ["hsa", "graphics", "text", "containers", "kpack", "triton", "."])
def test_a_library_against_itself_is_all_the_same(folder):
    lib = load_quietly(SAMPLES / folder)
    found = ks.diff(lib, lib)
    assert found.table["status"].tolist() == ["same"] * len(lib)
    assert found.table["old_row"].equals(found.table["new_row"])
    assert not found.table["changes"].any()
    assert not found.needs_attention


@pytest.mark.real
@pytest.mark.parametrize("name", ["rocsparse", "aiter"])
def test_a_real_library_against_its_shuffled_table_is_all_the_same(name):
    lib = load_quietly(real_files(name))
    table = ks.diff(lib.kernels.sample(frac=1, random_state=0), lib).table
    assert len(table) == len(lib)
    assert set(table["status"]) == {"same"}


@pytest.mark.real
def test_two_processors_of_a_real_library_agree_with_a_plain_join():
    lib = ks.load(real_files("rocsparse"), arch=["gfx908", "gfx90a:xnack-"])
    kernels = lib.kernels.join(lib.code_objects["bundle"], on="code_object")
    old, new = (kernels[kernels["arch"] == arch] for arch in ("gfx908", "gfx90a"))
    joined = old.merge(new, on=["symbol", "bundle"], validate="1:1")
    totals = ks.diff(lib, lib, old_arch="gfx908", new_arch="gfx90a").totals
    for name in STATED:
        step = joined[f"{name}_y"] - joined[f"{name}_x"]
        assert totals.loc[name, ["pairs", "helped", "hurt"]].tolist() == [12591, (step < 0).sum(), (step > 0).sum()]


def test_it_takes_whatever_load_takes():
    old, new = EXAMPLES / "clang-19/gemm.hipfb", EXAMPLES / "gemm.hipfb"
    title = "Old against new: 14 hurt, 3 helped, 11 same, 7 added"
    for sources in [(old, str(new)), (old.read_bytes(), [new]), (ks.load(old).kernels, str(EXAMPLES / "gem*.hipfb"))]:
        assert ks.diff(*sources).summary().title == title


def test_arch_narrows_libraries_and_tables_alike():
    old, new = both_compilers("gemm")
    assert set(ks.diff(old.kernels, new, arch=["MI300X", "gfx1100"]).table["arch"]) == {"gfx942", "gfx1100"}
    with pytest.raises(ks.UsageError, match="no kernels for gfx950, only for gfx1100"):
        ks.diff(old, new, arch="gfx950")
    with pytest.raises(ks.UsageError, match="both old_arch and new_arch"):
        ks.diff(old, new, old_arch="gfx942")


def test_a_row_leads_to_its_two_kernels():
    old, new = both_compilers("gemm")
    found = ks.diff(old.kernels, new)
    assert [kernel.vgprs for kernel in found.pair(0)] == [208, 259]
    assert found.pair(found.table.query("status == 'added'").index[0]).old is None
    with pytest.raises(ks.UsageError, match="no row 99"):
        found.pair(99)


def test_the_table_is_safe_to_change():
    found = ks.diff(*both_compilers("gemm"))
    table = found.table
    table.loc[0, "new_vgprs"] = 1
    assert found.table.loc[0, "new_vgprs"] == 259


def test_empty_selections_are_said_to_be_empty():
    lib = ks.example("gemm")
    none = lib.query("vgprs > 999")
    assert set(ks.diff(lib, none).table["status"]) == {"removed"}
    assert "Nothing was compared: the new build has no kernels" in ks.diff(lib, none).summary()
    assert ks.diff(none, none).table.empty
    assert ks.diff(none, none).needs_attention


def test_a_build_log_needs_its_processor_named():
    log, code = SAMPLES / "text/remarks_llvm22.txt", SAMPLES / "text/llvm22_v6_gfx942.s"
    assert "the old build names no processor" in ks.diff(load_quietly(log), code).summary()
    assert ks.diff(log, code, arch="gfx942").table["paired_by"].tolist() == ["symbol"] * 4


def test_a_file_that_broke_is_not_just_removed_kernels(tmp_path):
    (tmp_path / "cut.hipfb").write_bytes((EXAMPLES / "spills.hipfb").read_bytes()[:500])
    good = EXAMPLES / "gemm.hipfb"
    found = ks.diff([good, EXAMPLES / "spills.hipfb"], load_quietly([good, tmp_path / "cut.hipfb"]))
    assert found.needs_attention
    assert "1 problem in the new build. cut.hipfb" in found.summary()


def test_two_files_that_broke_alike_need_attention(tmp_path):
    good = EXAMPLES / "gemm.hipfb"
    for name in "ab":
        (tmp_path / name).write_bytes((EXAMPLES / "spills.hipfb").read_bytes()[:40])
    assert ks.diff(load_quietly([good, tmp_path / "a"]), load_quietly([good, tmp_path / "b"])).needs_attention


@pytest.mark.parametrize(
    ("added", "is_finding"), [({}, False), ({"vgpr_spills": 1}, True), ({"lds_bytes": 1 << 17}, True)]
)
def test_an_added_kernel_in_trouble_needs_attention(added, is_finding):
    assert ks.diff(library({"k": {}}), library({"k": {}, "added": added})).needs_attention == is_finding
