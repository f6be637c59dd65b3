"""Tables that a release saved must open, whole, in every later one. Never rewrite the fixtures: add new ones."""

import pandas as pd
import pytest

import kernscope as ks
from tests.support import ROOT, SAMPLES

SAVED_FROM = [SAMPLES / name for name in ("hsa/v5_hip_gfx942.hsaco", "graphics/mesa_spills_gfx900.o", "triton")]
FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("baseline-*"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_every_cell_comes_back_and_it_still_serves_as_a_baseline(path):
    stored = pd.read_csv(path, index_col=0) if path.suffix == ".csv" else pd.read_parquet(path)
    diff = ks.diff(path, SAVED_FROM)
    for name, cells in stored.drop(columns="name").items():  # display names are worked out anew
        assert diff.old[name].isna().tolist() == cells.isna().tolist()
        assert diff.old[name].dropna().tolist() == cells.dropna().tolist()
    assert diff.table["status"].tolist() == ["same"] * len(stored)
    assert not diff.table["layout_changed"].any()
