import pytest
from IPython.core.interactiveshell import InteractiveShell

import kernscope as ks

pytestmark = pytest.mark.llvm
CELL = """__global__ void reverse(float *x) {
  __shared__ float tile[SIZE];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
}
"""


@pytest.fixture
def run_cell(tmp_path):
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path))
    shell.run_line_magic("load_ext", "kernscope")
    yield lambda text, cell_id="one": shell.run_cell(text, cell_id=cell_id)
    InteractiveShell.clear_instance()


def test_a_second_run_says_what_changed(run_cell):
    first = run_cell(f"%%kernscope gfx942 SIZE=256 -o built\n{CELL}").result
    assert "Since the last run" not in first.summary()
    assert run_cell("built", "other").result is first
    second = run_cell(f"%%kernscope gfx942 SIZE=8192\n{CELL}").result.summary()
    assert "reverse on gfx942 (worse): Occupancy 8 → 2 (-6); LDS 1,024 → 32,768" in second
    assert "no figure changed" in run_cell(f"%%kernscope gfx942 SIZE=8192\n{CELL}").result.summary()
    assert "Since the last run" not in run_cell(f"%%kernscope SIZE=64\n{CELL}", "two").result.summary()


def test_several_gpus_and_values_make_a_sweep(run_cell):
    rows = run_cell(f"%%kernscope MI300X gfx1100 SIZE=64,128 -O2\n{CELL}").result.kernels
    assert rows[["arch", "SIZE", "lds_bytes"]].values.tolist() == [
        [arch, size, 4 * size] for arch in ("gfx942", "gfx1100") for size in (64, 128)
    ]


def test_an_error_has_the_cells_line_number_and_no_traceback(run_cell, capsys):
    assert isinstance(run_cell(f"%%kernscope gfx942\n{CELL}").error_in_exec, ks.CompileError)
    shown = capsys.readouterr().out
    assert "cell.hip:3:25: error: use of undeclared identifier 'SIZE'" in shown
    assert "Traceback" not in shown
