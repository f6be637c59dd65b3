import re
import subprocess
import sys

import pandas as pd
import pytest

import kernscope as ks
from kernscope.report import Point
from tests.support import ROOT, sample
from tests.support.figures import kernel_with, limiter_example, sample_kernels


def point(kernel, lead):
    (found,) = [block for block in kernel.explain().blocks if isinstance(block, Point) and block.lead.startswith(lead)]
    return str(found)


def test_shows_the_arithmetic_with_the_kernels_numbers():
    kernel = limiter_example("nbody_forces")
    assert kernel.explain().blocks[0] == "7 of 8 waves per SIMD, limited by VGPRs."
    assert point(kernel, "VGPRs:") == (
        "VGPRs: 65 used, rounded up to 72 (a multiple of 8). A SIMD's 512 ÷ 72 holds 7 waves, "
        "and 4 SIMDs hold 28: room for 7 workgroups."
    )
    assert "Cut 1 VGPR to reach 8 waves per SIMD. One more workgroup fits with at most 64 VGPRs." in kernel.explain()
    assert "7 workgroups × 4 waves ÷ 4 SIMDs = 7 waves per SIMD" in kernel.explain()
    assert "More waves are not always faster" in kernel.explain()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("vector_add", "Nothing binds"),
        ("embedding_lookup", "the 8 slots left over cannot hold another of 12 waves"),
        ("embedding_lookup", "with 512 threads, that gives 8 waves"),
        ("transpose", "LDS binds: there is room for 3 workgroups"),
        ("transpose", "16,640 bytes, rounded up to 16,896 (a multiple of 512)"),
        ("evaluate_polynomial", "90 used, rounded up to 96 (a multiple of 16), plus 16 for the trap handler"),
    ],
)
def test_says_what_binds(name, words):
    assert words in limiter_example(name).explain()


def test_barriers_bind_small_workgroups():
    report = kernel_with("gfx906", workgroup_size=128).explain()
    assert "40 slots ÷ 2 waves is 20, but each workgroup needs one of 16 barriers" in report
    assert "each takes a barrier" in report


def test_a_tie_names_both_resources_and_both_cuts():
    kernel = kernel_with("gfx942", vgprs=128, lds_bytes=16384)
    assert "LDS and VGPRs bind" in kernel.explain()
    assert "at most 96 VGPRs and 12,800 LDS bytes" in point(kernel, "Next step")


def test_padding_behind_lds_is_not_blamed():
    kernel = limiter_example("transpose")
    assert "10 used, padded to 136" in point(kernel, "VGPRs:")
    assert "costs no waves" in point(kernel, "The VGPRs and SGPRs are padded")
    assert "VGPR" not in point(kernel, "LDS binds") + point(kernel, "Next step")


def test_padding_that_binds_is_blamed():
    kernel = kernel_with("gfx942", vgprs=10, padded_vgprs=176)
    assert "without that there would be 8 waves" in point(kernel, "The VGPRs are padded")


@pytest.mark.parametrize(
    ("arch", "figures", "words"),
    [
        ("gfx942", {"sgprs": 92}, "prints 8, not 7. It overlooks that a wave takes 112 SGPRs"),
        ("gfx950", {"lds_bytes": 32768}, "prints 5, not 4. It does not round LDS up to 33,280 bytes"),
        ("gfx942", {"workgroup_size": 320}, "prints 8, not 7.5. It counts whole waves"),
        ("gfx942", {"bound": 768}, "prints 8, not 6. It reckons with any size up to 768"),
        ("gfx942", {"vgprs": 168, "dynamic_lds_bytes": 32768}, "prints 3, not 2. It cannot know of the 32,768 bytes"),
        ("gfx600", {"lds_bytes": 16384}, "prints 2, not 4. It takes the LDS pool for 32,768 bytes"),
        ("gfx1100", {"dynamic_lds_bytes": 90000}, "prints 16, not 0. It never prints 0"),
    ],
)
def test_gives_the_one_reason_why_the_compiler_differs(arch, figures, words):
    said = point(kernel_with(arch, **figures), "LLVM 22")
    assert words in said
    assert said.count("corrected") == 1


def test_is_silent_about_the_compiler_where_it_agrees():
    assert "LLVM 22" not in limiter_example("nbody_forces").explain()


def test_tells_the_files_own_figure_from_llvm_22s():
    kernel = sample("text/llvm15_v4_gfx90a.s").kernel("4096")
    assert "The file itself states 8, where LLVM 22's rule gives" in kernel.explain()


def test_says_what_is_assumed_until_a_launch_gives_it():
    kernel = ks.example("kernargs").kernel("sum_dynamic_lds", arch="gfx942")
    assert "The workgroup size is assumed" in kernel.explain()
    assert "this kernel uses some. A launch that adds more than 8,192 bytes" in point(kernel, "Dynamic LDS is unknown")
    assert [kernel.launch(256, extra).occupancy for extra in (8192, 8193)] == [8, 7]
    launched = kernel.launch(256, 1024).explain()
    assert "assumed" not in launched
    assert "unknown" not in launched


def test_the_default_bound_forces_spills_on_gfx908():
    kernel = kernel_with("gfx908", vgprs=64, spills=654, bound=1024)
    said = point(kernel, "The launch bound forced the spills")
    assert "needs 4 waves per SIMD, which caps VGPRs at 64" in said
    assert "__launch_bounds__ frees registers: 768 threads allow 84 VGPRs, and 256 threads allow 256" in said
    assert "654 VGPRs" in point(kernel, "Spills")


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda: kernel_with("gfx908", vgprs=256, spills=9, bound=256), "No launch bound can help"),
        (lambda: kernel_with("gfx1100", vgprs=256, spills=9, bound=256), "No launch bound can help"),
        (lambda: kernel_with("gfx942", vgprs=512, agprs=256, spills=9, bound=256), "No launch bound can help"),
        (lambda: kernel_with("gfx942", vgprs=128, spills=9, workgroup_size=1024), "A smaller workgroup frees"),
        (lambda: sample("hsa/v4_pressure_gfx900.hsaco").kernel("spill_vgprs"), "does not explain the spills"),
    ],
)
def test_spills_with_other_causes(kernel, words):
    assert words in kernel().explain()
    assert "A lower __launch_bounds__" not in kernel().explain()


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda: limiter_example("histogram").launch(512), "more than its maximum of 256"),
        (lambda: limiter_example("histogram").launch(256, 40000), "72,768 bytes of LDS are more than the 65,536"),
        (lambda: kernel_with("gfx942").launch(128), "requires exactly 256 threads"),
        (lambda: kernel_with("gfx942", vgprs=200, workgroup_size=1024), "16 waves of 200 VGPRs do not fit"),
    ],
)
def test_says_why_it_cannot_launch(kernel, words):
    assert words in point(kernel(), "Cannot launch")


def check_working(kernel):
    """The least of the rooms, and the last correction to the compiler's figure, must come to the table's figure."""
    text = kernel.explain().to_text(width=100_000)
    rooms = re.findall(r"^- (?:Wave slots|LDS|VGPRs|SGPRs):.*room for ([\d,]+|no) ", text, re.MULTILINE)
    groups, waves, simds = map(int, re.search(r"(\d+) workgroups? × (\d+) waves? ÷ (\d) SIMDs", text).groups())
    assert min(int(room.replace(",", "").replace("no", "0")) for room in rooms) == groups
    assert groups * waves / simds == kernel.occupancy
    corrected = [float(figure) for figure in re.findall(r"corrected: ([\d.]+)", text)]
    assert [kernel.compiler_occupancy, *corrected][-1] == kernel.occupancy
    assert "None" not in text


def test_every_kind_of_sample_is_explained_or_says_why_not():
    unknown = [kernel for kernel in sample_kernels() if pd.isna(kernel.occupancy)]
    assert 0 < len(unknown) < len(sample_kernels())
    for kernel in sample_kernels():
        if kernel in unknown:
            assert "Occupancy is unknown: " in kernel.explain()
        else:
            check_working(kernel)


@pytest.mark.llvm
def test_the_working_holds_on_random_kernels_for_every_processor(tmp_path):
    command = [sys.executable, ROOT / "tools" / "make_grid.py", "--seed", "5", "--kernels", "500", "--out", tmp_path]
    subprocess.run(command, check=True)
    library = ks.load(sorted(tmp_path.glob("*.o")))
    assert len(library) == 500
    for kernel in library:
        check_working(kernel)


@pytest.mark.llvm
@pytest.mark.parametrize("arch", ["gfx906", "gfx908", "gfx942", "gfx1030", "gfx1100"])
def test_the_caps_that_it_quotes_are_those_that_clang_keeps_to(arch):
    source = (
        ks.example_source("spills").partition("// With no launch bound")[0].replace("HEAD_SIZE 96", "HEAD_SIZE 144")
    )

    def build(bound):
        call = "k(float *a, float *b, float *c, float *d, int n) { attend(a, b, c, d, n); }"
        return ks.compile(f"{source}__global__ __launch_bounds__({bound}) void {call}", arch=arch).kernel()

    spilling = build(1024)
    said = point(spilling, "The launch bound forced the spills")
    cap, lower, freed = map(int, re.search(r"caps VGPRs at (\d+)\..*: (\d+) threads allow (\d+)", said).groups())
    assert (spilling.vgprs, build(lower).vgprs) == (cap, freed)
