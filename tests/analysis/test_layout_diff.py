import pytest

import kernscope as ks
from tests.support import sample
from tests.support.arguments import POINTER, arg, declared, example


def changes(first, second, **options):
    return list(first.compare_layout(second, **options)[["name", "change"]].itertuples(index=False, name=None))


def test_named_arguments_pair_by_name():
    table = example("axpy_padded").compare_layout(example("axpy_reordered")).set_index("name")
    assert set(table["change"]) == {"moved"}
    assert table.loc["negate", ["offset", "other_offset"]].tolist() == [0, 31]


def test_each_kind_of_change():
    first = [arg(0, 8, POINTER, "x"), arg(8, 4, name="n", type_name="int"), arg(12, 4, name="a"), arg(16, 1, name="b")]
    second = [
        arg(0, 8, POINTER, "x"),
        arg(8, 4, name="n", type_name="float"),
        arg(12, 4, name="z"),
        arg(24, 8, name="c"),
    ]
    expected = [("x", "same"), ("n", "retyped"), ("a", "renamed"), ("b", "removed"), ("c", "added")]
    assert changes(declared(first), declared(second)) == expected


def test_nameless_arguments_pair_by_position():
    first, second = declared([arg(0, 4), arg(4, 4)]), declared([arg(0, 8), arg(8, 4, name="n")])
    assert changes(first, second) == [("<arg 0>", "resized"), ("n", "moved")]


@pytest.mark.parametrize("members", [False, True])
def test_dwarf_alone_is_no_difference(members):
    plain, debug = (sample(f"hsa/v5_{kind}_gfx942.hsaco").kernel("padded") for kind in ("hip", "dwarf"))
    assert {change for _, change in changes(plain, debug, members=members)} == {"same"}


def test_old_and_new_hidden_blocks():
    old, new = (sample(f"hsa/{name}.hsaco").kernel("saxpy") for name in ("v3_hip_gfx906", "v5_hip_gfx942"))
    found = dict(changes(old, new))
    assert found["<arg 3>"] == "same"
    assert found["hidden_global_offset_x"] == "moved"
    assert (found["hidden_block_count_x"], found["hidden_multigrid_sync_arg"]) == ("added", "removed")


def test_the_other_must_be_a_kernel():
    with pytest.raises(ks.UsageError, match="not str"):
        example("scale").compare_layout("scale")
