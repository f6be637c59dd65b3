import numpy as np
import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample

LIMIT = 200


@pytest.fixture(scope="module")
def lib():
    return ks.example("gemm")


def labels(lib):
    return lib.kernels.index.tolist()


def test_query_keeps_labels_and_narrows_the_other_tables(lib):
    chosen = lib.query("arch == 'gfx942' and vgprs > 100")
    assert labels(chosen) == [26, 27]
    assert (set(chosen.args.kernel), chosen.code_objects.arch.tolist()) == ({26, 27}, ["gfx942"])
    assert chosen.kernels.arch.value_counts().to_dict() == {"gfx942": 2}
    assert labels(chosen.query("name.str.contains('12')")) == [27]


def test_query_sees_the_callers_variables(lib):
    archs = ["gfx942"]
    assert labels(lib.query("arch in @archs and vgprs > @LIMIT")) == [27]
    assert archs


def test_unknown_figures_select_nothing_either_way(lib):
    rdna = lib.query("arch == 'gfx1100'")
    assert (len(rdna), len(rdna.query("allocated_sgprs > 8")), len(rdna.query("not allocated_sgprs > 8"))) == (7, 0, 0)


def test_an_empty_selection_still_works(lib):
    empty = lib.query("arch == 'gfx803'")
    assert (len(empty), len(empty.args), len(empty.launch(64)), len(empty.query("vgprs > 1"))) == (0, 0, 0, 0)
    assert "No kernels" in repr(empty)
    with pytest.raises(ks.UsageError, match="No kernel matches"):
        empty.kernel("gemm")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("vgrps > 1", "Did you mean vgprs"),
        ("vgprs >", "In the query"),
        ("vgprs > @nothing", "nothing"),
        ("vgprs", "True or False"),
        ("vgprs = 1", "True or False"),
        ("arch > 3", "In the query"),
        ("", "In the query"),
        (3, "True or False"),
    ],
)
def test_bad_queries(lib, expression, words):
    before = lib.kernels
    with pytest.raises(ks.UsageError, match=words):
        lib.query(expression)
    pd.testing.assert_frame_equal(lib.kernels, before)


def test_masks_of_every_kind(lib):
    mask = lib.kernels.vgprs > 200
    wanted = mask.index[mask].tolist()
    for given in (mask, mask[::-1], mask.tolist(), mask.to_numpy(bool), mask.array, mask.where(mask)):
        assert labels(lib[given]) == wanted
    assert labels(lib.query("arch == 'gfx942'")[mask]) == [27]


@pytest.mark.parametrize("mask", ["vgprs", 3, slice(3), [True], np.arange(35), pd.Series([True] * 35, range(1, 36))])
def test_what_is_no_mask(lib, mask):
    with pytest.raises(ks.UsageError):
        lib[mask]


def test_own_columns_survive_selection_and_launch(lib):
    tagged = lib.assign(total=lambda kernels: kernels.vgprs + kernels.sgprs, owner="me")
    k = tagged.query("total > 280 and arch == 'gfx942'").launch(64).kernel()
    assert (k.label, k.total, k.owner) == (27, 285, "me")
    assert "total" not in lib.kernels


def test_assign_leaves_kernscopes_columns_alone(lib):
    with pytest.raises(ks.UsageError, match="vgprs is one of kernscope's columns"):
        lib.assign(vgprs=0)


def test_tables_and_given_arrays_can_be_changed_freely(lib):
    own, sizes = np.zeros(len(lib)), np.full(len(lib), 64)
    changed = lib.assign(own=own).launch(sizes)
    table = changed.kernels
    table.loc[:, "vgprs"], own[:], sizes[:] = 0, 1, 1
    k = changed.kernel(27)
    assert (k.vgprs, k.own, k.workgroup_size) == (259, 0, 64)


@pytest.mark.parametrize(
    "key",
    [
        27,
        np.int64(27),
        "gemm_register_tiled<12>",
        "TILED<12",
        "register 12",
        "_Z19gemm_register_tiledILi12EEviiiPKfS1_Pf",
        "_Z19gemm_register_tiledILi12EEviiiPKfS1_Pf.kd",
        "void gemm_register_tiled<12>(int, int, int, float const*, float const*, float*)",
    ],
)
def test_kernel_by_label_symbol_name_or_part(lib, key):
    assert lib.kernel(key, arch="MI300X").label == 27


def test_an_exact_name_beats_a_longer_one():
    assert ks.example("kernargs").kernel("scale", arch="gfx942").name == "scale"


def test_arch_with_features():
    lib = sample("hsa/v4_hip_gfx90a_xnack.hsaco")
    assert lib.kernel(0, arch="gfx90a").label == lib.kernel(0, arch="gfx90a:xnack+").label == 0
    with pytest.raises(ks.UsageError, match="no kernel"):
        lib.kernel(0, arch="gfx90a:xnack-")


@pytest.mark.parametrize(
    ("key", "arch", "words"),
    [
        ("gemm_naive", None, r"(?s)5 kernels match 'gemm_naive'.*21  gemm_naive  gfx942"),
        (None, None, r"(?s)35 kernels are here.*and 23 more"),
        ("gemm_niave", None, "Did you mean gemm_naive"),
        ("gemm_naive", "MI100", "for MI100, only for gfx1100"),
        ("[(", None, "No kernel matches"),
        (99, None, "no kernel with the row label 99"),
        (1.5, None, "row label or with a string"),
    ],
)
def test_no_kernel_or_several(lib, key, arch, words):
    with pytest.raises(ks.UsageError, match=words):
        lib.kernel(key, arch=arch)
