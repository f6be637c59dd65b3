"""Answers are llc's own comments for the same builds, as the samples' README lists them."""

import pandas as pd
import pytest

import kernscope as ks
from tests.support import SAMPLES, sample
from tests.support.llvm import SOURCES, run


@pytest.mark.parametrize("name", ["pal_legacy_gfx900", "pal_v2_llvm15_gfx900", "mesa_shaders_gfx900"])
def test_stages_and_blocks(name):
    kernels = sample(f"graphics/{name}.o").kernels
    assert kernels["stage"].tolist() == ["vs", "ps", "cs"]
    assert kernels["allocated_vgprs"].tolist() == [24, 40, 68]
    assert kernels["occupancy"].tolist() == [10, 6, 3]
    assert kernels["allocated_lds_bytes"].iloc[2] == 3072
    assert kernels["kernarg_bytes"].isna().all()


@pytest.mark.parametrize("name", ["pal_legacy_gfx900", "pal_v2_gfx1030", "pal_v3_gfx1100", "mesa_shaders_gfx1100"])
def test_pixel_inputs(name):
    k = sample(f"graphics/{name}.o").query("stage == 'ps'").kernel()
    assert (k.pixel_input_enable, k.pixel_input_address) == (2, 2)


def test_wave_size_is_known_only_where_it_is_recorded():
    assert sample("graphics/pal_v2_gfx1030.o").kernels["wave_size"].tolist() == [32, 32, 32]
    for name in ("pal_v3_gfx1100", "mesa_shaders_gfx1100"):
        lib = sample(f"graphics/{name}.o")
        assert lib.kernels[["wave_size", "occupancy"]].isna().all().all()
        assert lib.launch(wave_size=64).kernels["occupancy"].tolist() == [16, 16, 10]


def test_pal_functions():
    (function,) = sample("graphics/pal_v3_gfx1100.o").functions.itertuples()
    assert (function.name, function.vgprs, function.sgprs, function.scratch_bytes) == ("callable", 1, 33, 36)


def test_mesa_spills_scratch_and_lds_symbols():
    k = sample("graphics/mesa_spills_gfx900.o").kernel()
    assert (k.vgpr_spills, k.sgpr_spills) == (8, 4)
    assert 36 * 64 <= k.allocated_scratch_bytes < 36 * 64 + 1024
    symbols = sample("graphics/mesa_lds_symbols_gfx900.o").lds_symbols
    assert symbols[["symbol", "size"]].to_numpy().tolist() == [["ring", 1024], ["counter", 4]]


def test_listing_is_cut_at_the_next_function():
    listing = sample("graphics/disasm_gfx600.o").kernel("fill").listing()
    assert listing.count("s_endpgm") == 1 and "ds_write_b32" not in listing


def test_r600():
    for name in ("graphics/r600_cypress.o", "text/llvm22_r600_cypress.s"):
        kernels = sample(name).kernels
        assert kernels[["gprs", "stack_entries", "lds_bytes"]].to_numpy().tolist() == [[2, 0, 0], [2, 0, 384]]
    k = sample("graphics/r600_rv770.o").kernel()
    assert (k.stage, k.kills_pixels) == ("ps", False) and k.occupancy is pd.NA


@pytest.mark.llvm
@pytest.mark.parametrize("triple", ["amdgcn-mesa-mesa3d", "amdgcn--amdpal"])
@pytest.mark.parametrize("kind", ["obj", "asm"])
def test_a_callable_function_between_shaders_is_no_shader(triple, kind, tmp_path):
    extra = ["pal_v2.ll"] if "pal" in triple else []
    source = "".join((SOURCES / name).read_text() for name in ["callable.ll", "shaders.ll", *extra])
    run("llc-22", f"-mtriple={triple}", "-mcpu=gfx900", f"-filetype={kind}", "-o", tmp_path / "x", input=source)
    lib = ks.load(tmp_path / "x")
    assert lib.kernels[["name", "stage", "allocated_vgprs"]].to_numpy().tolist() == [
        ["vertex_main", "vs", 24],
        ["pixel_main", "ps", 40],
        ["compute_main", "cs", 68],
    ]
    assert lib.functions["name"].tolist() == ["callable"]


@pytest.mark.llvm
@pytest.mark.parametrize("name", ["pal_legacy_gfx900", "pal_v2_gfx1030", "pal_v3_gfx1100"])
def test_readelf_text_of_pal(name):
    path, columns = SAMPLES / "graphics" / f"{name}.o", ["symbol", "arch", "stage", "vgprs", "sgprs", "occupancy"]
    assert (
        ks.load(run("llvm-readelf-22", "--notes", path).stdout).kernels[columns].equals(ks.load(path).kernels[columns])
    )
