import re
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import kernscope as ks
from kernscope.analysis.case import RESOURCES
from kernscope.analysis.what_if import Figures, evaluate, launch_rules
from tests.support import sample
from tests.support.check_values import CHECK_VALUES
from tests.support.figures import kernel_with, limiter_example, sample_kernels


def result(thing):
    return thing.occupancy, thing.compiler_occupancy, thing.limiter


@pytest.mark.parametrize(("arch", "figures", "waves", "compiler", "limiter"), CHECK_VALUES)
def test_calculator_explanation_and_table_agree_on_the_check_values(arch, figures, waves, compiler, limiter):
    kernel, calc = kernel_with(arch, **figures), ks.calculator(arch, **figures)
    for thing in (kernel, calc, kernel.explore(), calc.table.iloc[0], ks.occupancy(arch, **figures).iloc[0]):
        assert result(thing) == (waves, compiler, limiter)
    cause = "cannot launch" if waves == 0 else "every slot is full" if limiter == "none" else RESOURCES[limiter]
    verdict = rf"{waves:g} of \d+ waves per SIMD.* {cause}"
    assert re.fullmatch(verdict, calc._view["verdict"])
    for report in (kernel.explain(), calc.explain()):
        assert re.search(verdict, report.to_text())
        assert f"SIMDs = {waves:g} wave" in report
        assert (f"LLVM 22 prints {compiler}," in report) == (compiler != waves)


def test_a_move_sends_shapes_but_no_frame_and_leaves_no_figure():
    calc = ks.calculator("gfx942", vgprs=64)
    setup, before = calc._setup, calc._view["shapes"]
    calc.arch_vgprs = np.int64(65)
    assert calc._setup is setup
    assert all(old != new for old, new in zip(before, calc._view["shapes"], strict=True))
    assert not plt.get_fignums()


def test_the_moving_dot_lands_where_matplotlib_drew_the_start():
    calc = limiter_example("transpose").explore()
    diamonds = re.findall(r'<use [^>]* x="([\d.]+)" y="([\d.]+)" style="fill: #e69f00', calc._setup["frames"][0])
    circles = ElementTree.fromstring(f"<g>{calc._view['shapes'][0]}</g>").findall("circle[@fill='currentColor']")
    dots = [(circle.get("cx"), circle.get("cy")) for circle in circles]
    assert len(dots) == 4
    assert np.array(dots, float) == pytest.approx(np.array(diamonds, float), abs=0.06)


def test_starts_from_registers_used_so_that_cutting_lds_pays():
    calc = limiter_example("transpose").explore()
    assert (calc.vgprs, calc.sgprs, calc.occupancy) == (10, 20, 3)
    calc.lds_bytes = 8192
    assert calc.occupancy == 8
    calc.reset()
    assert (calc.lds_bytes, calc.occupancy, calc._view["moved"]) == (16640, 3, False)


def test_starts_from_padding_that_binds():
    calc = kernel_with("gfx942", vgprs=10, padded_vgprs=176).explore()
    assert (calc.vgprs, calc.occupancy) == (176, 2)
    assert "VGPRs (10 used) start as padded" in calc._setup["origin"]


def test_a_size_beyond_the_bound_is_a_new_build_unless_it_began_there():
    calc = limiter_example("transpose").explore()
    calc.workgroup_size = 512
    assert calc.occupancy == 6
    assert "This needs a new build" in calc.explain()
    calc = limiter_example("transpose").launch(512).explore()
    assert calc.occupancy == 0
    assert "more than its maximum of 256" in calc.explain()


@pytest.mark.parametrize(
    ("arch", "has_agprs", "wave_sizes", "has_wgp", "most_vgprs", "most_lds"),
    [
        ("gfx906", False, (64,), False, 256, 64),
        ("gfx950", True, (64,), False, 256, 160),
        ("gfx1100", False, (32, 64), True, 256, 64),
        ("gfx1250", False, (32,), False, 1024, 320),
    ],
)
def test_offers_only_what_the_gpu_has(arch, has_agprs, wave_sizes, has_wgp, most_vgprs, most_lds):
    calc = ks.calculator()
    calc.arch = arch
    setup, sliders = calc._setup, calc._setup["sliders"]
    assert ("agprs" in sliders, setup["wave_sizes"], setup["has_wgp"]) == (has_agprs, wave_sizes, has_wgp)
    assert (sliders["arch_vgprs"]["max"], sliders["lds_bytes"]["max"]) == (most_vgprs, most_lds * 1024)


def test_another_gpu_keeps_the_demands():
    calc = ks.calculator("gfx950", arch_vgprs=40, agprs=64, lds_bytes=100_000)
    calc.arch = "RX 9070 XT"
    assert (calc.arch, calc.arch_vgprs, calc.agprs, calc.wave_size, calc.occupancy) == ("gfx1201", 104, 0, 32, 0)
    calc.wgp_mode = False
    calc.arch = "gfx950"
    assert (calc.wave_size, calc.wgp_mode, calc.occupancy) == (64, True, 1)


def test_several_changes_in_one_message_from_the_page():
    calc = ks.calculator("gfx942")
    calc.set_state({"arch": "gfx1100", "arch_vgprs": 97, "wgp_mode": False})
    assert (calc.arch_vgprs, calc.wave_size, calc.wgp_mode, calc.occupancy) == (97, 32, False, 12)


def test_a_total_beyond_256_goes_into_agprs():
    calc = ks.calculator("gfx942", agprs=7)
    for total in (0, 3, 100, 257, 300, 511, 512, 600):
        calc.vgprs = total
        assert (calc.vgprs, calc.occupancy) == (total, ks.occupancy("gfx942", total, 32)["occupancy"].item())
        assert calc.arch_vgprs <= 256


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("arch", "MI301X", "Did you mean"),
        ("agprs", 8, "has no AGPRs"),
        ("wave_size", 32, "no wave size 32"),
        ("wgp_mode", False, "no choice"),
        ("sgprs", -1, "whole numbers"),
        ("lds_bytes", "big", "whole numbers"),
        ("workgroup_size", 0, "from 1 up"),
        ("vgprs", [1, 2], "one number"),
    ],
)
def test_a_bad_value_changes_nothing(name, value, words):
    calc = ks.calculator("gfx906")
    before = calc.get_state()
    with pytest.raises(ks.UsageError, match=words):
        setattr(calc, name, value)
    assert calc.get_state() == before


@pytest.mark.parametrize(("figures", "words"), [({"vgprs": [1, 2]}, "one value"), ({"arch_vgprs": 300}, "at most 256")])
def test_a_bad_start(figures, words):
    with pytest.raises(ks.UsageError, match=words):
        ks.calculator(**figures)


def test_every_kind_of_sample_starts_at_its_own_figures():
    for kernel in sample_kernels():
        if pd.notna(kernel.occupancy):
            (row,) = evaluate([Figures.of(kernel._row).inputs() | launch_rules(kernel._row)])
            assert result(pd.Series(row)) == result(kernel), kernel.file


def test_a_graphics_shader():
    kernel = sample("graphics/mesa_shaders_gfx900.o").kernel("pixel_main")
    assert result(kernel.explore()) == result(kernel)


def test_without_widgets_it_shows_the_working():
    data, _ = ks.calculator("gfx942", vgprs=65)._repr_mimebundle_()
    assert "Cut 1 VGPR" in data["text/html"]
    assert data["text/plain"].startswith("7 of 8 waves per SIMD")
