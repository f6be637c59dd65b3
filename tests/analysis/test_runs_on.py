import struct
import subprocess

import pandas as pd
import pytest

import kernscope as ks
from kernscope.analysis import runs_on
from kernscope.hardware.targets import MACHINES
from tests.support import SAMPLES, load_quietly, sample
from tests.support.real import real_files

NUMBERS = {name: number for number, name in MACHINES.items()}
SETTINGS = {"xnack-": 0x200, "xnack+": 0x300, "sramecc-": 0x800, "sramecc+": 0xC00}


def code(target, version=5, generic_version=1):
    """Return a sample with its header rewritten for a target."""
    if target == "amdgcnspirv":
        return b"\x03\x02\x23\x07" + bytes(60)
    arch, *features = target.split(":")
    flags = NUMBERS[arch] + sum(SETTINGS[name] for name in features)
    if arch.endswith("generic"):
        version, flags = 6, flags | generic_version << 24
    image = bytearray((SAMPLES / "hsa/v6_wave32_wgp_gfx1030.hsaco").read_bytes())
    image[8] = version - 2
    struct.pack_into("<I", image, 48, flags)
    return bytes(image).replace(b"--gfx1030", b"--" + b"_" * 7)


def bundle(*targets, damaged=None, **options):
    ids = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in targets]
    images = [code(target, **options)[: 100 if target == damaged else None] for target in targets]
    head, at = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)), 4096
    for name, image in zip(ids, images, strict=True):
        head += struct.pack("<3Q", at, len(image), len(name)) + name
        at += len(image)
    return head.ljust(4096, b"\0") + b"".join(images) + bytes(-at % 4096)


def verdict(gpu, *targets, **options):
    (_, row), *others = load_quietly(bundle(*targets, **options)).runs_on(gpu).iterrows()
    assert not others
    return row


def test_rx_6600_needs_the_override_for_gfx1030_code():
    row = verdict("RX 6600", "gfx1030", "gfx90a")
    assert not row.loads
    assert row.code_object is pd.NA
    assert "No code for gfx1032, only for gfx90a and gfx1030" in row.reason
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0 makes it load, which does not make it correct" in row.reason
    assert (row.override, row.targets) == ("10.3.0", "gfx90a, gfx1030")


def test_generic_targets_go_by_table_not_by_prefix():
    assert verdict("gfx1152", "gfx11-generic", "gfx12-generic").target == "gfx11-generic"
    assert verdict("gfx1201", "gfx11-generic", "gfx12-generic").target == "gfx12-generic"
    assert not verdict("gfx1250", "gfx11-generic", "gfx12-generic").loads
    assert not verdict("gfx90a", "gfx9-generic", "gfx9-4-generic").loads
    assert verdict("gfx906", "gfx9-generic", "gfx9-4-generic").target == "gfx9-generic"


def test_v6_says_which_rocm_it_needs_and_the_way_out():
    row = verdict("gfx1030", "gfx1030", version=6)
    assert (row.loads, row.version) == (True, 6)
    assert "needs ROCm 6.3" in row.reason
    assert "build with -mcode-object-version=5" in row.reason
    assert "ROCm" not in verdict("gfx1030", "gfx1030", version=5).reason
    assert "--offload-arch=gfx1030 and -mcode-object-version=5" in verdict("gfx1030", "gfx10-3-generic").reason


@pytest.mark.parametrize(
    ("gpu", "taken"), [("gfx1100", "gfx1100"), ("gfx1101", "gfx11-generic"), ("gfx1201", "amdgcnspirv")]
)
def test_order_is_exact_then_generic_then_spirv(gpu, taken):
    lib = load_quietly(bundle("amdgcnspirv", "gfx11-generic", "gfx1100"))
    row = lib.runs_on(gpu).iloc[0]
    assert (row.loads, row.target, lib.code_objects.target[row.code_object]) == (True, taken, taken)


def test_generic_code_without_a_generic_version_is_refused():
    assert not verdict("gfx1100", "gfx11-generic", generic_version=0).loads


@pytest.mark.parametrize(
    ("gpu", "offered", "taken"),
    [
        ("MI210", ["gfx90a:xnack+", "gfx90a:xnack-"], "gfx90a:xnack-"),
        ("gfx90a:xnack+", ["gfx90a:xnack+", "gfx90a:xnack-"], "gfx90a:xnack+"),
        ("amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+", ["gfx90a"], "gfx90a"),
        ("MI210", ["gfx90a", "gfx90a:xnack-"], "gfx90a:xnack-"),
        ("MI210", ["gfx90a:sramecc-"], None),
        ("gfx90a:sramecc-", ["gfx90a:sramecc-"], "gfx90a:sramecc-"),
        ("gfx942", ["gfx942:xnack+", "gfx9-4-generic"], "gfx9-4-generic"),
        ("gfx942", ["gfx9-4-generic:xnack+"], None),
        ("gfx1030", ["gfx1030:xnack-"], None),
    ],
)
def test_pinned_features_must_be_the_gpus(gpu, offered, taken):
    row = verdict(gpu, *offered)
    assert (row.target if row.loads else None) == taken


def test_reason_names_only_the_features_that_were_assumed():
    assert "Assumes sramecc+ and xnack-, the usual setting" in verdict("MI210", "gfx90a").reason
    assert "Assumes sramecc+, the usual" in verdict("MI210:xnack+", "gfx90a").reason
    assert "Assumes" not in verdict("gfx90a:sramecc+:xnack-", "gfx90a").reason
    assert "HSA_XNACK=1" in verdict("MI210", "gfx90a:xnack+").reason


@pytest.mark.parametrize(
    ("gpu", "offered", "override"),
    [
        ("gfx1103", ["gfx1100", "gfx1102"], "11.0.2"),  # the same register file
        ("gfx1151", ["gfx1100"], "11.0.0"),
        ("gfx90c", ["gfx900:xnack-"], "9.0.0"),
        ("gfx1100", ["gfx1030", "gfx1201"], None),  # other instruction sets
        ("gfx942", ["gfx950", "gfx90a"], None),
    ],
)
def test_override_is_offered_only_for_relatives(gpu, offered, override):
    row = verdict(gpu, *offered)
    assert (None if pd.isna(row.override) else row.override) == override


def test_override_is_the_one_that_serves_the_whole_library():
    lib = load_quietly(bundle("gfx1100", "gfx1102") + bundle("gfx1100"))
    table = lib.runs_on("gfx1103")
    assert table.override.tolist() == ["11.0.0", "11.0.0"]
    assert "=11.0.0, which holds for the whole process, there is code in 2 of 2" in runs_on.report(table, "gfx1103")
    assert load_quietly(bundle("gfx1100") + bundle("gfx1103")).runs_on("gfx1103").override.isna().all()


def test_a_library_can_work_in_part():
    table = load_quietly(bundle("gfx1030", "gfx1100") + bundle("gfx1030")).runs_on("RX 7900 XTX")
    assert table.loads.tolist() == [True, False]
    assert table.place.tolist() == ["bundle 0", "bundle 1"]
    report = runs_on.report(table, "RX 7900 XTX")
    assert report.title == "Loads only in part on RX 7900 XTX (gfx1100): 1 of 2 bundles"
    assert "bundle 1" in report


@pytest.mark.parametrize(
    ("name", "gpu", "title"),
    [
        ("containers/libtwo_ccobs.so", "gfx1100", "Loads on gfx1100: 2 of 2 bundles"),
        ("kpack/libdemo.so", "gfx1100", "Loads on gfx1100: 2 of 2 bundles"),
        ("containers/libtwo_bundles.so", "gfx1201", "Does not load on gfx1201: 0 of 2 bundles"),
        ("containers/libraw_embedded.so", "gfx1100", "Loads only in part on gfx1100: 1 of 2 code objects"),
        (
            "hsa/v5_opencl_gfx1100.o",
            "gfx1100",
            "Cannot tell whether it loads on gfx1100: 0 of 1 code object, 1 unknown",
        ),
    ],
)
def test_titles(name, gpu, title):
    assert runs_on.report(sample(name).runs_on(gpu), gpu).title == title


def test_a_selection_answers_for_its_whole_bundles():
    lib = load_quietly(bundle("gfx1030", "gfx1100") + bundle("gfx1201"))
    assert lib.query("arch == 'gfx1030'").runs_on("gfx1100").target.tolist() == ["gfx1100"]
    with pytest.raises(ks.UsageError, match="holds no kernels"):
        lib.query("vgprs < 0").runs_on("gfx1100")


def test_damage_makes_the_answer_unknown_only_for_its_own_gpu():
    row = verdict("gfx1100", "gfx1030", "gfx1100", damaged="gfx1100")
    assert row.loads is pd.NA
    assert row.reason.startswith("Could not be read")
    assert verdict("gfx1030", "gfx1030", "gfx1100", damaged="gfx1100").loads
    lib = load_quietly(bundle("gfx1030") + bundle("gfx1030", damaged="gfx1030"))
    assert lib.runs_on("gfx1030").loads.tolist() == [True, pd.NA]


def test_targets_that_a_load_skipped_forbid_an_answer():
    with pytest.raises(ks.UsageError, match="left out the code for gfx1100"):
        ks.example(arch="gfx942").runs_on("gfx1100")


def test_a_processor_without_figures_loads_its_own_code():
    assert verdict("gfx1170", "gfx1170").loads
    assert "does not know gfx1170's generic target" in verdict("gfx1170", "gfx11-generic").reason


@pytest.mark.parametrize(
    ("gpu", "words"),
    [
        ("MI30X", "Did you mean .*MI300X"),
        ("gfx11-generic", "no GPU that ROCm runs on"),
        ("gfx1100:xnack+", "has no xnack setting"),
        ("gfx90a:xnack", "Unknown feature"),
        ("gfx90a:xnack+:xnack-", "twice"),
        (942, "with a string"),
    ],
)
def test_bad_gpus(gpu, words):
    with pytest.raises(ks.UsageError, match=words):
        ks.example().runs_on(gpu)


def test_every_sample_gets_a_reason_and_only_linked_hsa_code_loads():
    lib = sample("")
    for gpu in ("gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100"):
        table = lib.runs_on(gpu)
        assert table.reason.notna().all()
        chosen = lib.code_objects.loc[table.code_object[table.loads.fillna(False)]].query("format != 'spirv'")
        assert set(zip(chosen.format, chosen.abi, strict=True)) <= {("linked", "hsa")}
        assert set(lib.code_objects.file) <= set(table.file) | {str(SAMPLES / "kpack/demo_gfx90a.kpack")}


@pytest.mark.llvm
@pytest.mark.parametrize("offered", ["gfx90a", "gfx90a:xnack+", "gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", "gfx942"])
def test_agrees_with_clangs_bundler(offered, tmp_path):
    (tmp_path / "in").write_bytes(bundle(offered))
    for gpu in ("gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack+", "gfx90a:sramecc-:xnack+"):
        command = ["clang-offload-bundler-22", "--unbundle", "--type=o", "--input=in", "--output=out"]
        done = subprocess.run(
            [*command, f"--targets=hipv4-amdgcn-amd-amdhsa--{gpu}"], cwd=tmp_path, capture_output=True
        )
        assert verdict(gpu, offered).loads == (done.returncode == 0)


@pytest.mark.real
def test_rocsparse():
    lib = ks.load(real_files("rocsparse"))
    table = lib.runs_on("MI250X")
    assert (len(table), set(table.target), table.kernels.sum()) == (111, {"gfx90a:xnack-"}, 88_137 // 7)
    assert set(lib.runs_on("RX 6600").override) == {"10.3.0"}
