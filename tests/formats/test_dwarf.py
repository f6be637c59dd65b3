import io
import random
import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

import kernscope as ks
from kernscope.formats.dwarf import Debug
from tests.support import SAMPLES
from tests.support.arguments import assert_checks_its_own_struct, assert_covers, build, complaints

IMAGE = (SAMPLES / "hsa" / "v5_dwarf_gfx942.hsaco").read_bytes()
SOURCE = """
struct Empty {};
struct Base { int id; char tag; };
struct Bits { unsigned low : 3; int sign : 7; char whole; unsigned long wide : 33; };
enum class Mode : short { Off, Reverse = -2 };
typedef float float3 __attribute__((ext_vector_type(3)));
namespace deep { struct Value : Empty, Base {
  static int shared;
  short grid[2][3];
  Base pair[2];
  struct { int inner; union { int as_int; float as_float; }; };
  Bits bits;
  Mode mode;
  [[no_unique_address]] Empty nothing;
  float3 vector;
  _Float16 half;
  const char *text;
  int tail[0];
}; }
__device__ deep::Value captured = {
  {}, {7, 'A'}, {{1, 2, 3}, {4, 5, -6}}, {{8, 'B'}, {9, 'C'}}, {10, {0x3fc00000}}, {5, -3, 'D', 1ul << 32},
  Mode::Reverse, {}, {1, 2, 3}, -0.5, nullptr};
extern "C" __global__ void everything(deep::Value value, char, Empty unused, const float *__restrict__ const in) {}
template <class... T> __global__ void variadic(int n, T... rest) {}
template __global__ void variadic(int, char, double);
"""


def section(name):
    found = ELFFile(io.BytesIO(IMAGE)).get_section_by_name(name)
    return range(found["sh_offset"], found["sh_offset"] + found["sh_size"])


def names(layout):
    return layout["name"][layout["role"] == "explicit"].tolist()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("dwarf"), "-g")


def test_a_kernel_that_dwarf_does_not_describe():
    assert Debug(IMAGE).parameters("absent") is None
    assert Debug((SAMPLES / "hsa" / "v5_no_sections_gfx942.hsaco").read_bytes()).parameters("saxpy") is None


@pytest.mark.llvm
def test_members_are_where_clang_puts_them(built, tmp_path):
    kernel = ks.load(built).kernel("everything")
    assert_covers(kernel, members=True)
    layout = kernel.layout(members=True)
    plain = layout[layout["name"].str.fullmatch(r"value\.[^|]+") & ~layout["name"].str.endswith("wide")]
    assert len(plain) == 14
    asserts = [
        f"static_assert(__builtin_offsetof(deep::Value, {row.name[6:]}) == {row.offset}"
        f" && sizeof(captured.{row.name[6:]}) == {row.size});"
        for row in plain.itertuples()
    ]
    build(SOURCE + "\n".join(asserts), tmp_path, "-fsyntax-only")
    assert names(kernel.layout()) == ["value", "<arg 1>", "unused", "in"]
    assert kernel.layout()["type"].dropna().tolist() == ["deep::Value", "char", "Empty", "float const*"]


@pytest.mark.llvm
@pytest.mark.parametrize("flag", ["-gdwarf-5", "-gdwarf-3"])
def test_decodes_the_bytes_that_clang_writes(tmp_path, flag):
    path = build(SOURCE, tmp_path, flag)
    image = ELFFile(io.BytesIO(path.read_bytes()))
    symbol = image.get_section_by_name(".symtab").get_symbol_by_name("captured")[0]
    data = image.get_section(symbol["st_shndx"])
    table = ks.load(path).kernel("everything").decode_args(data.data()[symbol["st_value"] - data["sh_addr"] :])
    table = table[table["name"].str.startswith("value.")].set_index("name").rename(lambda name: name[6:])
    assert table["value"].to_dict() == {
        **{"id": 7, "tag": 65, "grid": [[1, 2, 3], [4, 5, -6]]},
        **{"pair[0].id": 8, "pair[0].tag": 66, "pair[1].id": 9, "pair[1].tag": 67},
        **{"inner": 10, "as_int|as_float": {"as_int": 0x3FC00000, "as_float": 1.5}},
        **{"bits.low|sign": {"low": 5, "sign": -3}, "bits.whole": 68, "bits.wide": {"wide": 1 << 32}},
        **{"mode": -2, "nothing": 0, "vector": [1, 2, 3], "half": -0.5, "text": 0},
    }
    assert table["note"]["mode"] == "Reverse"


@pytest.mark.llvm
def test_host_structs_of_awkward_types(built):
    kernel = ks.load(built).kernel("everything")
    assert_checks_its_own_struct(kernel)
    assert complaints(kernel.c_struct(), "c") == complaints(kernel.c_struct(), "c++") == ""


@pytest.mark.llvm
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-g -gdwarf64", "-g -O0", "-g -c", "-gdwarf-4 -c", "zlib", "zstd"])
def test_other_ways_to_build_give_the_same_members(built, tmp_path, flags):
    path = tmp_path / "other"
    if flags in ("zlib", "zstd"):
        subprocess.run(["llvm-objcopy-22", f"--compress-debug-sections={flags}", built, path], check=True)
    elif "-c" in flags:
        assembly = build(SOURCE, tmp_path, flags.split()[0], "-S")
        subprocess.run(
            ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", assembly, "-o", path],
            check=True,
        )
    else:
        path = build(SOURCE, tmp_path, *flags.split())
    for name in ("everything", "variadic"):
        assert names(ks.load(path).kernel(name).layout(members=True)) == names(ks.load(built).kernel(name).layout(True))


@pytest.mark.llvm
@pytest.mark.parametrize("flag", ["-gline-tables-only", "-gsplit-dwarf"])
def test_dwarf_without_parameters_leaves_placeholders(tmp_path, monkeypatch, flag):
    monkeypatch.chdir(tmp_path)
    layout = ks.load(build(SOURCE, tmp_path, "-g", flag)).kernel("variadic").layout(members=True)
    assert names(layout) == ["<arg 0>", "<arg 1>", "<arg 2>"]


@pytest.mark.llvm
def test_a_type_that_is_only_declared_is_no_hole(tmp_path):
    source = """
        struct Made { __device__ Made(); int a, b, c; };
        struct Outer { char c; Made made; };
        __global__ void k(Outer outer) {}
    """
    layout = ks.load(build(source, tmp_path, "-g")).kernel().layout(members=True)
    assert names(layout) == ["outer"]
    assert "-fstandalone-debug" in str(layout)
    layout = ks.load(build(source, tmp_path, "-g", "-fstandalone-debug")).kernel().layout(members=True)
    assert names(layout) == ["outer.c", "outer.made.a", "outer.made.b", "outer.made.c"]


@pytest.mark.llvm
def test_types_that_double_at_each_level_are_given_up(tmp_path):
    levels = "".join(f"union U{n + 1} {{ U{n} a, b; }};" for n in range(20))
    layout = (
        ks.load(build(f"union U0 {{ int i; }}; {levels} __global__ void k(U20 u) {{}}", tmp_path, "-g"))
        .kernel()
        .layout()
    )
    assert names(layout) == ["<arg 0>"]
    assert "past the limit" in str(layout)


def test_a_struct_that_contains_itself():
    entries = next(ELFFile(io.BytesIO(IMAGE)).get_dwarf_info().iter_CUs()).iter_DIEs()
    member = next(e for e in entries if getattr(e.attributes.get("DW_AT_name"), "value", None) == b"scale")
    image, at = bytearray(IMAGE), section(".debug_info").start + member.attributes["DW_AT_type"].offset
    image[at : at + 4] = member.get_parent().offset.to_bytes(4, "little")
    layout = ks.load(bytes(image)).kernel("padded").layout(members=True)
    assert names(layout)[3] == "<arg 3>"
    assert re.search("DWARF .* cannot be read", str(layout))


@pytest.mark.parametrize("name", [".debug_info", ".debug_abbrev", ".debug_str_offsets", ".debug_str"])
def test_damage_costs_no_more_than_the_names(name):
    chance, places, texts = random.Random(name), section(name), set()
    for _ in range(60):
        image = bytearray(IMAGE)
        for at in chance.sample(places, chance.choice([1, 1, 2, 8])):
            image[at] = chance.choice([0, 0x80, 0xFF, chance.randrange(256), image[at] ^ 1])
        kernel = ks.load(bytes(image)).kernel("padded")
        assert_covers(kernel, members=True)
        assert kernel.check_args(kernel.ctypes_struct()).ok
        assert kernel.decode_args(b"\xff" * 52)["size"].sum() == 52
        texts.add(kernel.c_struct())
    assert len(texts) > 3  # the damage did reach what is read
