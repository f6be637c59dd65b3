import ctypes
import keyword
import re
import struct

import numpy as np
import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample
from tests.support.arguments import POINTER, arg, complaints, declared, every_sample, example

AWKWARD = [
    *("class", "int", "lambda", "None", "restrict", "NULL", "uint32_t", "INT8_MAX", "static_assert", "from_buffer"),
    *(
        "pad",
        "pad",
        "pad_2",
        "",
        "arg13",
        "_pad4",
        "_fields_",
        "__init__",
        "__LINE__",
        "_Bool",
        "9lives",
        "größe",
        "数",
    ),
    *("a b", "a_b", "x; } evil(); struct { int y", "*/ evil /*", "end\\", "a\n#error evil", "??/", "self", "x" * 5000),
]


def awkward():
    args = [arg(8 * index, 4, name=name, type_name=name) for index, name in enumerate(AWKWARD)]
    return declared(args, symbol="k\\\n#error evil */")


def recorded():
    return [kernel for kernel in every_sample() if pd.notna(kernel.explicit_args)]


def test_sizes_and_offsets_are_the_metadatas():
    for kernel in recorded():
        args = kernel.args
        for hidden in (False, True):
            own = args if hidden else args[~args["hidden"]]
            size = kernel.kernarg_bytes if hidden else max(own["offset"] + own["size"], default=0)
            expected = list(zip(own["offset"], own["size"], strict=True))
            dtype, structure = kernel.numpy_dtype(hidden=hidden), kernel.ctypes_struct(hidden=hidden)
            assert dtype.itemsize == ctypes.sizeof(structure) == size
            assert [(dtype.fields[name][1], dtype[name].itemsize) for name in dtype.names] == expected
            assert [
                (getattr(structure, name).offset, getattr(structure, name).size) for name in dtype.names
            ] == expected


def test_values_land_on_the_right_bytes():
    kernel, values = example("axpy_padded"), (True, 0x1000, -2, 0x2000, -3, 1.5, 7)
    expected = struct.pack("@?PhPbdi", *values)
    assert bytes(kernel.ctypes_struct()(*values)) == expected
    record = np.zeros(1, kernel.numpy_dtype())
    record[0] = values
    assert record.tobytes() == expected


def test_members_can_be_set_by_name():
    args = example("move_particles").ctypes_struct(hidden=True)(n=3, hidden_group_size_x=256)
    args.config.box.size[1] = 2.5
    assert struct.unpack_from("<f", args, 48) + struct.unpack_from("<H", args, 92) == (2.5, 256)


def test_a_misspelt_or_surplus_field_is_an_error():
    structure = example("scale").ctypes_struct()
    with pytest.raises(AttributeError):
        structure(factr=2)
    with pytest.raises(TypeError, match="3 fields"):
        structure(1, 2, 3, 4)


def test_awkward_names_become_distinct_identifiers():
    kernel = awkward()
    names = kernel.numpy_dtype().names
    assert len(set(names)) == len(AWKWARD)
    assert all(re.fullmatch(r"[A-Za-z]\w{,70}", name, re.ASCII) and not keyword.iskeyword(name) for name in names)
    assert names[:2] + names[10:15] == ("class_", "int_", "pad", "pad_3", "pad_2", "arg13_2", "arg13")
    structure = kernel.ctypes_struct()
    copy = structure.from_buffer_copy(structure(*range(len(names))))
    assert [getattr(copy, name) for name in names] == list(range(len(names)))
    assert kernel.check_args(structure).ok


def test_text_from_a_binary_stays_in_comments():
    code = awkward().c_struct()
    assert code.isascii()
    assert not re.search(r"\\|\?\?|/\*|\*/|#error", code)
    assert "evil(" not in re.sub(r"//.*", "", code)


@pytest.mark.llvm
@pytest.mark.parametrize("language", ["c", "c++"])
def test_c_structs_compile(language):
    kernels = [*recorded(), *ks.example("kernargs"), declared([arg(1, 8, POINTER), arg(9, 3), arg(12, 16)])]
    headers = [k.c_struct(hidden=h, name=f"s{n}_{h}") for n, k in enumerate(kernels) for h in (False, True)]
    assert complaints("".join([awkward().c_struct(), *headers]), language) == ""


@pytest.mark.llvm
def test_the_asserts_catch_an_edit():
    code = example("axpy_padded").c_struct()
    edited = code.replace("_pad1[7]", "_pad1[3]").replace("_pad18[6]", "_pad18[10]")
    assert "static assertion failed" in complaints(edited, "c")


def test_c_fields_have_the_kernels_types():
    code = example("axpy_padded").c_struct()
    declarations = re.findall(r"^  ([^_/]*?\w+);", code, re.MULTILINE)
    assert declarations[:2] + declarations[-1:] == ["bool negate", "const void *x", "double alpha"]
    assert "static_assert(offsetof(axpy_padded_args, alpha) == 40" in code
    assert "name not recorded" in sample("hsa/v5_hip_gfx942.hsaco").kernel("saxpy").c_struct()


@pytest.mark.parametrize("name", ["a b", "int", "", 3, "?"])
def test_the_structs_own_name_must_be_an_identifier(name):
    with pytest.raises(ks.UsageError, match="cannot be the name"):
        example("scale").c_struct(name=name)
