import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly
from tests.support.builds import both_compilers, library, table


@pytest.fixture(scope="module")
def gemm():
    return ks.diff(*both_compilers("gemm"))


def panel(explorer, tab):
    explorer.tab = tab
    explorer.draw()
    return explorer._detail["panel"]


def test_it_opens_on_the_worst_pair_side_by_side(gemm):
    explorer = gemm.explore()
    assert [kernel.vgprs for kernel in explorer.selected] == [208, 259]
    row = explorer._view["rows"][0]
    assert row["cells"][:4] == ["gemm_register_tiled<12>", "gfx90a", "hurt", "2\n→ 1"]
    assert [row["tones"][f"delta_{name}"] for name in ("vgprs", "sgprs")] == ["ks-alarming", "ks-welcome"]
    old, new = panel(explorer, "Occupancy").split("<h5>New")
    assert "208 VGPRs" in old
    assert "259 VGPRs" in new
    assert ">+51<" in panel(explorer, "Figures")


@pytest.mark.parametrize(
    ("controls", "query"),
    [
        ({"status": "helped"}, "status == 'helped'"),
        ({"harm": "lost waves", "arch": "gfx942"}, "harm == 'lost waves' and arch == 'gfx942'"),
        ({"search": "naive"}, "name == 'gemm_naive'"),
    ],
)
def test_filters_select_what_a_query_does(gemm, controls, query):
    explorer = gemm.explore()
    for name, value in controls.items():
        setattr(explorer, name, value)
    assert explorer.filtered.equals(gemm.table.query(query))
    assert explorer.label == gemm.table.query(query).index[0]


def test_changed_arguments_are_found_and_drawn():
    explorer = ks.diff(library({"a": {}, "b": {}}), library({"a": {}, "b": {"args": [8, 4]}})).explore()
    explorer.layout_changed = True
    assert explorer.filtered["name"].tolist() == ["b"]
    assert "only here" in panel(explorer, "Arguments")


def test_a_missing_side_and_a_saved_table_are_said_to_be_so():
    explorer = ks.diff(table({"symbol": "gone"}), library({"fresh": {}})).explore()
    assert "<h5>Old</h5>No kernel." in panel(explorer, "Occupancy")
    explorer.step(1)
    assert "<h5>New</h5>No kernel." in panel(explorer, "Explanation")
    assert "The old build is a saved table" in panel(explorer, "Arguments")
    explorer.status = "hurt"
    explorer.draw()
    assert explorer.selected is None


@pytest.mark.parametrize("name", ["graphics/r600_rv770.o", "graphics/mesa_spills_gfx900.o", "text/remarks_llvm15.txt"])
def test_every_tab_copes_with_formats_that_record_little(name):
    lib = load_quietly(SAMPLES / name)
    explorer = ks.diff(lib.kernels, lib).explore()
    assert all(panel(explorer, tab) for tab in explorer._choices["tabs"])
    assert "No recorded figure changed" in explorer._detail["summary"]
