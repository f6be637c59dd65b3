"""What the hidden arguments are for. The facts are from "Code Object Metadata" in LLVM's AMDGPU user guide."""

from kernscope.formats import c_types
from kernscope.formats.c_types import Type
from kernscope.formats.records import Arg

BLOCK = "HIP and OpenCL fill the hidden block in at each launch. A raw HSA launch has to do that itself."
RESERVED = "Kept for hidden arguments that this kernel does not use, and for future ones."

_PER_AXIS = {
    "block_count": "gridDim.{0}: whole workgroups in the grid",
    "group_size": "blockDim.{0}: work-items in a whole workgroup",
    "remainder": "Work-items in a last, partial workgroup along {0}",
    "global_offset": "OpenCL's global work offset along {0}; 0 for HIP",
}
_NUMBERS = {
    **{f"{name}_{axis}": words.format(axis) for name, words in _PER_AXIS.items() for axis in "xyz"},
    "grid_dims": "Dimensions of the grid: 1, 2 or 3",
    "dynamic_lds_size": "Bytes of LDS added at launch",
    "private_base": "High 32 bits of where scratch lies among flat addresses",
    "shared_base": "High 32 bits of where LDS lies among flat addresses",
    "none": "An unused slot that keeps the later ones in place",
}
_POINTERS = {
    "printf_buffer": "The buffer that printf writes to",
    "hostcall_buffer": "The buffer for calls to the host, such as HIP's printf",
    "multigrid_sync_arg": "State for synchronising a cooperative launch",
    "heap_v1": "The heap for malloc and free on the device",
    "default_queue": "OpenCL's default queue, for kernels that launch kernels",
    "completion_action": "Links a kernel that another launched to its parent",
    "queue_ptr": "The HSA queue that the kernel was launched on",
}


def meaning(kind: str) -> str:
    """Return what the runtime puts in a hidden argument."""
    name = kind.removeprefix("hidden_")
    return _NUMBERS.get(name) or _POINTERS.get(name) or "Filled in by the runtime"


def type_of(arg: Arg) -> Type:
    is_pointer = arg.kind.removeprefix("hidden_") in _POINTERS
    return c_types.scalar(arg.type, arg.size, "pointer" if is_pointer else "unsigned")
