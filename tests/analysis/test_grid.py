import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample


@pytest.fixture(scope="module")
def gemm():
    return ks.example("gemm")


@pytest.mark.parametrize(
    ("workgroups", "rounds", "fill"),
    [(1, 1, 1 / 2432), (2432, 1, 1), (2433, 2, 1 / 2432), ((64, 57), 2, 0.5), (4864, 2, 1)],
)
def test_mi300x_holds_8_small_workgroups_on_each_of_304_cus(gemm, workgroups, rounds, fill):
    k = gemm.launch(256, workgroups=workgroups, gpu="MI300X").kernel("gemm_naive", arch="gfx942")
    assert (k.compute_units, k.resident_workgroups, k.rounds, k.last_round_fill) == (304, 2432, rounds, fill)


@pytest.mark.parametrize(
    ("name", "lds", "at_once"),
    [
        ("hsa/v6_wave32_wgp_gfx1030.hsaco", 0, 40 * 8),  # 40 WGPs of 64 slots; 8 waves each
        ("hsa/v6_wave32_wgp_gfx1030.hsaco", 40_000, 40 * 3),  # three fit in a WGP's 128 KiB
        ("hsa/v6_wave64_cu_gfx1100.hsaco", 0, 96 * 8),  # 96 CUs of 32 slots; 4 waves each
        ("hsa/v6_wave64_cu_gfx1100.hsaco", 40_000, 96 * 1),  # one fits in a CU's 64 KiB
    ],
)
def test_rdna_counts_wgps_or_cus(name, lds, at_once):
    gpu = "RX 6900 XT" if "1030" in name else "RX 7900 XTX"
    lib = sample(name).query("static_lds_bytes == 0 and vgprs < 40 and max_workgroup_size >= 256")
    assert set(lib.launch(256, lds, gpu=gpu).kernels.resident_workgroups) == {at_once}


def test_kernels_for_other_gpus_and_impossible_launches_have_no_rounds(gemm):
    kernels = gemm.launch(1024, workgroups=100, gpu="MI300X").kernels
    assert kernels.rounds.notna().tolist() == ((kernels.arch == "gfx942") & (kernels.occupancy > 0)).tolist()
    assert kernels.rounds.notna().sum() == 2
    assert kernels.last_round_fill.isna().equals(kernels.rounds.isna())


def test_a_later_launch_keeps_the_grid_and_works_it_out_again(gemm):
    first = gemm.query("name == 'gemm_naive' and arch == 'gfx942'").launch(256, workgroups=2432, gpu="MI300X")
    assert first.launch(512).kernel().rounds == 2
    assert first.kernel().launch(dynamic_lds_bytes=65536).rounds == 8
    assert first.launch(workgroups=5000).kernel().rounds == 3
    assert first.launch(gpu="MI300A").kernel().resident_workgroups == 228 * 8
    assert first.kernel().rounds == 1
    assert "Rounds" in first.kernel().summary().to_html()


def test_a_grid_for_each_kernel(gemm):
    lib = gemm.query("arch == 'gfx942'")
    grids = pd.Series(range(1, 8), lib.kernels.index)
    assert lib.launch(workgroups=grids[::-1], gpu="MI300X").kernels.workgroups.tolist() == list(range(1, 8))


def test_compute_units_describe_a_partition(gemm):
    for gpu in ("gfx942", "MI300X"):
        k = gemm.launch(256, workgroups=304, gpu=gpu, compute_units=38).kernel("gemm_naive", arch="gfx942")
        assert (k.rounds, k.last_round_fill) == (1, 1)


def test_generic_code_takes_the_gpus_own_processor():
    lib = sample("hsa/v6_hip_gfx11-generic.hsaco").launch(workgroups=10, gpu="RX 7900 XTX")
    assert set(zip(lib.kernels.arch, lib.kernels.target, strict=True)) == {("gfx1100", "gfx11-generic")}
    assert set(lib.launch(gpu="Radeon 780M").kernels.arch) == {"gfx1103"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"workgroups": 10}, "name the GPU"),
        ({"compute_units": 10}, "name the GPU"),
        ({"workgroups": 10, "gpu": "gfx942"}, r"name a product \(MI300A, MI300X and MI325X\), or give compute_units"),
        ({"workgroups": 10, "gpu": "MI100"}, "No kernel here is built for MI100"),
        ({"workgroups": 0, "gpu": "MI300X"}, "from 1 up"),
        ({"workgroups": 1, "gpu": "MI300X", "compute_units": 0}, "from 1 up"),
        ({"workgroups": 1, "gpu": "MI30X"}, "Did you mean"),
    ],
)
def test_bad_arguments(gemm, options, words):
    with pytest.raises(ks.UsageError, match=words):
        gemm.launch(**options)


def test_every_sample_has_rounds_where_it_has_occupancy_on_that_gpu():
    lib = sample("")
    kernels = lib.launch(workgroups=10_000, gpu="MI25").kernels
    assert (
        kernels.rounds.notna().tolist() == ((kernels.arch == "gfx900") & (kernels.occupancy > 0)).fillna(False).tolist()
    )
    assert kernels.arch.astype(object).equals(lib.kernels.arch.astype(object))
