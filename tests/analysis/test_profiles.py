import io
import sys

import pandas as pd
import pytest
from elftools.elf.elffile import ELFFile

import kernscope as ks
from kernscope.analysis import profiles
from tests.support import SAMPLES
from tests.support.builders import OBJECT, assembly, bundle, patched

pytestmark = pytest.mark.filterwarnings("ignore::kernscope.errors.KernscopeWarning")
FILES = sorted((SAMPLES / "hsa").glob("*.hsaco"))


def plain(table):
    table = table.drop(columns=["name", "file", "code_object"], errors="ignore").reset_index(drop=True)
    return [{key: value for key, value in row.items() if pd.notna(value)} for row in table.to_dict("records")]


@pytest.mark.parametrize("setting", [{}, {"_AT_ONCE": 5}, {"_MIXER": 0}], ids=["usual", "in parts", "digests collide"])
def test_kernels_loaded_together_have_the_figures_that_they_have_alone(monkeypatch, setting):
    images = [path.read_bytes() for path in FILES] * 2
    alone = [ks.load(image) for image in images]
    monkeypatch.setattr(sys.modules["kernscope.loading.scan"], "_BATCH", 2)
    for name, value in setting.items():
        monkeypatch.setattr(profiles, name, value)
    together = ks.load(bundle(*images))
    for table in ("kernels", "descriptors"):
        assert plain(getattr(together, table)) == [row for lib in alone for row in plain(getattr(lib, table))]


@pytest.mark.parametrize(("offset", "field"), [(16, "kernel_code_entry_byte_offset"), (49, "priority")])
def test_kernels_that_differ_in_one_bit_of_the_descriptor_keep_their_own(offset, field):
    first = ELFFile(io.BytesIO(OBJECT)).get_section_by_name(".rodata")["sh_offset"]
    other = bytearray(OBJECT)
    other[first + offset] ^= 4
    values = ks.load(bundle(OBJECT, bytes(other), OBJECT)).descriptors[field].tolist()
    assert values[:4] == values[8:]
    assert [one != two for one, two in zip(values[:4], values[4:8], strict=True)] == [True, False, False, False]


def test_a_fault_is_reported_for_each_kernel_that_has_it():
    damaged = patched(OBJECT, b".wavefront_size\x40", b".wavefront_size\x20")
    problems = ks.load(bundle(damaged, OBJECT, damaged)).problems
    assert ["says wave size 32" in message for message in problems["message"]] == [True, True]


def test_kernels_that_differ_only_in_their_required_size_keep_their_own():
    image = (SAMPLES / "hsa/v4_opencl_gfx1030.o").read_bytes()
    at = image.index(b".reqd_workgroup_size\x93") + 21
    flat, turned = image[at : at + 3], image[:at] + image[at : at + 3][::-1] + image[at + 3 :]
    shapes = ks.load(bundle(image, turned, image)).kernels["required_workgroup_shape"].dropna().tolist()
    assert shapes == ["x".join(map(str, sizes)) for sizes in (flat, flat[::-1], flat)]
    assert shapes[0] != shapes[1]


def test_a_figure_past_31_bits_is_kept():
    sizes = [0, 2**31 - 1, 2**31, 2**32 - 1]
    lib = ks.load(assembly(*({"symbol": f"k{size}.kd", "private_segment_fixed_size": size} for size in sizes)))
    assert lib.kernels["scratch_bytes"].tolist() == sizes


def test_rare_figures_and_rare_gaps_land_in_their_rows():
    spills = [{3: 7, 60: 1}.get(number, 0) for number in range(100)]
    kernels = [{"symbol": f"k{number}.kd", "vgpr_spill_count": count} for number, count in enumerate(spills)]
    del kernels[41]["vgpr_spill_count"]
    spills[41] = pd.NA
    assert ks.load(assembly(*kernels)).kernels["vgpr_spills"].tolist() == spills
