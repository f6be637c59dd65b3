"""Disassembling one kernel of librocsparse, against llvm-objdump on the code object that holds it."""

import subprocess
import tempfile
from collections.abc import Iterator

import kernscope as ks
from benchmarks import Result, best_of
from tests.support.real import real_files


def run() -> Iterator[Result]:
    lib = ks.load(real_files("rocsparse"), arch="gfx906")
    largest = lib.query(f"code_object == {lib.code_objects['size_bytes'].idxmax()}")
    kernel = largest.kernel(int(largest.kernels["code_bytes"].idxmax()))
    ours = best_of(3, kernel.disassemble)
    with tempfile.TemporaryDirectory() as folder:
        command = ["llvm-objdump-22", "--disassemble", "--line-numbers", *largest.extract(folder)]
        whole = best_of(1, lambda: subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
    measured = f"{ours:.2f} s against {whole:.2f} s for its whole code object: {whole / ours:.0f}×"
    yield Result("Disassembling the largest kernel of rocsparse's largest object", measured, "", True)
