import pickle
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import kernscope as ks
from tests.support import SAMPLES, sample
from tests.support.arguments import POINTER, arg, assert_covers, declared, every_sample, example

DWARF = "hsa/v5_dwarf_gfx942.hsaco"


def rows(layout, columns=("offset", "size", "name")):
    return list(layout[list(columns)].itertuples(index=False, name=None))


def test_every_sample_is_covered_exactly():
    known = [kernel for kernel in every_sample() if pd.notna(kernel.kernarg_bytes)]
    assert len(known) > 100
    for kernel in known:
        assert_covers(kernel)
        assert_covers(kernel, members=True)


def test_names_come_from_dwarf_and_a_struct_is_one_row():
    assert rows(sample(DWARF).kernel("padded").layout()) == [
        (0, 1, "flag"),
        (1, 7, "(padding)"),
        (8, 8, "out"),
        (16, 2, "count"),
        (18, 6, "(padding)"),
        (24, 24, "params"),
        (48, 4, "last"),
    ]


def test_members_and_the_holes_between_them():
    layout = sample(DWARF).kernel("padded").layout(members=True)
    assert rows(layout[layout["position"] == 3], ("offset", "size", "name", "role", "type")) == [
        (24, 1, "params.mode", "explicit", "char"),
        (25, 7, "(padding)", "padding", None),
        (32, 8, "params.scale", "explicit", "double"),
        (40, 2, "params.bias", "explicit", "short"),
        (42, 6, "(padding)", "padding", None),
    ]


def test_extern_c_gets_types_from_dwarf():
    layout = sample(DWARF).kernel("saxpy").layout()
    assert rows(layout, ("name", "type"))[:4] == [("n", "int"), ("a", "float"), ("x", "float const*"), ("y", "float*")]


def test_without_dwarf_names_are_placeholders_and_structs_stay_whole():
    layout = sample("hsa/v5_hip_gfx942.hsaco").kernel("padded").layout(members=True)
    assert (24, 24, "<arg 3>", "Params") in rows(layout, ("offset", "size", "name", "type"))
    assert "build with -g" in str(layout)


def test_value_names_lose_llvms_suffix():
    assert sample("hsa/v6_value_names_gfx90a.hsaco").kernel().layout()["name"].tolist() == ["data", "factor"]


def test_hidden_arguments_are_named_by_kind_and_their_gaps_are_reserved():
    layout = rows(sample(DWARF).kernel("saxpy").layout(), ("offset", "size", "name", "role"))
    assert (24, 4, "hidden_block_count_x", "hidden") in layout
    assert layout[-1] == (90, 190, "(reserved)", "reserved")


def test_a_partial_hidden_block_stands_as_declared():
    kernel = declared([arg(0, 8, POINTER), arg(201, 4, "hidden_block_count_x")], size=208)
    expected = [(0, 8, "explicit"), (8, 193, "padding"), (201, 4, "hidden"), (205, 3, "reserved")]
    assert rows(kernel.layout(), ("offset", "size", "role")) == expected


def test_arguments_that_overlap_or_overrun_still_cover_each_byte_once():
    kernel = declared([arg(8, 8), arg(0, 12), arg(16, 0), arg(16, 16)], size=20)
    assert rows(kernel.layout()) == [(0, 12, "<arg 1>"), (12, 4, "<arg 0>"), (16, 4, "<arg 3>")]


def test_a_format_without_arguments_says_so():
    layout = sample("hsa/descriptor_only_gfx900.o").kernel().layout()
    assert rows(layout, ("size", "name", "role")) == [(24, "(not recorded)", None)]
    assert "(not recorded)" in str(layout)


@pytest.mark.parametrize(
    "method", ["packed_layout", "c_struct", "ctypes_struct", "numpy_dtype", "check_args", "decode_args"]
)
def test_what_needs_arguments_says_when_they_are_not_recorded(method):
    unknown = [kernel for kernel in every_sample() if pd.isna(kernel.explicit_args)]
    assert len(unknown) > 20
    for kernel in unknown:
        with pytest.raises(ks.NotRecordedError, match="does not record the arguments"):
            getattr(kernel, method)(*[b""] * method.endswith("_args"))


def test_printed_it_reads_like_pahole():
    assert (
        str(sample(DWARF).kernel("padded").layout(members=True))
        == """\
kernarg padded on gfx942 {
    char       flag;   /*     0     1 */
    /* XXX 7 bytes hole */
    double*    out;    /*     8     8 */
    short      count;  /*    16     2 */
    /* XXX 6 bytes hole */
    Params {
        char   mode;   /*    24     1 */
        /* XXX 7 bytes hole */
        double scale;  /*    32     8 */
        short  bias;   /*    40     2 */
        /* XXX 6 bytes hole */
    }          params; /*    24    24 */
    int        last;   /*    48     4 */

    /* size: 52, 64-byte lines: 1, arguments: 5 */
    /* sum arguments: 39, holes: 2, sum holes: 13 */
    /* holes inside structs: 2, sum: 13 */
};"""
    )


def test_the_print_shows_lines_and_preloading():
    assert "line 1 boundary (64 bytes) was 8 bytes ago" in str(example("move_particles").layout(members=True))
    assert "bytes 0 to 39 preloaded into 10 SGPRs" in str(
        sample("hsa/v6_preload_gfx942.hsaco").kernel("saxpy").layout()
    )
    assert "preloaded" not in str(example("scale").layout())


def test_names_cannot_steer_a_terminal_or_a_page():
    layout = declared([arg(0, 4, name="<b>\x1b[2J\n")]).layout()
    assert r"<b>\x1b[2J\n;" in str(layout)
    assert "<b>" not in layout._repr_html_()


def test_it_is_an_ordinary_frame():
    kernel = example("axpy_padded")
    layout = kernel.layout()
    assert type(layout[layout["size"] > 4]) is pd.DataFrame
    assert str(pickle.loads(pickle.dumps(layout))) == str(layout)
    layout.loc[0, "name"] = "mine"
    assert "mine" in str(layout)
    assert kernel.layout()["name"][0] == "negate"


@pytest.mark.parametrize("change", ["rebuilt", "deleted"])
def test_a_changed_file_leaves_the_metadata(tmp_path, change):
    path = tmp_path / "k.hsaco"
    shutil.copy(SAMPLES / DWARF, path)
    kernel = ks.load(path).kernel("padded")
    path.unlink() if change == "deleted" else path.write_bytes(path.read_bytes().replace(b"flag", b"glaf") + b"\0")
    assert rows(kernel.layout(), ("name", "type"))[0] == ("<arg 0>", "char")
    assert "load it again" in str(kernel.layout())
    assert any("<arg 3>" in text.get_text() for text in kernel.plot_kernargs().texts)
    assert kernel.check_args(kernel.ctypes_struct()).ok
    for needs_dwarf in (kernel.layout, kernel.plot_kernargs):
        with pytest.raises(ks.FileChangedError, match="load it again"):
            needs_dwarf(members=True)


def test_loading_reads_no_dwarf():
    code = f"""
import sys, kernscope as ks
lib = ks.load({str(SAMPLES / DWARF)!r})
lib.args, repr(lib)
assert "kernscope.formats.dwarf" not in sys.modules
lib.kernel("padded").layout()
assert "kernscope.formats.dwarf" in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
