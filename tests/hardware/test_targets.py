import re

import pytest

import kernscope as ks
from kernscope.hardware import runtime, targets
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.products import PRODUCTS, find_product
from tests.support import ROOT


@pytest.mark.parametrize(
    ("typed", "target"),
    [
        (" GFX942 ", "gfx942"),
        ("AMD Instinct MI300X", "gfx942"),
        ("rx 7900 xtx", "gfx1100"),
        ("AMD Radeon 780M Graphics", "gfx1103"),
        ("strix-halo", "gfx1151"),
        ("MI250X:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"),
        ("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-"),
    ],
)
def test_names_as_people_type_them(typed, target):
    assert str(targets.parse(typed)) == target


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("amdgcn-amd-amdhsa--gfx90a:xnack+", "gfx90a:xnack+"),
        ("amdgcn-amd-amdhsa--gfx906+xnack+sram-ecc", "gfx906:sramecc+:xnack+"),
        ("amdgpu9.42-amd-amdhsa-unknown-gfx942", "gfx942"),
        ("hipv4-amdgcn-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic"),
        ("host-x86_64-unknown-linux", "None"),
    ],
)
def test_targets_in_triples(text, target):
    assert str(targets.from_text(text)) == target


def test_no_product_hides_another():
    assert [find_product(product.name) for product in PRODUCTS] == list(PRODUCTS)


def test_products_fit_their_processors():
    for product in PRODUCTS:
        assert not (PROCESSORS[product.processor].has_wgp and product.compute_units % 2)


@pytest.mark.parametrize(
    ("name", "published"), [("MI250X", 220 // 2), ("MI300A", 228), ("MI355X", 256), ("RX 7900 XT", 84), ("RX 9070", 56)]
)
def test_compute_units_are_amds(name, published):
    assert find_product(name).compute_units == published


@pytest.mark.parametrize(("arch", "value"), [("gfx90a", "9.0.10"), ("gfx942", "9.4.2"), ("gfx1030", "10.3.0")])
def test_override_values_are_decimal(arch, value):
    assert runtime.override_value(arch) == value


def test_the_manuals_table_is_the_models():
    """Each row of docs/occupancy.md starts with processors, then slots, wave64, wave32, SGPRs, LDS and barriers."""
    page, listed = (ROOT / "docs/occupancy.md").read_text(encoding="utf-8"), []
    section = page.partition("## Processors")[2].partition("\n## ")[0]
    for line in re.findall(r"^\| gfx.*", section, re.M):
        names, *cells = (cell.strip() for cell in line.strip("|").split("|"))
        for name in names.removeprefix("gfx").split(", "):
            p = PROCESSORS[f"gfx{name}"]
            listed.append(p.name)
            assert cells == [
                str(p.slots),
                *(f"{r.file} / {r.granule}" if r else "–" for r in (p.wave64, p.wave32)),
                f"{p.sgpr_file} / {p.sgpr_granule} / {p.sgpr_trap}" if p.sgpr_file else "–",
                f"{p.lds_pool >> 10} / {p.max_lds >> 10}",
                str(p.lds_granule),
                str(p.barriers),
            ]
    assert sorted(listed) == sorted(ks.processors().index)
