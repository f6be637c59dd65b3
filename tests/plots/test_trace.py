import io
import itertools

import matplotlib.pyplot as plt
import pytest

import kernscope as ks
from tests.support import traces
from tests.support.traces import Call, call_of


@pytest.fixture(scope="module")
def lib():
    return ks.example("gemm", arch="gfx942")


def texts(ax):
    ax.figure.savefig(io.BytesIO())
    return [text.get_text() for text in ax.texts]


def test_a_dot_for_each_kernel_with_its_grids_added_up(lib, tmp_path):
    naive, tiled = call_of(lib.kernel("gemm_naive")), call_of(lib.kernel("tiled<8>"), grid=(256 * 1824, 1, 1))
    calls = [naive._replace(ns=3000), naive._replace(ns=3000, grid=(256, 1, 1)), tiled._replace(ns=4000)]
    ax = lib.plot_trace(traces.database(tmp_path / "db", calls))
    assert ax.collections[-1].get_offsets().tolist() == [[8, 6], [4, 4]]
    assert ax.get_ylabel() == "Total time (µs)"
    assert "60% · 8 waves at 256 threads · 2 launch shapes" in texts(ax)
    assert "40% · 4 waves at 256 threads · 2 rounds, last 50% full" in texts(ax)


def test_unmatched_time_is_shown_and_names_stay_text(lib, tmp_path):
    ax = lib.plot_trace(traces.v3_csv(tmp_path / "csv", [call_of(lib.kernel("gemm_naive")), Call(r"$\nope$", ns=3000)]))
    assert ax.collections[-1].get_offsets()[0][0] == ax.get_xticks()[-1]
    assert ax.get_xticklabels()[-1].get_text() == "unknown"
    assert {r"\$\nope\$", "75% · not in this library"} <= set(texts(ax))


def test_equal_dots_do_not_cover_each_other(lib, tmp_path):
    ax = lib.plot_trace(traces.v3_csv(tmp_path / "csv", [Call(f"k{number}") for number in range(20)]))
    across = sorted(ax.transData.transform(ax.collections[-1].get_offsets())[:, 0] * 72 / ax.figure.dpi)
    assert len(across) == 8
    assert min(right - left for left, right in itertools.pairwise(across)) > 12


def test_takes_rows_of_the_table_and_given_axes(lib, tmp_path):
    table = lib.join_trace(traces.v3_csv(tmp_path / "csv", [call_of(k, ns=k.vgprs) for k in lib]))
    before, (_, ax) = table.copy(), plt.subplots()
    assert lib.plot_trace(table[table.limiter == "vgpr"], ax=ax) is ax
    assert ax.collections[-1].get_offsets().tolist() == [[1, 259], [4, 102], [7, 66]]
    assert table.equals(before)
    with pytest.raises(ks.UsageError, match="join_trace"):
        lib.plot_trace(lib.kernels)


def test_says_when_there_is_nothing_to_draw(lib, tmp_path):
    assert "The trace has no kernel calls." in texts(lib.plot_trace(traces.v3_csv(tmp_path / "csv", [])))
    untimed = traces.rocprof_csv(tmp_path / "csv", [Call("k")], timestamps=False)
    assert "The trace records no times." in texts(lib.plot_trace(untimed))
    assert "1 call, 0 ns in all" in texts(lib.plot_trace(traces.v3_csv(tmp_path / "csv", [Call("k", ns=0)])))
