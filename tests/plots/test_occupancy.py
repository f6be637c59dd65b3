import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import kernscope as ks
from tests.support.figures import kernel_with, limiter_example, sample_kernels


def line(ax, name):
    (found,) = [each for each in ax.lines if each.get_label() == f"_{name}"]
    return found.get_xydata()


def words(ax):
    return [text.get_text() for text in ax.texts]


def height_at(steps, x):
    return steps[np.searchsorted(steps[:, 0], x), 1].tolist()


@pytest.mark.parametrize("arch", ["gfx906", "gfx950", "gfx1100"])
def test_each_curve_is_the_table_at_every_value(arch):
    figures = {"vgprs": 40, "sgprs": 50, "lds_bytes": 6000, "workgroup_size": 256}
    panels = kernel_with(arch, **figures, bound=1024).plot_occupancy()
    values = [np.arange(1, 257), np.arange(1, 105), np.arange(0, 65537, 97), np.arange(1, 1025)]
    for ax, name, x, scale in zip(panels, figures, values, (1, 1, 1024, 1), strict=True):
        expected = ks.occupancy(arch, **figures | {name: x})["occupancy"].tolist()
        assert height_at(line(ax, "allowed"), x / scale) == expected


def test_marks_the_kernel_the_limiter_and_the_next_step():
    vgpr, sgpr, lds, size = limiter_example("transpose").plot_occupancy()
    dots = [line(ax, "kernel").tolist() for ax in (vgpr, sgpr, lds, size)]
    assert dots == [[[10, 3]], [[20, 3]], [[16.25, 3]], [[256, 3]]]
    assert line(lds, "goal").tolist() == [[16, 4]]
    assert words(lds) == ["−256 B → 4 waves", "16,640 B of LDS: the limiter"]
    assert not line(vgpr, "goal").size


def test_a_tie_says_that_one_cut_is_not_enough():
    vgpr, _, lds, _ = kernel_with("gfx942", vgprs=128, lds_bytes=16384).plot_occupancy(title=False)
    assert (words(vgpr)[0], words(lds)[0]) == ("−32 (and LDS) → 5 waves", "−3,584 B (and VGPRs) → 5 waves")


def test_a_new_build_would_lose_the_padding():
    *_, lds, size = limiter_example("transpose").plot_occupancy()
    assert height_at(line(lds, "allowed"), [4]) == [8]
    assert line(size, "allowed")[-1, 0] == 256
    assert height_at(line(size, "barred"), [1024]) == [8]


def test_padding_that_binds_is_where_the_kernel_stands():
    vgpr = kernel_with("gfx942", vgprs=10, padded_vgprs=176).plot_occupancy(title=False)[0]
    assert line(vgpr, "kernel").tolist() == [[176, 2]]
    assert words(vgpr)[0] == "unpadded (10 used) → 3 waves"


def test_a_required_size_allows_no_smaller_one():
    size = kernel_with("gfx942", workgroup_size=200).plot_occupancy()[3]
    assert line(size, "allowed").tolist() == [[200, 8]]


def test_too_much_lds_stays_inside_the_chart():
    lds = kernel_with("gfx942", dynamic_lds_bytes=10**9).plot_occupancy()[2]
    assert line(lds, "kernel").tolist() == [[64, 0]]
    assert lds.get_xlim()[1] < 66


def test_draws_into_the_axes_given():
    kernel, four = limiter_example("transpose"), Figure().subplots(2, 2)
    assert kernel.plot_occupancy(ax=four).tolist() == four.ravel().tolist()
    figure = Figure()
    assert kernel.plot_occupancy(ax=figure.subplots()).tolist() == figure.axes
    with pytest.raises(ks.UsageError, match="four axes"):
        kernel.plot_occupancy(ax=Figure().subplots(1, 3))


def test_every_kind_of_sample_is_drawn_or_says_why_not():
    for kernel in sample_kernels():
        panels = kernel.plot_occupancy(ax=Figure(), title=False)
        if pd.isna(kernel.occupancy):
            assert words(panels[0])[0].startswith("Occupancy is unknown")
        else:
            assert {line(ax, "kernel")[0, 1] for ax in panels} == {kernel.occupancy}
