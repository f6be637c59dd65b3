import numpy as np
import pytest

import kernscope as ks
from kernscope.analysis.pairing import function_of
from tests.support.builds import both_compilers, library, table, triton_build


def pairs(old, new, **options):
    """Return {(old row, new row): how they were paired}, with None for no row and "?" for ambiguous."""
    found = ks.diff(old, new, **options).table
    rows = found[["old_row", "new_row", "paired_by"]].astype(object)
    rows = rows.where(rows.notna(), None).assign(ambiguous=found["ambiguous"])
    return {(a, b): "?" if ambiguous else way for a, b, way, ambiguous in rows.itertuples(index=False)}


def test_order_and_file_names_do_not_matter():
    old = table({"symbol": "a"}, {"symbol": "b"}, {"symbol": "gone"})
    new = table(*({"symbol": name, "file": "b.so"} for name in ("fresh", "b", "a")))
    assert pairs(old, new) == {(0, 2): "symbol", (1, 1): "symbol", (2, None): None, (None, 0): None}


@pytest.mark.parametrize(
    ("before", "after", "same_function"),
    [
        ("_Z4gemmPf", "_Z4gemmPfi", True),
        ("_Z4gemmILi4EEvPf", "_Z4gemmILi4EEvPdi", True),
        ("gemm", "_Z4gemmPf", True),
        ("_ZL4gemmPf.intern.1a2b", "_ZL4gemmPf.intern.3c4d", True),
        ("_Z4gemmILi4EEvPf", "_Z4gemmILi8EEvPf", False),
        ("_ZN1a4gemmEPf", "_ZN1b4gemmEPf", False),
    ],
)
def test_a_changed_parameter_list_pairs_but_another_function_does_not(before, after, same_function):
    expected = {(0, 0): "function"} if same_function else {(0, None): None, (None, 0): None}
    assert pairs(table({"symbol": before}), table({"symbol": after})) == expected


def test_two_overloads_that_both_changed_are_not_guessed_at():
    old, new = table({"symbol": "_Z1fi"}, {"symbol": "_Z1ff"}), table({"symbol": "_Z1fii"}, {"symbol": "_Z1ffi"})
    assert set(pairs(old, new).values()) == {"?"}


def test_a_spare_copy_is_not_taken_for_a_new_overload():
    old, new = table({"symbol": "_Z1fi"}, {"symbol": "_Z1fi"}), table({"symbol": "_Z1fi"}, {"symbol": "_Z1ff"})
    found = pairs(old, new)
    assert (None, 1) in found
    assert (1, None) in found


def test_a_repeated_symbol_goes_by_its_file_even_if_the_figures_swapped():
    old = table({"file": "v1/x/k.co", "vgprs": 10}, {"file": "v1/y/k.co", "vgprs": 90})
    new = table({"file": "C:\\v2\\y\\k.co", "vgprs": 10}, {"file": "C:\\v2\\x\\k.co", "vgprs": 90})
    assert pairs(old, new) == {(0, 1): "file", (1, 0): "file"}


def test_a_symbol_repeated_in_one_file_goes_by_its_neighbours():
    def build(*units):
        rows = [({"symbol": own}, {"vgprs": vgprs}) for own, vgprs in units]
        return table(*(row | {"code_object": number} for number, unit in enumerate(rows) for row in unit))

    found = pairs(build(("a", 10), ("b", 20)), build(("b", 11), ("a", 21)))
    assert found == {(0, 2): "symbol", (2, 0): "symbol", (1, 3): "neighbours", (3, 1): "neighbours"}


def test_copies_pair_since_the_choice_makes_no_difference():
    old = table(*({"file": f"{name}.co"} for name in "abc"))
    new = table(*({"file": f"{name}.co", "workgroup_size": 64} for name in "de"))
    assert pairs(old, new) == {(0, 0): "copies", (1, 1): "copies", (2, None): None}


def caches(folder, **builds):
    for side, kernels in builds.items():
        for name, options in kernels.items():
            triton_build(folder / side / name, **options)
    return ks.diff(folder / "old", folder / "new")


def test_triton_caches_with_different_hash_folders(tmp_path):
    (row,) = caches(tmp_path, old={"AAAA": {"spills": 5}}, new={"BBBB": {"spills": 87}}).table.itertuples()
    assert (row.name, row.status, row.harm, row.delta_vgpr_spills) == ("matmul", "hurt", "spills or scratch", 82)
    assert row.changes == "VGPR spills 5 → 87 (+82)"


@pytest.mark.parametrize("launches", [[{"num_warps": 2}, {"num_warps": 4}], [{"shared": 1024}, {"shared": 4096}]])
def test_triton_specialisations_pair_by_their_launch(tmp_path, launches):
    first, second = launches
    old = {"A": first | {"spills": 1}, "B": second | {"spills": 50}}
    new = {"C": second | {"spills": 2}, "D": first | {"spills": 51}}
    found = caches(tmp_path, old=old, new=new).table
    assert found[["old_vgpr_spills", "new_vgpr_spills", "paired_by"]].values.tolist() == [
        [1, 51, "launch"],
        [50, 2, "launch"],
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"spills": 1}, {"spills": 2}], [{"spills": 3}, {"spills": 4}]),
        ([{"shared": 1024}, {"shared": 2048}], [{"shared": 2048, "spills": 1}, {"shared": 4096, "spills": 2}]),
    ],
    ids=["alike", "all LDS doubled"],
)
def test_specialisations_that_cannot_be_told_apart_are_reported(tmp_path, before, after):
    found = caches(tmp_path, old=dict(zip("AB", before, strict=True)), new=dict(zip("CD", after, strict=True)))
    assert found.table["ambiguous"].all()
    assert found.table["status"].tolist() == ["added", "added", "removed", "removed"]
    assert "Cannot tell which is which among 4 kernels: matmul" in found.summary()
    assert found.needs_attention


def test_a_specialisation_that_went_is_not_taken_for_one_that_came(tmp_path):
    found = caches(tmp_path, old={"A": {}, "B": {"num_warps": 2}}, new={"A": {}, "C": {"num_warps": 1}}).table
    assert found["status"].tolist() == ["added", "removed", "same"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["gfx90a:xnack+", "gfx90a:xnack-"], ["gfx90a:xnack-", "gfx90a:xnack+"], {(0, 1), (1, 0)}),
        (["gfx90a"], ["gfx90a:xnack+", "gfx90a:xnack-"], {(0, 0), (0, 1)}),
        (["gfx90a:xnack+", "gfx90a:xnack-"], ["gfx90a:xnack-"], {(1, 0), (0, None)}),
        (["gfx90a:xnack+", "gfx90a:xnack-"], ["gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack+"], {(0, 1), (1, 0)}),
        (["gfx906:xnack+"], ["gfx906:xnack-"], {(0, 0)}),
        (["gfx90a"], ["gfx942"], {(0, None), (None, 0)}),
        ([None], ["gfx942"], {(0, None), (None, 0)}),
    ],
)
def test_targets(before, after, expected):
    assert set(pairs(*(table(*({"target": name} for name in side)) for side in (before, after)))) == expected


def test_two_processors_pair_only_when_asked():
    old, new = library({"k": {}}, "gfx908"), library({"k": {}}, "gfx90a")
    assert "give old_arch and new_arch" in ks.diff(old, new).summary()
    assert ks.diff(old, new).needs_attention
    assert pairs(old, new, old_arch="MI100", new_arch="gfx90a") == {(0, 0): "symbol"}


def test_one_library_across_two_of_its_processors():
    _, lib = both_compilers("gemm")
    found = ks.diff(lib, lib, old_arch="gfx90a", new_arch="gfx1100").table
    assert len(found) == 7
    assert set(zip(found["old_target"], found["new_target"], strict=True)) == {("gfx90a", "gfx1100")}
    assert found["old_symbol"].tolist() == found["new_symbol"].tolist()


@pytest.mark.parametrize("seed", range(12))
def test_random_builds_lose_no_kernel_and_equal_their_own_shuffle(seed):
    random = np.random.default_rng(seed)
    choices = {"symbol": ["_Z1fi", "_Z1ff", "g", "h"], "target": ["gfx90a", "gfx942"], "vgprs": [8, 16, 24]}
    choices |= {"file": ["x/a", "y/a", "b"], "code_object": [0, 1, 2], "workgroup_size": [64, 256]}
    old, new = (
        table(
            *({name: random.choice(values) for name, values in choices.items()} for _ in range(random.integers(1, 30)))
        )
        for _ in range(2)
    )
    found = ks.diff(old, new).table
    assert sorted(found["old_row"].dropna()) == list(old.index)
    assert sorted(found["new_row"].dropna()) == list(new.index)
    assert set(ks.diff(old, old.sample(frac=1, random_state=seed)).table["status"]) == {"same"}


def test_function_of_keeps_scope_and_template_arguments():
    assert function_of("void (anonymous namespace)::f<g<int>>(int)") == "(anonymous namespace)::f<g<int>>"
