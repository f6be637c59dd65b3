import pandas as pd
import pytest

import kernscope as ks
from kernscope.formats.expressions import Symbols
from tests.support import SAMPLES, load_quietly, sample
from tests.support.builders import assembly
from tests.support.llvm import SOURCES, device, run

ONLY_IN_ASSEMBLY = ["file", "reported_occupancy", "memory_bound", "code_bytes"]  # the last is an estimate there


def assert_same_rows(one, other):
    tables = [lib.kernels.drop(columns=ONLY_IN_ASSEMBLY) for lib in (one, other)]
    pd.testing.assert_frame_equal(*tables)
    pd.testing.assert_frame_equal(one.args, other.args)
    pd.testing.assert_frame_equal(
        *(lib.descriptors.drop(columns="kernel_code_entry_byte_offset") for lib in (one, other))
    )


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("version", "source", "arch", "flags"),
    [
        (22, "basic.hip", "gfx803", []),
        (22, "basic.hip", "gfx90a:xnack+", ["-g"]),
        (22, "basic.hip", "gfx1100", ["-mwavefrontsize64", "-mcumode"]),
        (22, "basic.hip", "gfx942", ["-mllvm", "-amdgpu-kernarg-preload-count=4"]),
        (22, "matrix.hip", "gfx950", []),
        (22, "calls.hip", "gfx942", []),
        (22, "calls.hip", "gfx1201", []),
        (22, "pressure.hip", "gfx1250", []),
        pytest.param(19, "pressure.hip", "gfx1030", [], marks=pytest.mark.clang19),
        pytest.param(19, "basic.hip", "gfx906", ["-mcode-object-version=4"], marks=pytest.mark.clang19),
    ],
)
def test_assembly_and_object_give_the_same_rows(version, source, arch, flags, tmp_path):
    device(source, arch, tmp_path / "k.s", "-S", *flags, version=version)
    device(source, arch, tmp_path / "k.hsaco", *flags, version=version)
    text, binary = ks.load(tmp_path / "k.s"), ks.load(tmp_path / "k.hsaco")
    assert_same_rows(text, binary)
    if version == 22:
        assert text.kernels["reported_occupancy"].tolist() == binary.kernels["compiler_occupancy"].tolist()


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("triton/*/*.amdgcn")), ids=lambda path: path.parent.name[:4])
def test_tritons_assembly_and_object_give_the_same_rows(path):
    assert_same_rows(ks.load(path), ks.load(path.with_suffix(".hsaco")))


def test_v2_and_handwritten_assembly_give_their_objects_rows():
    assert_same_rows(sample("text/llvm13_v2_gfx803.s"), sample("hsa/v2_opencl_gfx803.o"))
    assert_same_rows(ks.load(SOURCES / "handwritten.s", arch="gfx942"), sample("hsa/handwritten_gfx942.o"))
    assert_same_rows(ks.load(SOURCES / "descriptor_only.s", arch="gfx900"), sample("hsa/descriptor_only_gfx900.o"))


def test_stated_occupancy_stays_apart_from_ours():
    k = sample("text/llvm15_v4_gfx90a.s").kernel("double")
    assert (k.reported_occupancy, k.compiler_occupancy, k.occupancy, k.memory_bound) == (8, 2, 2, False)


def test_function_info():
    (fib,) = sample("text/llvm22_v6_gfx942.s").functions.itertuples()
    assert (fib.name, fib.vgprs, fib.sgprs, fib.scratch_bytes, fib.recursive) == ("fib", 43, 44, 16, True)


def test_comments_alone_give_rows_when_the_metadata_is_cut_off():
    text = (SAMPLES / "text/llvm22_symbolic_gfx90a.s").read_text()
    lib = load_quietly(text[: text.index(".value_kind")])
    k = lib.kernel()
    assert (k.vgprs, k.sgprs, k.kernarg_bytes, k.reported_occupancy) == (70, 42, 264, 7)
    assert "cut short" in lib.problems["message"][0]


def test_a_compilers_output_that_ends_before_its_metadata_is_cut_short():
    text = (SAMPLES / "text/llvm22_symbolic_gfx90a.s").read_text()
    assert "cut short" in load_quietly(text[: text.index(".amdgpu_metadata")]).problems["message"].item()


def test_modules_in_one_file_keep_their_own_processors():
    text = "".join((SAMPLES / "text" / name).read_text() for name in ("llvm19_v5_gfx1100.s", "llvm22_v6_gfx942.s"))
    assert ks.load(text).kernels.query("name == 'spill_vgprs'")[["arch", "vgprs"]].to_numpy().tolist() == [
        ["gfx1100", 24],
        ["gfx942", 34],
    ]
    assert set(ks.load(text, arch="MI300X").kernels["arch"]) == {"gfx942"}


def test_names_that_yaml_would_take_for_something_else():
    names = ["null", "true", "y", "1e3", "007"]
    arguments = ", ".join(
        f"{{.name: {n}, .offset: {4 * i}, .size: 4, .value_kind: by_value}}" for i, n in enumerate(names)
    )
    lib = ks.load(assembly({"symbol": "k.kd", "args": f"[{arguments}]", "kernarg_segment_size": 20}))
    assert lib.args["name"].tolist() == names


EXPRESSIONS = ["1+2*3", "1|2+4", "6&3+1", "-7/2", "-7%4", "1<<4>>2", "~5&0xff", "010", "2>1", "!0", "max(3, late, 2)"]
EXPRESSIONS += ["alignto(late+1, 8)/8-1", "or(1, 4)", "(1==1)&&3"]


@pytest.mark.llvm
def test_expressions_equal_llvm_mcs():
    text = ".set late, 11\n" + "".join(
        f".set v{i}, {expression}\n.quad v{i}\n" for i, expression in enumerate(EXPRESSIONS)
    )
    lines = run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", input=text).stdout.splitlines()
    symbols = Symbols(None)
    values = [symbols.early(expression) for expression in EXPRESSIONS]
    symbols.define("late", "11")
    assert [symbols.final(value) for value in values] == [int(line.split()[1]) for line in lines if ".quad" in line]


@pytest.mark.parametrize("expression", ["a", "b", "1/0", "(1", "1 2", "f(1)", "(" * 5000 + "1" + ")" * 5000, ""])
def test_what_cannot_be_worked_out_is_unknown(expression):
    symbols = Symbols(None)
    symbols.define("a", "max(1, b)")
    symbols.define("b", "a+1")
    assert symbols.final(symbols.early(expression)) is None
