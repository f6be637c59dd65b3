"""Answers are those in the samples' README, from llvm-readelf and llvm-objdump."""

import io

import pandas as pd
import pytest
from elftools.elf.elffile import ELFFile

import kernscope as ks
from tests.support import SAMPLES, load_quietly, sample
from tests.support.builders import OBJECT, assembly, bundle, patched
from tests.support.llvm import run


def test_v2_arguments_get_offsets_and_v3_spelling():
    args = sample("hsa/v2_opencl_gfx803.o").kernel("blend").args
    later = sample("hsa/v4_opencl_gfx1030.o").kernel("blend").args  # the same source, with offsets from LLVM
    same = ["name", "offset", "size", "kind", "address_space", "pointee_align", "is_const", "is_restrict"]
    assert args[same].head(6).astype(str).equals(later[same].head(6).astype(str))
    assert args["kind"].tolist()[6:9] == [f"hidden_global_offset_{axis}" for axis in "xyz"]
    assert (args["kind"].iloc[-1], args["offset"].iloc[-1]) == ("hidden_multigrid_sync_arg", 112)


def test_v2_absent_counts_are_zero_and_its_required_size_counts():
    k = sample("hsa/v2_opencl_gfx803.o").kernel("blend")
    assert (k.vgpr_spills, k.sgpr_spills, k.workgroup_size, k.workgroup_size_source) == (0, 0, 128, "required")


def test_v2_header_alone_gives_a_row():
    data = patched((SAMPLES / "hsa/v2_hip_gfx906.hsaco").read_bytes(), b"\n\0\0\0AMD\0", b"\x63\0\0\0AMD\0")
    k = ks.load(data).kernel("padded")
    assert (k.vgprs, k.sgprs, k.kernarg_bytes, k.wave_size) == (5, 10, 52, 64)
    assert k.vgpr_spills is pd.NA and k.explicit_args is pd.NA


def test_descriptor_without_a_note():
    lib = sample("hsa/descriptor_only_gfx900.o")
    k = lib.kernel()
    assert (k.allocated_vgprs, k.allocated_sgprs, k.occupancy) == (40, 24, 6)
    assert k.vgprs is pd.NA
    assert lib.lds_symbols.iloc[0, :3].tolist() == ["shared_table", 512, 16]


@pytest.mark.parametrize(
    ("name", "target", "version"),
    [
        ("v2_hip_gfx906.hsaco", "gfx906:sramecc-:xnack-", 2),
        ("v4_hip_gfx90a_xnack.hsaco", "gfx90a:sramecc-:xnack+", 4),
        ("v5_no_sections_gfx942.hsaco", "gfx942", 5),
        ("v6_hip_gfx11-generic.hsaco", "gfx11-generic", 6),
    ],
)
def test_target_and_version(name, target, version):
    assert sample(f"hsa/{name}").code_objects[["target", "version", "abi"]].iloc[0].tolist() == [target, version, "hsa"]


def test_agprs_are_not_added_twice():
    k = sample("hsa/v6_agpr_gfx942.hsaco").kernel("v41_a7")
    assert (k.vgprs, k.agprs, k.allocated_vgprs) == (51, 7, 56)


def test_descriptor_fields():
    assert sample("hsa/v6_preload_gfx942.hsaco").descriptors["kernarg_preload_spec_length"].tolist() == [10, 5, 2, 2]
    assert sample("hsa/v4_agpr_llvm13_gfx90a.hsaco").descriptors["accum_offset"].tolist() == [0, 10]
    padded = [sample(f"hsa/v6_{name}.hsaco").descriptors for name in ("wave32_wgp_gfx1030", "wave64_cu_gfx1100")]
    assert [table["allocated_vgprs"].iloc[3] for table in padded] == [120, 148]
    assert [table["wgp_mode"].iloc[0] for table in padded] == [1, 0]
    assert padded[0]["granulated_wavefront_sgpr_count"].isna().all()
    old = sample("hsa/v2_hip_gfx906.hsaco").descriptors
    assert old["wavefront_sgpr_count"].tolist() == [11, 10, 8, 8] and (old["reserved_vgpr_count"] == 0).all()


def test_functions_come_from_objects_too():
    assert sample("hsa/v6_pressure_gfx1100.hsaco").functions["name"].tolist() == ["fib"]


def test_unknown_processor_keeps_its_rows():
    kernels = ks.load(OBJECT[:48] + b"\xee" + OBJECT[49:]).kernels
    assert kernels["vgprs"].tolist() == [6, 6, 2, 8]
    assert kernels["occupancy"].isna().all()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b".vgpr_count\x06", b".vgpr_count\x46", "70 VGPRs, but the descriptor allocates 8"),
        (b".sgpr_count\x12", b".sgpr_count\x60", "96 SGPRs"),
        (b".group_segment_fixed_size\x00", b".group_segment_fixed_size\x40", "64 bytes of LDS"),
        (b".private_segment_fixed_size\x00", b".private_segment_fixed_size\x10", "16 bytes of scratch"),
        (b".offset\x04", b".offset\x02", "overlaps"),
        (b".kernarg_segment_size\x34", b".kernarg_segment_size\x30", "beyond the 48-byte"),
    ],
)
def test_contradictions_are_problems(old, new, words):
    lib = load_quietly(patched(OBJECT, old, new))
    assert len(lib) == 4
    (message,) = lib.problems["message"]
    assert words in message


def test_arithmetic_on_columns_does_not_overflow():
    kernels = ks.load(assembly({"symbol": "k.kd", "private_segment_fixed_size": 4_000_000_000})).kernels
    assert (kernels["scratch_bytes"] * 1024).tolist() == [4_096_000_000_000]


@pytest.mark.llvm
@pytest.mark.parametrize("is_stripped", [False, True])
def test_figures_of_a_function_whose_name_ends_a_kernels(is_stripped, tmp_path):
    """llvm-strip stores `add.num_vgpr` as the end of `vector_add.num_vgpr`."""
    source, image = tmp_path / "add.cl", tmp_path / "add.hsaco"
    source.write_text("""
        __attribute__((noinline)) int add(int n) { __asm__ volatile("" ::: "v41"); return n + 1; }
        kernel void vector_add(global int* n) { *n = add(*n); }
    """)
    clang = ["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2"]
    run(*clang, "-S", source, "-o", tmp_path / "add.s")  # LLVM 22 keeps its figures only by way of assembly
    run(*clang, tmp_path / "add.s", "-o", image)
    if is_stripped:
        run("llvm-strip-22", "--strip-debug", image)
    assert ks.load(image).functions.query("symbol == 'add'")["vgprs"].tolist() == [42]


@pytest.mark.llvm
def test_each_kernel_gets_its_own_descriptor_in_any_order(tmp_path):
    """The metadata lists 300 kernels in another order than their descriptors have."""
    block = """
        .text\n.globl k{0}\n.p2align 8\n.type k{0},@function\nk{0}: s_endpgm\n.rodata\n.p2align 6
        .amdhsa_kernel k{0}\n.amdhsa_group_segment_fixed_size {0}\n.amdhsa_next_free_vgpr 4
        .amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 4\n.end_amdhsa_kernel
    """
    order = [*range(100, 300), *range(99, -1, -1)]
    needed = {"private_segment_fixed_size": 0, "kernarg_segment_align": 8, "max_flat_workgroup_size": 256}
    entries = ({"name": f"k{n}", "symbol": f"k{n}.kd", "group_segment_fixed_size": n, **needed} for n in order)
    text = assembly(*entries, before="".join(map(block.format, range(300))))
    (tmp_path / "k.s").write_text(text.replace("amdhsa.kernels:", "amdhsa.version: [1, 2]\namdhsa.kernels:"))
    run("clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", tmp_path / "k.s", "-o", tmp_path / "k.hsaco")
    assert ks.load(tmp_path / "k.hsaco").descriptors["group_segment_fixed_size"].tolist() == order


@pytest.mark.parametrize("moved", ["symbols", "names"])
def test_an_object_with_the_last_ones_kernels_may_have_them_elsewhere(moved):
    image = ELFFile(io.BytesIO(OBJECT))
    table, other = image.get_section_by_name(".dynsym"), bytearray(OBJECT)
    if moved == "symbols":
        start, end = table["sh_offset"] + 24, table["sh_offset"] + table["sh_size"]
        other[start:end] = OBJECT[start + 24 : end] + OBJECT[start : start + 24]
    else:
        descriptor = next(symbol for symbol in table.iter_symbols() if symbol.name.endswith(".kd"))
        other[image.get_section_by_name(".dynstr")["sh_offset"] + descriptor["st_name"]] = ord("?")
    lib = load_quietly(bundle(OBJECT, bytes(other)))
    sizes = lib.kernels["code_bytes"]
    if moved == "symbols":
        assert sizes[:4].tolist() == sizes[4:].tolist() and lib.problems.empty
    else:
        assert lib.problems["message"].tolist() == [f"there is no descriptor {descriptor.name}"]


def test_a_name_that_two_symbols_have_means_the_same_after_any_load():
    image = ELFFile(io.BytesIO(OBJECT))
    table, twins = image.get_section_by_name(".dynsym"), bytearray(OBJECT)
    function = next(symbol for symbol in table.iter_symbols() if symbol["st_info"]["type"] == "STT_FUNC")
    for number, symbol in enumerate(table.iter_symbols()):
        if symbol.name.startswith("__hip_cuid"):
            at = table["sh_offset"] + 24 * number
            twins[at : at + 4] = function["st_name"].to_bytes(4, "little")
    assert twins != OBJECT
    sizes = []
    for before in (OBJECT, SAMPLES / "hsa/v4_opencl_gfx1030.o"):
        ks.load(before)
        sizes.append(ks.load(bytes(twins)).kernels["code_bytes"].tolist())
    assert sizes[0] == sizes[1]
