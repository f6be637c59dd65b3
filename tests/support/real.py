"""Other people's libraries, which tools/get_real_inputs.sh fetches. None of them is in the repository."""

import os
from pathlib import Path

REAL_INPUTS = Path(os.environ.get("KERNSCOPE_INPUTS") or Path.home() / ".cache" / "kernscope-inputs")
PATTERNS = {
    "rocrand": "**/librocrand.so.1.1",
    "rocsparse": "**/librocsparse.so.0.1",
    "jax": "**/*.so",
    "cupy-v3": "cupy/cuda/thrust*.so",
    "cupy": "cupy/*/[ct_][uhg][bre]*.so",  # cub, thrust and _generator_api: those with GPU code
    "aiter": "**/*.co",
    "hsa-runtime": "**/libhsa-runtime64.so.1.5.0",
}
FOR_BENCHMARKS = {
    "onnxruntime": "**/libonnxruntime_providers_rocm.so",
    "xla": "**/xla_rocm_plugin.so",
    "tensorflow": "**/libtensorflow_cc.so.2",
}


def real_files(name):
    return sorted((REAL_INPUTS / name).glob((PATTERNS | FOR_BENCHMARKS)[name]))
