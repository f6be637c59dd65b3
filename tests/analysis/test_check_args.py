import ctypes
import struct
from ctypes import c_bool, c_char, c_double, c_float, c_int, c_int64, c_short, c_uint8, c_uint16, c_uint32, c_void_p

import numpy as np
import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample
from tests.support.arguments import POINTER, arg, assert_checks_its_own_struct, declared, every_sample, example

SAXPY = [("n", c_int), ("a", c_float), ("x", c_void_p), ("y", c_void_p)]


def structure(fields, base=ctypes.Structure, **settings):
    return type("Host", (base,), {**settings, "_fields_": fields})


def outcome(report):
    return report.cause, report.argument, report.kernel_offset, report.host_offset


@pytest.fixture(scope="module")
def kernels():
    debug, plain = (sample(f"hsa/v5_{kind}_gfx942.hsaco") for kind in ("dwarf", "hip"))
    found = {name: debug.kernel(name) for name in ("saxpy", "padded")}
    found |= {f"plain {name}": plain.kernel(name) for name in ("saxpy", "padded")}
    found["sized"] = declared([arg(0, 8, POINTER), arg(8, 8)], symbol="_Z1kPfm")
    found["by_hand"] = sample("hsa/handwritten_gfx942.hsaco").kernel()
    found["blend"] = sample("hsa/v5_opencl_gfx1100.o").kernel("blend")
    return found | {"axpy": example("axpy_padded"), "scale": example("scale")}


def test_every_kernel_passes_with_its_own_struct_and_fails_with_a_field_moved():
    recorded = [kernel for kernel in every_sample() if pd.notna(kernel.explicit_args)]
    distinct = {(kernel.symbol, kernel.layout_id, "dwarf" in kernel.file): kernel for kernel in recorded}
    for kernel in [*distinct.values(), *ks.example("kernargs").query("arch == 'gfx942'")]:
        assert_checks_its_own_struct(kernel)


@pytest.mark.parametrize(
    ("name", "host"),
    [
        ("saxpy", "ifPP"),
        ("saxpy", b"<i f 2Q"),
        ("saxpy", struct.Struct("IIQQ")),
        ("saxpy", "QPP"),  # one field covers two arguments
        ("saxpy", "if4I"),  # two fields make one argument
        ("saxpy", "QIIQ"),  # both at once
        ("saxpy", "24s"),
        ("saxpy", structure(SAXPY)),
        ("saxpy", structure(SAXPY)()),
        ("saxpy", structure(SAXPY[2:], base=structure(SAXPY[:2]))),
        ("saxpy", structure([("head", structure(SAXPY[:2])), ("pointers", ctypes.POINTER(c_float) * 2)])),
        ("saxpy", structure([("count", c_int), ("n", c_float), ("a", c_void_p), ("x", c_void_p)])),
        ("saxpy", np.dtype("i4,f4,u8,u8")),
        ("saxpy", np.zeros(1, [("n", "i4"), ("a", "f4"), ("xy", "u8", 2)])),
        ("plain saxpy", "fiPP"),  # nothing records the types
        ("plain saxpy", np.dtype([("arg1", "i4"), ("arg2", "f4"), ("arg3", "u8"), ("arg4", "u8")])),
        ("axpy", "?PhPbdi"),
        ("axpy", "<?7xQh6xQb7xdi"),
        ("axpy", np.dtype("?,u8,i2,u8,i1,f8,i4", align=True)),
        ("scale", structure([("data", c_void_p), ("factor", c_float), ("n", c_int), ("_pad", c_char * 16)])),
        ("padded", "bPh6xbdh6xi"),
        ("plain padded", "bPh6xbdh6xi"),
        ("plain padded", "bPh6x24si"),
        ("sized", "PP"),
        ("by_hand", "Q8xi12x"),  # its arguments called `pad` need no field
        ("by_hand", structure([("out", c_void_p), ("pad", c_int64), ("n", c_int), ("pad", c_int * 3)])),
        ("blend", "PPb15x3f4xIP"),
        ("blend", "PPb15x4fIP"),
    ],
)
def test_hosts_that_agree(kernels, name, host):
    report = kernels[name].check_args(host)
    assert report.ok, report
    assert report
    assert outcome(report) == (None, None, None, None)


@pytest.mark.parametrize(
    ("name", "host", "expected"),
    [
        ("axpy", "<?QhQbdi", ("missing padding", "x", 8, 1)),
        ("axpy", "<?7xQh6xQbdi", ("missing padding", "alpha", 40, 33)),
        ("axpy", np.dtype("?,u8,i2,u8,i1,f8,i4"), ("missing padding", "x", 8, 1)),
        ("padded", "bPhbdh6xi", ("missing padding", "params.mode", 24, 18)),
        ("padded", "bPh6xbdhi", ("missing padding", "last", 48, 44)),
        ("plain padded", "bPh24si", ("missing padding", "<arg 3>", 24, 18)),
        ("plain padded", "bPh6xbdhi", ("too short", "<arg 4>", 48, None)),  # the int may be part of the struct
        ("blend", "PPb3fIP", ("missing padding", "tint[0]", 32, 20)),
        ("saxpy", "i4xfPP", ("extra padding", "a", 4, 8)),
        ("saxpy", "qfPP", ("wrong width", "n", 0, 0)),
        ("saxpy", "idPP", ("wrong width", "a", 4, 8)),
        ("saxpy", "hfPP", ("wrong width", "n", 0, 0)),
        ("saxpy", "ifIP", ("wrong width", "x", 8, 8)),
        ("saxpy", "ifPI", ("wrong width", "y", 16, 16)),
        ("plain saxpy", "qfPP", ("wrong width", "<arg 0>", 0, 0)),
        ("axpy", "?PiPbdi", ("wrong width", "x_stride", 16, 16)),
        ("axpy", "?PhPbfi", ("wrong width", "alpha", 40, 36)),
        ("axpy", "?PhPbdq", ("wrong width", "n", 48, 48)),
        ("sized", "Pi4x", ("wrong width", "<arg 1>", 8, 8)),
        ("scale", "Pqi", ("wrong width", "factor", 8, 8)),
        ("scale", "PQI", ("wrong width", "factor", 8, 8)),
        ("saxpy", "iiPP", ("wrong type", "a", 4, 4)),
        ("saxpy", "fiPP", ("swapped order", "n", 0, 4)),
        ("saxpy", "PPif", ("swapped order", "n", 0, 16)),
        ("plain saxpy", "PPif", ("swapped order", "<arg 0>", 0, 16)),
        ("scale", "PIf", ("swapped order", "factor", 8, 12)),
        ("sized", "QP", ("swapped order", "<arg 0>", 0, 8)),
        ("axpy", "P?hPbdi", ("swapped order", "negate", 0, 8)),
        ("saxpy", structure([*SAXPY[:2], SAXPY[3], SAXPY[2]]), ("swapped order", "x", 8, 16)),
        ("saxpy", "ifP", ("too short", "y", 16, None)),
        ("saxpy", "", ("too short", "n", 0, None)),
        ("saxpy", "20s", ("too short", "y", 16, 0)),
        ("by_hand", "Q8xi", ("too short", "pad", 20, None)),
        ("saxpy", "iPP", ("missing field", "a", 4, None)),
        ("axpy", "?PPbdi", ("missing field", "x_stride", 16, None)),
        ("scale", "iPfi", ("extra field", "data", 0, 0)),
        ("saxpy", ">ifQQ", ("wrong byte order", "n", 0, 0)),
        ("saxpy", np.dtype("i4,f4,>u8,u8"), ("wrong byte order", "x", 8, 8)),
        (
            "scale",
            structure([("p", c_int64), *SAXPY[1::-1]], ctypes.BigEndianStructure),
            ("wrong byte order", "data", 0, 0),
        ),
    ],
)
def test_hosts_that_disagree(kernels, name, host, expected):
    report = kernels[name].check_args(host)
    assert outcome(report) == expected, report
    assert not report.ok
    assert not report


def test_the_report_names_the_field_both_offsets_and_the_cause(kernels):
    types = (c_bool, c_void_p, c_short, c_void_p, c_char, c_double, c_int)
    host = structure(
        list(zip(("neg", "<src>", "sx", "dst", "sy", "a", "len"), types, strict=True)), _pack_=1, _layout_="ms"
    )
    report = kernels["axpy"].check_args(host)
    assert report.field == "<src>"
    for words in ("x (double const*, 8 bytes) at offset 8", "<src> at offset 1", "missing padding", "7 bytes"):
        assert words in report
    assert "&lt;src&gt; at offset 1" in report._repr_html_()


@pytest.mark.parametrize("host", ["PPP8x", "PPPQ", structure([("in", c_void_p * 3), ("pad", c_int64)])])
def test_hidden_arguments_are_a_note(host):
    kinds = ["global_offset_x", "global_offset_y", "global_offset_z", "none", "none", "none", "multigrid_sync_arg"]
    hidden = [arg(24 + 8 * index, 8, f"hidden_{kind}") for index, kind in enumerate(kinds)]
    report = declared([*(arg(offset, 8, POINTER) for offset in (0, 8, 16)), *hidden]).check_args(host)
    assert report.ok
    assert "is 48 bytes short, and leaves the hidden arguments from offset 24 unset" in report


def test_a_host_that_fills_the_hidden_block_is_held_to_it():
    kernel = example("sum_dynamic_lds")  # its explicit arguments end at 20
    assert kernel.check_args(kernel.ctypes_struct(hidden=True)).notes == []
    explicit = [("src", c_void_p), ("dst", c_void_p), ("n", c_int)]
    block = [(f"block_count_{axis}", c_uint32) for axis in "xyz"] + [("group_size_x", c_uint16)]
    assert outcome(kernel.check_args(structure(explicit + block))) == (
        "missing padding",
        "hidden_block_count_x",
        24,
        20,
    )
    report = kernel.check_args(structure([*explicit, ("pad", c_uint8 * 4), *block]))
    assert report.ok
    assert "from offset 38 unset" in report


def test_agreement_by_chance_is_pointed_out(kernels):
    assert "field 0 (Q) covers n and a" in kernels["saxpy"].check_args("QPP")
    assert "x is made of field 2 (I) and field 3 (I)" in kernels["saxpy"].check_args("ifIIP")
    assert "no argument for field 3 (i) at offset 16" in kernels["scale"].check_args("Pfii")
    assert "does not record what is inside <arg 3>" in kernels["plain padded"].check_args("bPh6xbdh6xi")
    assert kernels["scale"].check_args("Pfi").notes == []


def test_a_real_argument_called_pad_must_be_given():
    kernel = declared([arg(0, 4, name="pad"), arg(4, 4, name="n")])
    assert kernel.check_args(structure([("pad", c_int), ("n", c_int)])).ok
    assert kernel.check_args("4xi").argument == "pad"


@pytest.mark.parametrize(
    ("host", "words"),
    [
        (None, "not NoneType"),
        (c_int, "takes a ctypes Structure"),
        (np.dtype("f4"), "structured numpy dtype"),
        ("<iP", "write Q for a pointer"),
        ("i,f", "no struct format"),
        ("é", "no struct format"),
        ("999999999i", "more than any kernarg segment"),
    ],
)
def test_what_is_no_host_struct_is_refused(kernels, host, words):
    with pytest.raises(ks.UsageError, match=words):
        kernels["saxpy"].check_args(host)


@pytest.mark.llvm
def test_says_where_there_are_no_types_to_check():
    source = 'extern "C" __global__ void scale(int n, float a, float *x) { x[n] *= a; }'
    report = ks.compile(source, "gfx942", options="-g0").kernel().check_args("fiP")
    assert report.ok
    assert "records no type for <arg 0> and <arg 1>" in report
