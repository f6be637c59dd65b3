from collections import Counter

import pandas as pd
import pytest
from matplotlib.figure import Figure

from kernscope.plots.compute_unit import WORKGROUP_COLOURS
from tests.support.figures import kernel_with, limiter_example, sample_kernels


def boxes(ax, *fills):
    """Return the left edge, width and row of each box with one of these fills."""
    paths = [patch.get_path() for patch in ax.patches if patch.get_label()[1:] in fills]
    return [(a[0], b[0] - a[0], a[1]) for path in paths for a, b, *_ in path.vertices.reshape(-1, 5, 2)]


def inside(box, frame):
    return box[2] == frame[2] and frame[0] - 1e-9 <= box[0] and box[0] + box[1] <= frame[0] + frame[1] + 1e-9


def words(ax):
    return [text.get_text() for text in ax.texts]


def test_waves_are_numbered_and_coloured_by_workgroup():
    ax = kernel_with("gfx942", workgroup_size=320).plot_compute_unit()
    assert Counter(word for word in words(ax) if word.isdigit()) == dict.fromkeys("123456", 5)
    slots = boxes(ax, "free")[:32]
    assert [sum(box in slots for box in boxes(ax, colour)) for colour in WORKGROUP_COLOURS] == [5] * 6
    assert "30 used by 6 workgroups, 2 free" in words(ax)


def test_bars_are_to_scale():
    ax = limiter_example("transpose").plot_compute_unit()
    vgprs, lds = boxes(ax, "free")[32], boxes(ax, "free")[-1]

    def amounts(frame, capacity):
        parts = (WORKGROUP_COLOURS, ["rounding"], ["padding"])
        return [sum(box[1] for box in boxes(ax, *part) if inside(box, frame)) / frame[1] * capacity for part in parts]

    assert amounts(vgprs, 512) == pytest.approx([3 * 10, 3 * 6, 3 * 120])
    assert amounts(lds, 65536) == pytest.approx([3 * 16640, 3 * 256, 0])
    assert "49,920 used, 768 rounding, 14,848 free" in words(ax)


def test_cu_mode_has_two_simds_and_half_the_lds():
    ax = kernel_with("gfx1100", wgp_mode=False).plot_compute_unit()
    assert {"Wave slots of one CU: 2 × 16", "LDS: 65,536 bytes"} <= set(words(ax))
    assert not any("SGPR" in word for word in words(ax))


def test_a_kernel_that_cannot_launch_leaves_it_empty():
    assert not boxes(limiter_example("transpose").launch(512).plot_compute_unit(), *WORKGROUP_COLOURS, "rounding")


def test_every_kind_of_sample_fits_its_unit_or_says_why_not():
    for kernel in sample_kernels():
        ax = kernel.plot_compute_unit(ax=Figure())
        if pd.isna(kernel.occupancy):
            assert words(ax)[0].startswith("Occupancy is unknown")
            continue
        simds, frames = sum(word.startswith("SIMD") for word in words(ax)), boxes(ax, "free")
        assert sum(word.isdigit() for word in words(ax)) == kernel.occupancy * simds
        for box in boxes(ax, *WORKGROUP_COLOURS, "rounding", "padding"):
            assert any(inside(box, frame) for frame in frames)
