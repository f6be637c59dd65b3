import pandas as pd
import pytest

from tests.support import sample
from tests.support.arguments import POINTER, arg, declared, every_sample


@pytest.mark.parametrize(
    ("file", "name", "figures"),
    [
        ("v5_hip_gfx942.hsaco", "padded", (5, 0, 13)),
        ("v5_hip_gfx942.hsaco", "saxpy", (4, 256, 0)),
        ("v3_hip_gfx906.hsaco", "padded", (5, 56, 17)),
        ("v5_all_hidden_gfx803.o", "all_hidden", (2, 256, 4)),
        ("v6_pressure_gfx1100.hsaco", "spill_sgprs", (0, 0, 0)),
    ],
)
def test_waste_columns(file, name, figures):
    kernel = sample(f"hsa/{file}").kernel(name)
    assert (kernel.explicit_args, kernel.hidden_bytes, kernel.padding_bytes) == figures


def test_columns_agree_with_the_layout_or_are_unknown():
    for kernel in every_sample():
        layout = kernel.layout()
        if pd.isna(kernel.explicit_args):
            assert layout["role"].isna().all()
            assert all(map(pd.isna, (kernel.hidden_bytes, kernel.padding_bytes, kernel.layout_id)))
        else:
            assert kernel.explicit_args == (layout["role"] == "explicit").sum()
            assert kernel.padding_bytes == layout["size"][layout["role"] == "padding"].sum()
            assert kernel.hidden_bytes == layout["size"][layout["role"].isin(["hidden", "reserved"])].sum()


def test_layout_id_follows_offsets_sizes_and_kinds_but_not_names():
    plain = declared([arg(0, 8, POINTER), arg(8, 4)]).layout_id
    assert declared([arg(0, 8, POINTER, "x"), arg(8, 4, name="n")], symbol="other").layout_id == plain
    others = [[arg(0, 8), arg(8, 4)], [arg(0, 8, POINTER), arg(12, 4)], [arg(0, 8, POINTER), arg(8, 8)]]
    assert len({plain, *(declared(args).layout_id for args in others)}) == 4


def test_layout_id_never_changes_since_baselines_hold_it():
    assert declared([arg(0, 8, POINTER), arg(8, 4)]).layout_id == "Lbf5dc45b766c"
