import inspect

import kernscope as ks


def test_a_kernel_launches_as_its_library_does():
    assert list(inspect.signature(ks.Kernel.launch).parameters) == list(inspect.signature(ks.Library.launch).parameters)
    lib, launch = ks.example("gemm"), {"workgroups": 3040, "gpu": "MI300X", "compute_units": 152}
    kernel = lib.kernel("gemm_naive", arch="gfx942")
    assert kernel.launch(256, 1024, **launch).row.equals(lib.launch(256, 1024, **launch).kernel(kernel.label).row)
