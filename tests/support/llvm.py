"""Build inputs from the samples' sources with Debian's LLVM."""

import subprocess

from tests.support import SAMPLES

SOURCES = SAMPLES / "src"
HIP = ["-x", "hip", "-nogpuinc", "-nogpulib", "-O2"]


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def device(source, arch, output, *flags, version=22):
    """Compile one of the samples' HIP sources for one processor."""
    only = ["--cuda-device-only", "--no-gpu-bundle-output", f"--offload-arch={arch}"]
    return run(f"clang-{version}", *HIP, *only, *flags, SOURCES / source, "-o", output)
