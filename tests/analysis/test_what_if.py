import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample
from tests.support.figures import kernel_with, kernel_without_sgprs, limiter_example, sample_kernels


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("name", ["embedding_lookup", "transpose", "nearest_centroid"])
def test_each_size_has_the_occupancy_of_that_launch(name, arch):
    kernel = limiter_example(name, arch)
    sizes = kernel.best_workgroup_sizes()
    launches = [kernel.launch(size) for size in sizes["workgroup_size"]]
    assert sizes["occupancy"].tolist() == [launch.occupancy for launch in launches]
    assert sizes["limiter"].tolist() == [launch.limiter for launch in launches]
    assert sizes["occupancy"].is_monotonic_decreasing
    assert sorted(sizes["workgroup_size"]) == list(
        range(kernel.wave_size, kernel.max_workgroup_size + 1, kernel.wave_size)
    )
    assert sizes.loc[sizes["is_current"], "workgroup_size"].tolist() == [kernel.workgroup_size]


def test_ties_share_a_rank_and_idle_lanes_break_them():
    sizes = kernel_with("gfx942", bound=200).best_workgroup_sizes()
    assert sizes[["rank", "workgroup_size", "occupancy", "idle_lanes"]].to_numpy().tolist() == [
        [1, 64, 8, 0],
        [1, 128, 8, 0],
        [2, 200, 8, 56],
        [3, 192, 7.5, 0],
    ]


def test_only_allowed_sizes_are_ranked_whatever_the_launch():
    assert kernel_with("gfx942", workgroup_size=320).launch(64).best_workgroup_sizes()["workgroup_size"].tolist() == [
        320
    ]
    assert limiter_example("vector_add").launch(512).best_workgroup_sizes()["workgroup_size"].max() == 256


def test_other_gpus_get_the_registers_used_not_the_padding():
    table = limiter_example("transpose").across_gpus(["MI300X", "gfx950", "RX 7900 XTX"])
    assert table["arch"].tolist() == ["gfx942", "gfx950", "gfx1100"]
    assert table["occupancy"].tolist() == [limiter_example("transpose", arch).occupancy for arch in table["arch"]]
    assert table["threads_per_cu"].tolist() == [3 * 256, 8 * 256, 7 * 256 / 2]


def test_agprs_are_added_separate_or_become_vgprs():
    table = kernel_with("gfx942", arch_vgprs=100, agprs=64).across_gpus(["gfx942", "gfx908", "gfx906", "gfx1100"])
    assert table["vgprs"].tolist() == [164, 100, 164, 164]
    assert table["occupancy"].tolist() == [3, 2, 1, 8]


def test_what_does_not_fit_cannot_launch():
    table = kernel_with("gfx950", lds_bytes=100_000).across_gpus(["gfx950", "gfx942"])
    assert table[["occupancy", "limiter"]].to_numpy().tolist() == [[1, "lds"], [0, "lds"]]
    assert kernel_with("gfx942", vgprs=300).across_gpus("gfx1100")["occupancy"].tolist() == [0]


def test_a_chosen_wave_size_is_kept_where_it_exists():
    kernel = sample("hsa/v6_wave64_cu_gfx1100.hsaco").kernel("saxpy")
    assert kernel.across_gpus(["gfx1201", "gfx942", "gfx1250"])["wave_size"].tolist() == [64, 64, 32]


def test_unrecorded_sgprs_leave_occupancy_unknown_where_they_can_bind():
    kernel = kernel_without_sgprs()
    assert kernel.across_gpus(["gfx900", "gfx1030"])["occupancy"].isna().tolist() == [True, False]


@pytest.mark.parametrize(("gpus", "words"), [(["MI301X"], "Did you mean"), ([], "at least one"), ([942], "a string")])
def test_bad_gpus(gpus, words):
    with pytest.raises(ks.UsageError, match=words):
        limiter_example("transpose").across_gpus(gpus)


def test_every_kind_of_sample_keeps_its_own_figure_or_says_why_not():
    for kernel in sample_kernels():
        if pd.isna(kernel.occupancy):
            for method in (kernel.across_gpus, kernel.best_workgroup_sizes, kernel.explore):
                with pytest.raises(ks.NotRecordedError, match="Occupancy is unknown"):
                    method()
        else:
            own = kernel.across_gpus().loc[kernel.arch]
            assert (own["occupancy"], own["limiter"]) == (kernel.occupancy, kernel.limiter)
            assert kernel.best_workgroup_sizes().query("is_current")["occupancy"].item() == kernel.occupancy
