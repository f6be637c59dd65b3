import gc
import json

import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure

import kernscope as ks
from tests.support import SAMPLES, load_quietly, sample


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


def tab(lib, name, **controls):
    explorer = lib.explore()
    for control, value in {"tab": name, **controls}.items():
        setattr(explorer, control, value)
    explorer.draw()
    return explorer._detail["panel"]


def test_the_descriptor_tab_says_what_each_field_means(lib):
    panel = tab(lib, "Descriptor", arch="gfx942", search="attention_default")
    assert "Blocks of VGPRs allocated, less one: 128 VGPRs" in panel
    assert ".amdhsa_next_free_vgpr 128" in panel
    assert "The first VGPR reserved for a debugger" in tab(sample("hsa/v2_opencl_gfx803.o"), "Descriptor")


def test_the_descriptor_tab_shows_a_kept_listing_and_lds_symbols():
    graphics = sample("graphics")
    listed = next(k for k in graphics if graphics._contents.found[k.code_object].code.listing)
    assert "s_endpgm" in tab(graphics, "Descriptor", label=listed.label)
    everything = load_quietly(SAMPLES)
    symbol = everything.lds_symbols.iloc[0]
    assert symbol["symbol"] in tab(everything.query("code_object == @symbol.code_object"), "Descriptor")


@pytest.mark.llvm
def test_the_instructions_tab_marks_scratch_traffic_in_loops(lib):
    panel = tab(lib, "Instructions", arch="gfx942", search="attention_default")
    assert "Scratch traffic in a loop" in panel
    assert "<tr class=ks-scratch>" in panel


def test_without_llvm_the_instructions_tab_says_how_to_get_it(lib, monkeypatch):
    monkeypatch.setenv("KERNSCOPE_OBJDUMP", "no-such-program")
    assert "conda install" in tab(lib, "Instructions")


@pytest.mark.parametrize("name", ["Pictures", "Explanation", "Descriptor", "Instructions"])
def test_every_tab_works_on_every_sample(name):
    lib = load_quietly(SAMPLES)
    explorer = lib.explore()
    explorer.tab = name
    for label in lib.kernels.drop_duplicates("file").index:
        explorer.label = int(label)
        explorer.draw()
        assert len(explorer._detail["panel"]) > 100


def test_rerunning_a_cell_leaks_no_figures(lib):
    def figures():
        gc.collect()
        return sum(isinstance(thing, Figure) for thing in gc.get_objects())

    kernel = lib.kernel(0)
    widgets = [kernel.explore(), ks.calculator()]
    before = figures()
    widgets += [make() for make in (kernel.explore, ks.calculator) for _ in range(100)]
    widgets += [make() for make in (lib.explore, ks.diff(lib, lib).explore) for _ in range(5)]
    assert figures() == before
    assert not plt.get_fignums()
