import pandas as pd
import pytest

from tests.support import sample
from tests.support.arguments import POINTER, arg, declared


def types(kernel):
    return [None if pd.isna(name) else name for name in kernel.args["type"]]


def test_types_come_from_the_signature():
    lib = sample("hsa/v3_hip_gfx906.hsaco")
    assert types(lib.kernel("padded")) == ["char", "double*", "short", "Params", "int", *[None] * 7]
    assert types(lib.kernel("saxpy")) == [None] * 11


def test_kernels_that_share_a_layout_keep_their_own_types():
    lib = sample("hsa/v5_hip_gfx942.hsaco")
    tiles = lib.query("base_name == 'reverse_tile'")
    assert tiles.kernels["layout_id"].nunique() == 1
    assert tiles.args["type"].tolist() == ["float*", "double*"]
    assert lib.args["type"].tolist()[-2:] == ["float*", "double*"]


def test_an_empty_selection_has_an_empty_table():
    lib = sample("hsa/v5_hip_gfx942.hsaco")
    assert lib.query("vgprs > 1000").args.columns.tolist() == lib.args.columns.tolist()


def test_opencl_states_its_own_types():
    assert types(sample("hsa/v5_opencl_gfx1100.o").kernel("blend"))[:4] == ["float4*", "float*", "char", "float3"]


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("_Z1kPfi", ["float*", "int"]),
        ("_Z1k3Ptri", ["Ptr", "int"]),  # a struct of one pointer is passed as the pointer
        ("_Z1kPFviiEi", ["void (*)(int, int)", "int"]),
        ("_Z1kPfl", ["float*", "long"]),  # as for a Windows host
        ("_Z1kPfi.intern.1", ["float*", "int"]),
        ("_ZN12_GLOBAL__N_11kEPfNS_1EE", ["float*", "(anonymous namespace)::E"]),
        ("_Z1kPf", [None, None]),
        ("_Z1kPfii", [None, None]),
        ("_Z1kiPf", [None, None]),
        ("_Z1kPfd", [None, None]),
        ("_Z1kdi", [None, None]),
        ("_Z1kPfz", [None, None]),
    ],
)
def test_parameters_count_only_where_they_line_up(symbol, expected):
    assert types(declared([arg(0, 8, POINTER), arg(8, 4)], symbol=symbol)) == expected


def test_a_lambda_from_a_function_template_gives_no_wrong_types():
    """Clang's symbol for `apply<float>(float, F)` with a lambda of `run<int>`. LLVM demangles `apply(int, F)`."""
    kernel = declared([arg(0, 4), arg(4, 1)], symbol="_Z5applyIfZ3runIiEvT_EUlvE_EvS1_T0_")
    assert types(kernel)[0] in (None, "float")
