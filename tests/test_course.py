"""The course's figures must be true of the examples. test_notebooks.py runs the notebooks themselves."""

import doctest
import re
from functools import cache

import nbformat
import pytest

import kernscope as ks
from tests.support import ROOT

LESSONS = {int(path.name[:2]): path for path in sorted((ROOT / "notebooks").glob("0[2-7]_*.ipynb"))}
example = cache(ks.example)


def prose(lesson):
    return "\n".join(cell.source for cell in nbformat.read(LESSONS[lesson], 4).cells if cell.cell_type == "markdown")


@pytest.mark.parametrize("lesson", LESSONS)
def test_the_folded_answers_come_out_as_printed(lesson):
    names = {}
    for cell in nbformat.read(LESSONS[lesson], 4).cells:
        if cell.cell_type == "code" and "compiles" not in cell.metadata.get("tags", []):
            exec(cell.source, names)
    proofs = "\n".join(re.findall(r"```python\n(.*?)```", prose(lesson), re.DOTALL))
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(proofs, names, "answers", None, 0))
    assert (failed, tried >= 3) == (0, True)


@pytest.mark.parametrize("lesson", LESSONS)
def test_run_all_reaches_every_other_cell_before_one_that_needs_llvm(lesson):
    cells = [cell for cell in nbformat.read(LESSONS[lesson], 4).cells if cell.cell_type == "code" and cell.source]
    needs = ["compiles" in cell.metadata.get("tags", []) for cell in cells]
    assert needs == sorted(needs)


@pytest.mark.parametrize("lesson", LESSONS)
def test_links_lead_to_the_next_lesson(lesson):
    following = [LESSONS[lesson + 1].name] if lesson + 1 in LESSONS else []
    assert re.findall(r"\]\((.*?)\)", prose(lesson)) == following


@pytest.mark.parametrize(
    ("lesson", "kernel", "words"),
    [
        (2, "kernargs axpy_padded gfx90a", "uses {k.vgprs} VGPRs on gfx90a, and is given {k.allocated_vgprs}"),
        (2, "kernargs axpy_padded gfx90a", "{k.padding_bytes} of {k.kernarg_bytes} bytes"),
        (3, "limiters nearest_centroid gfx942", "{k.vgprs} VGPRs, so the register file is full after {k.occupancy:g} "),
        (3, "limiters nbody_forces gfx942", "`nbody_forces` uses {k.vgprs} VGPRs"),
        (3, "limiters evaluate_polynomial gfx942", "uses {k.sgprs}, which costs 112, so {k.occupancy:g} waves fit"),
        (3, "limiters evaluate_polynomial gfx942", "and prints {k.compiler_occupancy}."),
        (4, "limiters histogram gfx942", "keeps {kib:g} KiB of bins, so {k.occupancy:g} workgroups fit"),
        (4, "limiters histogram gfx942", "uses {k.vgprs} VGPRs, but its descriptor asks for {k.allocated_vgprs}:"),
        (4, "limiters transpose gfx942", "{k.lds_bytes_to_cut} bytes past 16 KiB, so {k.occupancy:g} workgroups fit"),
        (4, "limiters embedding_lookup gfx942", "its {k.workgroup_size} threads are 12 waves"),
        (5, "spills attention_default_bounds gfx942", "512 ÷ 4 = {k.vgprs} VGPRs"),
        (5, "spills attention_default_bounds gfx942", "needs more, and spills {k.vgpr_spills}."),
        (5, "spills attention_default_bounds gfx942", "**falls** from {k.occupancy:g} to"),
        (5, "spills attention_bounds_256 gfx942", "takes {k.vgprs} VGPRs and spills none"),
        (5, "spills attention_bounds_256 gfx942", "from 4 to {k.occupancy:g}."),
        (5, "spills fir_filter gfx942", "spills {k.sgpr_spills} SGPRs"),
        (5, "spills most_common_byte gfx942", "has {k.scratch_bytes:,} bytes of scratch"),
        (6, "gemm gemm_naive gfx942", "has all {k.occupancy:g} waves"),
        (6, "gemm gemm_register_tiled<12> gfx942", "at {k.vgprs} VGPRs, it is {k.vgprs_to_cut} over the step"),
    ],
)
def test_the_prose_quotes_a_kernel_rightly(lesson, kernel, words):
    library, name, arch = kernel.split()
    k = example(library).kernel(name, arch=arch)
    assert words.format(k=k, kib=k.lds_bytes / 1024) in prose(lesson)


def test_the_prose_compares_kernels_rightly():
    counts = example("kernargs").code_objects["kernels"]
    assert f"{len(counts)} code objects of {counts.drop_duplicates().item()} kernels each" in prose(2)
    tiles = [example("gemm").kernel(f"gemm_register_tiled<{tile}>", arch="gfx942").occupancy for tile in (2, 4, 8, 12)]
    assert "give {:g}, {:g}, {:g} and {:g} waves".format(*tiles) in prose(6)
    launched = example("gemm").kernel("gemm_lds_tiled<32>", arch="gfx942").launch(1024)
    assert f"At its real size it has {launched.occupancy:g} waves" in prose(6)
    table = example("limiters").kernel("transpose", arch="gfx942").across_gpus(["gfx942", "gfx1100"])
    words = "{:g} waves on gfx942 and {:g} on gfx1100, but that is {:g} threads for each CU against {:g}"
    assert words.format(*table["occupancy"], *table["threads_per_cu"]) in prose(7)


@pytest.mark.llvm
def test_the_suggested_edit_costs_waves():
    (cell,) = [cell.source for cell in nbformat.read(LESSONS[3], 4).cells if cell.source.startswith("%%kernscope")]
    source, (old, new) = cell.partition("\n")[2], re.search(r"change (\d+) to (\d+)", prose(3)).groups()
    before, after = (ks.compile(source.replace(f"= {old};", f"= {items};"), "gfx942").kernel() for items in (old, new))
    assert (before.limiter, after.limiter, after.scratch_bytes) == ("none", "vgpr", 0)
