import json

import matplotlib.pyplot as plt
import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly


@pytest.fixture(scope="module")
def lib():
    return ks.example("spills")


@pytest.fixture
def explorer(lib):
    return lib.explore()


def shown(explorer):
    return [row["label"] for row in explorer._view["rows"]]


def test_it_opens_on_the_worst_kernel_with_its_pictures(explorer, lib):
    assert explorer.selected.vgpr_spills == lib.kernels["vgpr_spills"].max()
    assert len(shown(explorer)) == 8
    assert "VGPRs per lane" in explorer._detail["panel"]
    assert "Occupancy of 25 kernels" in explorer._overview
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("controls", "query"),
    [
        ({"search": "ATTENTION default"}, "name == 'attention_default_bounds'"),
        ({"arch": "MI300X"}, "arch == 'gfx942'"),
        ({"limiter": "vgpr"}, "limiter == 'vgpr'"),
        ({"spills": True, "arch": "gfx90a"}, "arch == 'gfx90a' and vgpr_spills + sgpr_spills > 0"),
    ],
)
def test_filters_select_what_a_query_does(explorer, lib, controls, query):
    for name, value in controls.items():
        setattr(explorer, name, value)
    expected = lib.query(query).kernels.index
    assert 0 < len(expected) < len(lib)
    assert explorer.filtered.kernels.index.equals(expected)
    assert explorer.selected.label in expected
    explorer.draw()
    assert f"Occupancy of {len(expected)} kernels" in explorer._overview


def test_a_search_is_words_and_not_a_pattern(explorer):
    explorer.search = ".* ("
    explorer.draw()
    assert (explorer.selected, len(explorer.filtered), explorer._detail) == (None, 0, {})
    explorer.step(1)
    assert explorer.selected is None


def test_pages_follow_the_sort_and_stay_in_range(explorer, lib):
    explorer.sort_by, explorer.descending = "vgprs", True
    order = lib.kernels.sort_values("vgprs", ascending=False, kind="stable").index.tolist()
    for asked, page in [(1, 1), (99, 3), (-5, 0)]:
        explorer.page = asked
        assert (explorer.page, shown(explorer)) == (page, order[8 * page : 8 * page + 8])


def test_stepping_turns_the_page_and_stops_at_the_ends(explorer):
    first = explorer.label
    explorer.step(8)
    assert (explorer.page, explorer.label) == (1, shown(explorer)[0])
    explorer.step(-99)
    assert (explorer.page, explorer.label) == (0, first)


@pytest.mark.parametrize(("name", "value"), [("sort_by", "nothing"), ("label", 999), ("arch", "gfx9999")])
def test_a_bad_setting_is_refused(explorer, name, value):
    with pytest.raises(ks.UsageError):
        setattr(explorer, name, value)


def test_own_columns_are_shown_and_a_selection_keeps_its_labels(lib):
    explorer = lib.assign(cost=range(25)).query("cost >= 20").explore()
    explorer.sort_by = "cost"
    assert [(row["label"], row["cells"][-1]) for row in explorer._view["rows"]] == [(n, str(n)) for n in range(20, 25)]


def test_every_sample_has_a_row_and_unknown_figures_sort_last():
    lib = load_quietly(SAMPLES)
    explorer = lib.explore()
    explorer.page_size, explorer.sort_by = len(lib), "occupancy"
    assert sorted(shown(explorer)) == lib.kernels.index.tolist()
    assert explorer._view["rows"][-1]["cells"][2] == "–"
    json.dumps(explorer._view, allow_nan=False)
