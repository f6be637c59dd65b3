import struct

import numpy as np
import pandas as pd
import pytest

import kernscope as ks
from tests.support import sample
from tests.support.arguments import arg, declared, every_sample, example


def values(table):
    return dict(zip(table["name"], table["value"], strict=True))


def test_members_and_hidden_arguments_are_named():
    data = struct.pack(
        "<QQi4x?7xd?3x3fh2x3fb7x", 0xFFFF8000_00001000, 0, -5, True, 0.25, False, 1, 2, 3, 4, 0, -9.5, 0, 3
    )
    table = example("move_particles").decode_args((data + struct.pack("<3I3H", 40, 1, 1, 256, 1, 1)).ljust(336, b"\0"))
    found = values(table)
    assert (found["positions"], found["n"], found["config.time_step"]) == (0xFFFF8000_00001000, -5, 0.25)
    assert (found["config.use_gravity"], found["config.gravity"]) == (True, [0, -9.5, 0])
    assert (found["hidden_block_count_x"], found["hidden_group_size_x"]) == (40, 256)
    assert "0xffff800000001000" in table.to_string()
    assert "blockDim.x" in table.set_index("name")["note"]["hidden_group_size_x"]
    assert set(table["role"]) == {"explicit", "hidden"}


def test_any_buffer_will_do():
    kernel, data = example("scale"), struct.pack("<Qfi", 16, 1.5, 3)
    buffers = [bytearray(data), data + b"more", np.frombuffer(data, "u4"), kernel.ctypes_struct()(16, 1.5, 3)]
    for buffer in [*buffers, np.frombuffer(data, kernel.numpy_dtype())[0]]:
        assert kernel.decode_args(buffer)["value"].tolist() == [16, 1.5, 3]


def test_a_short_buffer_gives_unknowns_not_zeros():
    table = example("scale").decode_args(struct.pack("<Qfh", 16, 1.5, 3))
    assert table["value"].isna().tolist() == [False, False, True]
    assert table["note"][2] == "the buffer ends at byte 14"


def test_bytes_in_padding_are_shown():
    table = example("axpy_padded").decode_args(struct.pack("<?QhQbdi20x", True, 0x7F00, 1, 0, 0, 0, 0))
    assert table.loc[1, ["offset", "role", "value"]].tolist() == [1, "padding", bytes.fromhex("007f0000000000")]


def test_an_unknown_type_gets_its_other_readings():
    table = sample("hsa/v5_hip_gfx942.hsaco").kernel("saxpy").decode_args(struct.pack("<if", -7, 1.5))
    assert table["value"][0] == 2**32 - 7
    assert "as signed -7" in table["note"][0]
    assert "as float 1.5" in table["note"][1]


@pytest.mark.parametrize(
    ("type_name", "data", "expected"),
    [
        ("half", "00be", -1.5),
        ("__bf16", "c0bf", -1.5),
        ("uchar", "ff", 255),
        ("char", "ff", -1),
        ("short3", "0100 feff 0300 ffff", [1, -2, 3]),
        ("Opaque", "010203", b"\1\2\3"),
    ],
)
def test_types_by_name(type_name, data, expected):
    data = bytes.fromhex(data)
    assert declared([arg(0, len(data), type_name=type_name)]).decode_args(data)["value"][0] == expected


def test_a_tiny_float_does_not_pass_for_zero():
    assert "1e-09" in example("scale").decode_args(struct.pack("<Qfi", 0, 1e-9, 0)).to_string()


def test_every_sample_decodes_any_bytes():
    for kernel in every_sample():
        if pd.notna(kernel.explicit_args):
            assert kernel.decode_args(b"\xff" * 400)["size"].sum() == kernel.kernarg_bytes


@pytest.mark.parametrize("buffer", ["00ff", None, [1, 2]])
def test_what_is_no_buffer_is_refused(buffer):
    with pytest.raises(ks.UsageError, match="takes bytes"):
        example("scale").decode_args(buffer)
