import pytest

import kernscope as ks
from kernscope.analysis.names import display_names
from tests.support import load_quietly
from tests.support.builders import assembly


@pytest.mark.parametrize(
    ("signatures", "names"),
    [
        (["void ns::inner::scan<float, 256u>(float*)"], ["scan"]),
        (["void ns::scan<float, 256u>(float*)", "void ns::scan<float, 64u>(float*)"], ["scan<…, 256>", "scan<…, 64>"]),
        (["a::fill(int*)", "b::fill(int*)"], ["a::fill", "b::fill"]),
        (["fill(int*)", "fill(float*)"], ["fill(int*)", "fill(float*)"]),
        (["(anonymous namespace)::pack(char*)", "plain_c"], ["pack", "plain_c"]),
    ],
)
def test_just_enough_to_tell_siblings_apart(signatures, names):
    assert display_names(signatures)[1] == names


def test_stable_names():
    k = ks.load(assembly({"symbol": "_ZN2ns4tileIDF16bLi4EEEvPT_.kd"})).kernel()
    assert (k.base_name, k.signature) == ("tile", "void ns::tile<std::bfloat16_t, 4>(std::bfloat16_t*)")


@pytest.mark.parametrize(
    "symbol",
    [
        "_Z1f" + "P" * 60_000 + "i",
        "_Z1f" + "1aI" * 15_000 + "i" + "E" * 15_000,
        "_Z1f1aI" + "".join(f"S_IS{n}_S{n}_E" if n >= 0 else "1b" for n in range(-1, 10)) * 9 + "E",
        "_Z1f" + "i" * 100_000,
    ],
    ids=["pointers", "templates", "doubling", "long"],
)
def test_a_hostile_name_costs_only_its_own_demangling(symbol):
    lib = load_quietly(assembly({"symbol": f"{symbol}.kd"}, {"symbol": "_Z4fillPi.kd"}))
    assert lib.kernels["symbol"].tolist() == [symbol, "_Z4fillPi"]
    assert lib.kernels["signature"][1] == "fill(int*)"
    assert len(repr(lib)) < 5000


def test_many_hostile_names_leave_the_plain_ones_demangled():
    doubling = "".join(f"S_IS{n}_S{n}_E" for n in "123456789ABCDEFGHIJ")  # each argument holds the last one twice
    hostile = [f"_Z1{letter}1aI1bE{doubling}" for letter in "uvwxyz"]
    lib = load_quietly(assembly(*({"symbol": f"{symbol}.kd"} for symbol in [*hostile, "_Z4fillPi"])))
    assert lib.kernels["signature"].tolist() == [*hostile, "fill(int*)"]
    assert lib.problems["message"].str.contains("too deeply nested").sum() == len(hostile)
