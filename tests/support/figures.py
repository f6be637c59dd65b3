"""Kernels with chosen figures, and one kernel for each kind that the samples hold."""

from functools import cache

import kernscope as ks
from tests.support import SAMPLES, load_quietly

_KERNEL = """\
    .amdgcn_target "amdgcn-amd-amdhsa--{arch}"
    .text
chosen:
    s_endpgm
    .amdhsa_kernel chosen
{directives}
    .end_amdhsa_kernel
    .amdgpu_metadata
---
amdhsa.kernels:
  - .name: chosen
    .symbol: chosen.kd
{metadata}
amdhsa.version: [1, 2]
...
    .end_amdgpu_metadata
"""


def kernel_with(
    arch,
    vgprs=4,
    sgprs=16,
    lds_bytes=0,
    workgroup_size=256,
    *,
    arch_vgprs=None,
    agprs=0,
    dynamic_lds_bytes=None,
    wgp_mode=True,
    padded_vgprs=None,
    bound=None,
    spills=0,
):
    """Load assembly for a kernel. Its size is required, unless it has a launch `bound`."""
    is_rdna, is_shared = len(arch) == 7, arch in ("gfx90a", "gfx942", "gfx950")
    if arch_vgprs is not None:
        vgprs = -(-arch_vgprs // 4) * 4 + agprs if is_shared else max(arch_vgprs, agprs)
    directives = {
        "next_free_vgpr": padded_vgprs or vgprs,
        "next_free_sgpr": sgprs - 6,  # VCC and the like make up the rest
        "group_segment_fixed_size": lds_bytes,
        **({"accum_offset": -(-min(vgprs - agprs, 256) // 4) * 4} if is_shared else {}),
        **({"wavefront_size32": 1, "workgroup_processor_mode": int(wgp_mode)} if is_rdna else {}),
    }
    metadata = {
        "vgpr_count": vgprs,
        "agpr_count": agprs,
        "sgpr_count": sgprs,
        "vgpr_spill_count": spills,
        "group_segment_fixed_size": lds_bytes,
        "wavefront_size": 32 if is_rdna else 64,
        "max_flat_workgroup_size": bound or workgroup_size,
        **({} if bound else {"reqd_workgroup_size": [workgroup_size, 1, 1]}),
    }
    text = _KERNEL.format(
        arch=arch,
        directives="\n".join(f"    .amdhsa_{name} {value}" for name, value in directives.items()),
        metadata="\n".join(f"    .{name}: {value}" for name, value in metadata.items()),
    )
    return ks.load(text.encode()).kernel().launch(dynamic_lds_bytes=dynamic_lds_bytes)


@cache
def sample_kernels():
    """Return each sample kernel whose figures, or whose gaps, no earlier one has."""
    library = load_quietly([SAMPLES / name for name in ("hsa", "graphics", "text", "triton")])
    table = library.kernels
    kinds = table.isna().assign(**table[["arch", "limiter", "stage", "wave_size", "wgp_mode"]])
    return list(library[~kinds.assign(spills=table["vgpr_spills"] > 0).duplicated()])


def kernel_without_sgprs():
    """A bare descriptor for RDNA, which has no count of them."""
    directives = ".amdhsa_next_free_vgpr 40\n.amdhsa_next_free_sgpr 0\n.amdhsa_wavefront_size32 1"
    text = _KERNEL.partition("    .amdgpu_metadata")[0].format(arch="gfx1100", directives=directives)
    return ks.load(text.encode()).kernel()


def limiter_example(name, arch="gfx942"):
    return _limiters().kernel(name, arch=arch)


@cache
def _limiters():
    return ks.example("limiters")
