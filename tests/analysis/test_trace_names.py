import subprocess

import pandas as pd
import pytest

from kernscope.analysis.trace_names import Names
from tests.support import load_quietly
from tests.support.real import real_files

# Symbol, function, LLVM's demangling, and GNU c++filt 2.40's.
KERNELS = [
    ("_Z1kI1AIiEEvT_", "k", "void k<A<int>>(A<int>)", "void k<A<int> >(A<int>)"),
    ("_Z1kIZ4mainEUliE_EvT_", "k", "void k<main::'lambda'(int)>(main::'lambda'(int))",
     "void k<main::{lambda(int)#1}>(main::{lambda(int)#1})"),
    ("_Z1kIZ4mainEUliE0_EvT_", "k", "void k<main::'lambda0'(int)>(main::'lambda0'(int))",
     "void k<main::{lambda(int)#2}>(main::{lambda(int)#2})"),
    ("_Z1kIZ1fIiEvvE1SEvv", "k", "void k<void f<int>()::S>()", "void k<f<int>()::S>()"),
    ("_Z1vDv4_fDn", "v", "v(float vector[4], std::nullptr_t)", "v(float __vector(4), decltype(nullptr))"),
    ("plain", "plain", "plain", "plain"),
]  # fmt: skip


@pytest.fixture
def names():
    return Names(
        pd.DataFrame([row[:3] for row in KERNELS], columns=["symbol", "base_name", "signature"], dtype="category")
    )


@pytest.mark.parametrize("position", range(len(KERNELS)))
def test_each_spelling_finds_its_own_kernel(names, position):
    symbol, _, llvm, gnu = KERNELS[position]
    for traced in (symbol, f"{symbol}.kd", llvm, f"{llvm} (.kd)", gnu, f"{gnu} [clone .kd]"):
        assert names.find(traced, None).tolist() == [position]


def test_a_truncated_name_finds_all_instances(names):
    assert names.find("k", None).tolist() == [0, 1, 2, 3]


def test_another_instance_or_symbol_finds_nothing(names):
    assert not len(names.find("void k<A<long> >(A<long>)", None))
    assert not len(names.find("k", "_Z1kv.kd"))
    assert names.find("renamed", "plain.kd").tolist() == [5]


@pytest.mark.real
@pytest.mark.parametrize("name", ["cupy-v3", "rocsparse"])
def test_real_names_as_gnu_demangles_them(name):
    kernels = load_quietly(real_files(name)).kernels.drop_duplicates("symbol")
    symbols = "\n".join(f"{symbol}.kd" for symbol in kernels.symbol)
    demangled = subprocess.run(["c++filt"], input=symbols, text=True, capture_output=True, check=True).stdout
    names = Names(kernels)
    assert [names.find(line, None).tolist() for line in demangled.splitlines()] == [[n] for n in range(len(kernels))]
