import struct

import numpy as np
import pandas as pd
import pytest

import kernscope as ks
from kernscope.hardware.processors import PROCESSORS
from tests.support import SAMPLES, load_quietly, sample
from tests.support.check_values import CHECK_VALUES

CUTS = {"vgprs": "vgprs_to_cut", "sgprs": "sgprs_to_cut", "lds_bytes": "lds_bytes_to_cut"}


@pytest.mark.parametrize(("arch", "figures", "waves", "compilers", "limiter"), CHECK_VALUES)
def test_check_values(arch, figures, waves, compilers, limiter):
    table = ks.occupancy(arch, **figures)
    assert table[["occupancy", "compiler_occupancy", "limiter"]].values.tolist() == [[waves, compilers, limiter]]


def test_arrays_are_broadcast_and_equal_the_scalars():
    archs, vgprs, sizes = ["gfx906", "MI300X", "rx 7900 xtx"], [24, 100, 200], [64, 320]
    table = ks.occupancy(np.array(archs)[:, None, None], np.array(vgprs)[:, None], 40, 9000, sizes)
    singly = [ks.occupancy(arch, count, 40, 9000, size) for arch in archs for count in vgprs for size in sizes]
    assert table.astype(str).values.tolist() == pd.concat(singly).astype(str).values.tolist()
    assert table.arch.unique().tolist() == ["gfx906", "gfx942", "gfx1100"]


@pytest.mark.parametrize("vgprs", [range(64, 66), np.array([64, 65], np.uint8), [64.0, 65.0], pd.array([64, 65])])
def test_any_array_of_whole_numbers(vgprs):
    assert ks.occupancy("gfx942", vgprs).occupancy.tolist() == [8, 7]


def test_no_figures_give_no_rows():
    assert ks.occupancy("gfx942", []).columns.equals(ks.occupancy("gfx942", 1).columns)


def test_a_librarys_columns_give_its_own_occupancy():
    k = ks.example("limiters").kernels
    again = ks.occupancy(k.arch, k.allocated_vgprs, k.allocated_sgprs.fillna(0), k.lds_bytes, k.workgroup_size)
    assert again[["occupancy", "limiter"]].equals(k[["occupancy", "limiter"]])


@pytest.mark.parametrize(
    ("arch", "plain", "accumulators", "total", "waves"),
    [
        ("gfx908", 60, 64, 64, 4),  # two files: the larger count binds
        ("gfx90a", 61, 64, 128, 4),  # one file: AGPRs start at a multiple of 4
        ("gfx90a", 65, 64, 132, 3),
        ("gfx90a", 61, 0, 61, 8),
        ("gfx942", 256, 256, 512, 1),
        ("gfx942", 257, 0, 257, 0),  # no instruction can name v256
    ],
)
def test_agprs(arch, plain, accumulators, total, waves):
    row = ks.occupancy(arch, arch_vgprs=plain, agprs=accumulators).iloc[0]
    assert (row.vgprs, row.occupancy) == (total, waves)


@pytest.mark.parametrize(
    ("arch", "figures", "limiter"),
    [
        ("gfx942", {"vgprs": 513}, "vgpr"),
        ("gfx942", {"vgprs": 129, "workgroup_size": 1024}, "vgpr"),
        ("gfx1100", {"vgprs": 257}, "vgpr"),
        ("gfx942", {"lds_bytes": 65_537}, "lds"),
        ("gfx942", {"lds_bytes": 2**32 - 1, "dynamic_lds_bytes": 2**32 - 1}, "lds"),
        ("gfx600", {"lds_bytes": 32_769}, "lds"),
        ("gfx942", {"workgroup_size": 1025}, "workgroup_size"),
    ],
)
def test_what_cannot_launch_has_occupancy_0(arch, figures, limiter):
    assert ks.occupancy(arch, **figures)[["occupancy", "limiter"]].values.tolist() == [[0, limiter]]


def test_wave64_on_rdna():
    assert ks.occupancy("gfx1100", 96, wave_size=[32, 64]).occupancy.tolist() == [16, 8]


@pytest.mark.parametrize(
    ("arch", "figures", "words"),
    [
        ("gfx924", {}, "Did you mean .*gfx942"),
        ("RX 7900 XXT", {}, "Did you mean .*RX 7900 XT"),
        ("gfx1170", {}, "no occupancy figures for gfx1170"),
        (942, {}, "with a string"),
        (None, {}, "with a string"),
        ("gfx942", {"vgprs": -1}, "vgprs takes whole numbers from 0"),
        ("gfx942", {"vgprs": 1.5}, "whole numbers"),
        ("gfx942", {"vgprs": "64"}, "whole numbers"),
        ("gfx942", {"vgprs": True}, "whole numbers"),
        ("gfx942", {"vgprs": [1, [2, 3]]}, "whole numbers"),
        ("gfx942", {"sgprs": [1, np.nan, np.inf]}, "sgprs takes"),
        ("gfx942", {"sgprs": pd.array([1, None])}, "sgprs takes"),
        ("gfx942", {"arch_vgprs": -1}, "arch_vgprs takes"),
        ("gfx942", {"workgroup_size": 0}, "from 1 up"),
        ("gfx942", {"vgprs": 8, "agprs": 8}, "vgprs is the total"),
        ("gfx1100", {"agprs": 8}, "has no AGPRs"),
        ("gfx942", {"wave_size": 32}, "no wave size 32"),
        ("gfx1100", {"wgp_mode": "cu"}, "True or False"),
        ("gfx942", {"vgprs": [1, 2], "sgprs": [1, 2, 3]}, r"vgprs \(2,\), sgprs \(3,\)"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_arguments(arch, figures, words):
    with pytest.raises(ks.UsageError, match=words):
        ks.occupancy(arch, **figures)


MODES = [
    (p.name, wave_size, wgp_mode)
    for p in {(p.unit(), p.wave_sizes): p for p in PROCESSORS.values()}.values()
    for wave_size in p.wave_sizes
    for wgp_mode in ([True, False] if p.has_wgp else [True])
]


@pytest.mark.parametrize(("arch", "wave_size", "wgp_mode"), MODES)
def test_the_next_step_is_reached_by_its_cuts_and_by_no_less(arch, wave_size, wgp_mode):
    rng, p, n = np.random.default_rng(1), PROCESSORS[arch], 4000
    fixed = {"workgroup_size": rng.integers(1, 1025, n) >> rng.integers(0, 3, n) | 1, "wave_size": wave_size}
    figures = {
        name: rng.integers(0, most * 1.1, n) >> rng.integers(0, 5, n)
        for name, most in (("vgprs", p.max_vgprs), ("sgprs", p.max_sgprs), ("lds_bytes", p.max_lds))
    }

    def waves(**figures):
        return ks.occupancy(arch, **figures, **fixed, wgp_mode=wgp_mode)

    now = waves(**figures)
    has_next, goal = now.next_occupancy.notna(), now.next_occupancy
    cuts = {name: now[column].to_numpy(int, na_value=0) for name, column in CUTS.items()}
    cut = {name: figures[name] - cuts[name] for name in CUTS}
    assert has_next.sum() > n / 4
    assert (waves(**cut).occupancy == goal)[has_next].all()
    assert (sum(cuts.values()) > 0)[has_next].all()
    for name in CUTS:
        one_less = waves(**cut | {name: cut[name] + 1})
        assert (one_less.occupancy == now.occupancy)[cuts[name] > 0].all()
    assert (waves().occupancy == now.occupancy)[~has_next].all()  # without a next step, no cut helps


def test_the_next_step_can_be_several_workgroups():
    row = ks.occupancy("gfx942", 65, workgroup_size=64).iloc[0]  # a wave more on each of four SIMDs
    assert (row.occupancy, row.vgprs_to_cut, row.next_occupancy) == (7, 1, 8)


def test_padded_registers_cost_no_cut():
    k = ks.example("limiters").kernel("histogram", arch="gfx942")
    assert (k.limiter, k.allocated_vgprs, k.vgprs_to_cut, k.next_occupancy) == ("lds", 176, 0, 3)
    assert k.lds_bytes - k.lds_bytes_to_cut == 65_536 // 3 // 512 * 512


def test_processors():
    table = ks.processors()
    assert table.loc["gfx950", ["max_occupancy", "lds_bytes", "products"]].tolist() == [8, 163_840, "MI350X, MI355X"]
    assert ks.occupancy(table.index, workgroup_size=256).occupancy.tolist() == table.max_occupancy.tolist()


def test_an_unknown_processor_keeps_its_rows_with_na_occupancy():
    image = bytearray((SAMPLES / "hsa/v5_hip_gfx942.hsaco").read_bytes())
    struct.pack_into("<I", image, 48, 0xFE)
    lib = load_quietly(bytes(image).replace(b"gfx942", b"gfx9ff"))
    for kernels in (lib.kernels, lib.launch(128, 1024).kernels):
        assert kernels.vgprs.tolist() == sample("hsa/v5_hip_gfx942.hsaco").kernels.vgprs.tolist()
        unknown = ["occupancy", "compiler_occupancy", "limiter", "max_occupancy", "next_occupancy", *CUTS.values()]
        assert kernels[unknown].isna().all(axis=None)


class TestLaunch:
    @pytest.fixture
    def lib(self):
        return ks.example("gemm", arch="gfx942")

    def test_sizes_without_a_launch(self, lib):
        sizes = ["workgroup_size", "workgroup_size_source"]
        assert lib.kernels[sizes].values.tolist()[:2] == [[256, "assumed"], [256, "maximum"]]
        assert "required" in set(sample("hsa/v5_opencl_gfx1100.o").kernels.workgroup_size_source)

    def test_changes_occupancy_but_not_the_compilers_figure_or_the_original(self, lib):
        before, after = lib.kernels, lib.launch(320, dynamic_lds_bytes=21_800).kernels
        assert after.loc[0, ["occupancy", "limiter", "workgroup_size_source"]].tolist() == [2.5, "lds", "launch"]
        assert after.lds_bytes.equals(before.lds_bytes + 21_800)
        assert after.compiler_occupancy.equals(before.compiler_occupancy)
        pd.testing.assert_frame_equal(lib.kernels, before)

    def test_with_no_figures_changes_nothing_in_any_sample(self):
        lib = sample("")
        pd.testing.assert_frame_equal(lib.launch().kernels, lib.kernels)

    def test_beyond_the_bound_or_off_the_required_size_cannot_start(self, lib):
        assert lib.launch(257).kernels.occupancy.gt(0).tolist() == (lib.kernels.max_workgroup_size == 1024).tolist()
        fixed = sample("hsa/v5_opencl_gfx1100.o").query("required_workgroup_size > 0").kernel()
        assert fixed.launch(fixed.required_workgroup_size).occupancy > 0
        assert fixed.launch(fixed.required_workgroup_size // 2).occupancy == 0

    def test_later_figures_replace_only_their_own(self, lib):
        k = lib.launch(128, 4096).launch(dynamic_lds_bytes=512).kernel(0)
        assert (k.workgroup_size, k.lds_bytes, k.launch(64).lds_bytes) == (128, 512, 512)

    def test_tuples_are_dimensions_and_series_go_by_label(self, lib):
        assert set(lib.launch((16, 4, 2)).kernels.workgroup_size) == {128}
        sizes = pd.Series([64, 128, 192], [6, 5, 4])
        assert lib.query("index > 4").launch(sizes).kernels.workgroup_size.to_dict() == {5: 128, 6: 64}

    @pytest.mark.parametrize(
        ("options", "words"),
        [
            ({"workgroup_size": 0}, "from 1 up"),
            ({"workgroup_size": [64, 64]}, "one for each of the 7"),
            ({"workgroup_size": (64,) * 7}, "give a list"),
            ({"workgroup_size": (2**31, 2**31, 4)}, "whole numbers"),
            ({"workgroup_size": pd.Series([64])}, "whole numbers"),
            ({"dynamic_lds_bytes": -1}, "from 0 up"),
            ({"wave_size": 16}, "32 or 64"),
        ],
    )
    def test_bad_arguments(self, lib, options, words):
        with pytest.raises(ks.UsageError, match=words):
            lib.launch(**options)
