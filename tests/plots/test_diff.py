import matplotlib.pyplot as plt
import pytest

import kernscope as ks
from tests.support.builds import both_compilers, table


@pytest.fixture(scope="module")
def gemm():
    return ks.diff(*both_compilers("gemm"))


def words(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.texts]


def test_bars_are_the_totals(gemm):
    ax = gemm.plot()
    helped, hurt = ([bar.get_width() for bar in bars] for bars in ax.containers)
    assert (helped, hurt) == ((-gemm.totals["helped"]).tolist(), gemm.totals["hurt"].tolist())
    assert "1,862 → 2,253 (+21.00%)" in words(ax)


def test_old_against_new_marks_each_pair_and_names_the_worst(gemm):
    _, ax = plt.subplots()
    assert gemm.plot("vgprs", ax=ax) is ax
    marks = {points.get_label(): set(map(tuple, points.get_offsets().tolist())) for points in ax.collections}
    worse = gemm.table.query("delta_vgprs > 0")
    assert marks["worse"] == set(zip(worse["old_vgprs"], worse["new_vgprs"], strict=True))
    assert marks["better"] == {(68, 66)}
    assert "gemm_register_tiled<12>\n208 → 259, one of 2 kernels" in words(ax)
    assert len(plt.get_fignums()) == 1


def test_fewer_waves_are_the_worse_side(gemm):
    worse = next(points for points in gemm.plot("occupancy").collections if points.get_label() == "worse")
    assert worse.get_offsets().tolist() == [[2, 1]]


@pytest.mark.parametrize(("figure", "notice"), [(None, "no pairs"), ("vgprs", "No pair"), ("gprs", "No pair")])
def test_nothing_to_draw_is_said(figure, notice):
    assert notice in " ".join(words(ks.diff(table({}), table({"symbol": "other"})).plot(figure)))


def test_a_mistyped_figure_gets_a_suggestion(gemm):
    with pytest.raises(ks.UsageError, match="Did you mean vgprs"):
        gemm.plot("vgpr")
    assert not plt.get_fignums()
