"""Run by a Python that has Triton: fill its cache, and pickle what each CompiledKernel tells."""

import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def square(a, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tile = i[:, None] * BLOCK + i[None, :]
    tl.store(out + tile, tl.dot(tl.load(a + tile), tl.load(a + tile)))


told = []
for block, arch, lanes, warps in [(32, "gfx942", 64, 4), (64, "gfx942", 64, 8), (32, "gfx1201", 32, 2)]:
    source = ASTSource(square, {"a": "*fp16", "out": "*fp32", "BLOCK": "constexpr"}, constexprs={"BLOCK": block})
    kernel = triton.compile(source, target=GPUTarget("hip", arch, lanes), options={"num_warps": warps})
    plain = {name: getattr(kernel.metadata, name) for name in ("name", "arch", "shared", "num_warps", "warp_size")}
    told.append(SimpleNamespace(asm=dict(kernel.asm), metadata=SimpleNamespace(**plain)))
Path(sys.argv[1]).write_bytes(pickle.dumps(told))
