"""Every sample against the answers that LLVM's tools gave, and through every view."""

import csv
from collections import defaultdict

import pandas as pd
import pytest

import kernscope as ks
from kernscope.widgets import panels
from tests.support import SAMPLES, sample

with (SAMPLES / "expected.csv").open(newline="") as file:
    COLUMNS, *ROWS = csv.reader(file)
EXPECTED = defaultdict(list)
for name, *row in ROWS:
    EXPECTED[name].append(row)
# One of each kind: the containers all hold the same kernels.
VIEWED = [name for name in EXPECTED if not name.startswith(("containers", "kpack"))]


def as_rows(kernels):
    return sorted(["" if pd.isna(cell) else str(cell) for cell in row] for row in kernels[COLUMNS[1:]].to_numpy(object))


@pytest.mark.parametrize("name", EXPECTED)
def test_gives_the_expected_rows_and_no_problem(name):
    lib = ks.load(SAMPLES / name)
    assert as_rows(lib.kernels) == sorted(EXPECTED[name])
    assert lib.problems.empty


@pytest.mark.parametrize("folder", ["hsa", "graphics", "text", "containers", "kpack", "triton"])
def test_a_folder_gives_the_rows_of_its_files(folder):
    expected = sorted(row for name, rows in EXPECTED.items() if name.startswith(folder) for row in rows)
    assert as_rows(sample(folder).kernels) == expected


@pytest.mark.parametrize("name", VIEWED)
def test_every_view_shows_the_kernel_or_says_what_is_not_recorded(name):
    lib = sample(name)
    kernel = lib.kernel(len(lib) - 1)
    assert f"{len(lib)} kernel" in repr(lib) or f"{len(lib)} shader" in repr(lib)
    assert kernel.base_name in repr(kernel)
    assert lib.plot_occupancy().texts and lib.plot_sizes().patches
    assert len(lib.explore().filtered) == len(lib)
    for tab in panels.PANELS.keys() - {"Instructions"}:
        shown = panels.render(tab, kernel)
        assert len(shown) > 100
        assert "&lt;NA&gt;" not in shown and ">None<" not in shown


def test_code_object_without_kernels_is_an_empty_table():
    lib = sample("hsa/v6_functions_only_gfx90a.o")
    assert lib.kernels.empty and lib.args.empty and lib.descriptors.empty
    assert len(lib.code_objects) == 1 and len(lib.functions) > 0
    assert "0 kernels" in repr(lib) or "No kernels" in repr(lib)
