import subprocess

import pandas as pd
import pytest

import kernscope as ks

pytestmark = pytest.mark.llvm

TILE = """
__attribute__((reqd_work_group_size({}))) kernel void tile(global float *x, int i) {{
  volatile local float own[3000];
  own[i] = *x;
  *x = own[i / 2];
}}
"""


@pytest.mark.parametrize(
    ("size", "launches"), [((16, 16), True), ((16, 16, 1), True), (256, True), ((256, 1, 1), False), ((8, 32), False)]
)
def test_a_required_size_is_required_along_each_axis(size, launches):
    kernel = ks.compile(TILE.format("16, 16, 1"), "gfx942").kernel().launch(size).launch(dynamic_lds_bytes=0)
    assert (kernel.occupancy > 0) == launches
    assert ("requires workgroups of 16x16x1 threads" in kernel.explain()) != launches
    assert kernel.launch(256).occupancy == 5


@pytest.mark.parametrize("size", [64, 128, 192, 256])
@pytest.mark.parametrize("arch", ["gfx906", "gfx942"])
def test_a_log_that_rules_the_usual_size_out_gives_the_objects_occupancy(arch, size, tmp_path):
    command = ["clang-22", "-x", "cl", "-", "-c", "-O2", "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib"]
    command += ["-Rpass-analysis=kernel-resource-usage", "-o", tmp_path / "tile.o"]
    log = subprocess.run(command, input=TILE.format(f"{size}, 1, 1"), text=True, capture_output=True, check=True).stderr
    logged, built = ks.load(log, arch=arch).kernel("tile"), ks.load(tmp_path / "tile.o").kernel("tile")
    assert (logged.workgroup_size, logged.occupancy) == (size, built.occupancy)
    assert pd.isna(logged.compiler_occupancy)
    assert logged.explore().compiler_occupancy == built.compiler_occupancy
    assert "LLVM 22 prints" not in logged.explain()
