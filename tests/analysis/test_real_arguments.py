"""The arguments of other people's kernels: one kernel for each distinct layout of each library."""

import re

import pytest

from kernscope.formats.dwarf import Debug
from tests.support import load_quietly
from tests.support.arguments import assert_checks_its_own_struct, assert_covers, complaints
from tests.support.real import PATTERNS, real_files

pytestmark = pytest.mark.real


@pytest.mark.llvm
@pytest.mark.parametrize("name", PATTERNS)
def test_layouts_cover_structs_compile_and_checks_tell_right_from_wrong(name):
    lib = load_quietly(real_files(name))
    table, headers = lib.kernels, []
    for number, kernel in enumerate(
        lib[table["layout_id"].notna() & ~table.duplicated(["layout_id", "kernarg_bytes"])]
    ):
        assert_covers(kernel)
        assert_covers(kernel, members=True)
        assert_checks_its_own_struct(kernel, fields=[number])
        headers.append(kernel.c_struct(hidden=True, name=f"s{number}"))
    assert headers
    assert complaints("".join(headers), "c") == ""


def test_rocrand_has_names():
    layouts = [kernel.layout() for kernel in load_quietly(real_files("rocrand"), arch="gfx1030")]
    assert len(layouts) == 80
    assert not any(layout["name"].str.startswith("<").any() for layout in layouts)
    assert ["data", "n", "direction_vectors", "offset"] in [layout["name"].tolist()[:4] for layout in layouts]


def test_signatures_agree_with_dwarf_in_kernels_that_take_lambdas():
    lib = load_quietly(real_files("rocsparse"), arch="gfx1030")
    kernel = lib[lib.kernels["signature"].str.contains("'lambda'")].kernels.iloc[0]
    debug, compared = Debug(lib._contents.image_of(kernel["code_object"])), 0
    for each in lib[lib.kernels["code_object"] == kernel["code_object"]]:
        for name, parameter in zip(each.args["type"], debug.parameters(each.symbol), strict=True):
            if isinstance(name, str) and re.fullmatch(r"(unsigned )?(int|long)( const)?\*?", parameter.type.name):
                assert name == parameter.type.name
                compared += 1
    assert compared > 20
