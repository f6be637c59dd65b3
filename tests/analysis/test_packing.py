import itertools
import random

import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample
from tests.support.arguments import POINTER, arg, build, declared, every_sample, example

TYPES = """
struct Empty {}; struct Three { char c[3]; }; struct Shorts { short s[4]; }; struct Floats { float f[3]; };
struct Mixed { char c; double d; }; struct alignas(16) Over { float f; }; struct alignas(32) Wide { int i[9]; };
struct __attribute__((packed)) Packed { char c; double d; }; struct __attribute__((packed)) One { double d; };
struct Nothing { int i[0]; }; struct Ptr { int *p; };
typedef float float3 __attribute__((ext_vector_type(3))); typedef int Aligned __attribute__((aligned(16)));
"""
NAMES = "char,bool,short,int,double,float *,__int128,Empty,Three,Shorts,Floats,Mixed,Over,Wide,Packed,One,Nothing,Ptr"
NAMES += ",float3,Aligned"


def kernels_of(lists, folder, *flags, clang="clang-22"):
    """Every other kernel has a hidden block, and no kernel's name gives its types away."""
    bodies = itertools.cycle(["", "volatile unsigned id = global_id();"])
    source = "".join(
        f'extern "C" __global__ void k{number}({", ".join(types)}) {{ {body} }}\n'
        for (number, types), body in zip(enumerate(lists), bodies, strict=False)
    )
    lib = ks.load(build(TYPES + source, folder, *flags, clang=clang))
    return [lib.kernel(f"k{number}") for number in range(len(lists))]


def test_the_example_packs_into_its_reordered_twin():
    packed = example("axpy_padded").packed_layout()
    assert packed.bytes_saved == 52 - example("axpy_reordered").kernarg_bytes == 20
    assert packed.order == [1, 3, 5, 6, 2, 0, 4]
    assert packed["name"].tolist() == ["x", "y", "alpha", "n", "x_stride", "negate", "y_stride"]
    assert "saves 20 bytes" in str(packed)
    assert "saves 20 bytes" in packed._repr_html_()


def test_padding_that_the_hidden_block_would_take_back_is_no_saving():
    kernel = example("move_particles")
    packed = kernel.packed_layout()
    assert (kernel.padding_bytes, packed.bytes_saved, packed.order) == (4, 0, [0, 1, 2, 3])
    assert packed.equals(kernel.layout())


@pytest.mark.parametrize(
    ("args", "size"),
    [
        ([arg(0, 8, POINTER), arg(16, 4), arg(32, 4)], 36),
        ([arg(0, 1), arg(8, 8), arg(16, 1), arg(201, 4, "hidden_block_count_x")], 205),
        ([arg(0, 1), arg(8, 8), arg(16, 1)], 64),
        ([arg(0, 1), arg(8, 8), arg(12, 8)], 20),
    ],
)
def test_hand_written_layouts_are_promised_nothing(args, size):
    packed = declared(args, size).packed_layout()
    assert packed.bytes_saved == 0
    assert "No saving is promised" in str(packed)


def test_the_pointers_that_triton_appends_stay_last():
    add = sample("triton").kernel("add")
    assert add.padding_bytes == 4
    assert add.packed_layout().bytes_saved == 0


def test_every_sample_packs_into_a_whole_layout():
    for kernel in every_sample():
        if pd.notna(kernel.explicit_args):
            packed = kernel.packed_layout()
            assert packed["size"].sum() == kernel.kernarg_bytes - packed.bytes_saved
            assert sorted(packed.order) == list(range(kernel.explicit_args))


@pytest.mark.parametrize(
    ("clang", "version"),
    [pytest.param("clang-22", 6, marks=pytest.mark.llvm), pytest.param("clang-19", 4, marks=pytest.mark.clang19)],
)
def test_clang_delivers_the_promised_layout(tmp_path, clang, version):
    chance = random.Random(version)
    lists = [chance.choices(NAMES.split(","), k=chance.randint(1, 8)) for _ in range(150)]
    flag = f"-mcode-object-version={version}"
    before = kernels_of(lists, tmp_path, flag, clang=clang)
    plans = [kernel.packed_layout() for kernel in before]
    reordered = [[types[position] for position in plan.order] for types, plan in zip(lists, plans, strict=True)]
    after = kernels_of(reordered, tmp_path, flag, clang=clang)
    assert sum(plan.bytes_saved > 0 for plan in plans) > 50
    for old, plan, new in zip(before, plans, after, strict=True):
        assert "No saving is promised" not in str(plan)
        assert old.kernarg_bytes - new.kernarg_bytes == plan.bytes_saved
        assert new.layout()[["offset", "size", "role"]].equals(plan[["offset", "size", "role"]])


@pytest.mark.llvm
def test_no_order_is_better(tmp_path):
    kernels = kernels_of(list(itertools.permutations(["char", "Over", "Packed", "Shorts"])), tmp_path)[::2]
    least = min(kernel.kernarg_bytes for kernel in kernels)
    assert {kernel.kernarg_bytes - kernel.packed_layout().bytes_saved for kernel in kernels} == {least}
