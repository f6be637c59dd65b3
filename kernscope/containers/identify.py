"""Say what a file is when it is not GPU code."""

from kernscope.binary import elf
from kernscope.binary.span import Span
from kernscope.containers import host
from kernscope.errors import FormatError

_BY_MAGIC = {
    b"!<arch>\n": "a static archive",
    b"!<thin>\n": "a thin archive, which only names its members (load those)",
    b"PK\3\4": "a zip file",
    b"KPAK": "a kpack archive",
    b"__CLANG_OFFLOAD_BUNDLE__": "an offload bundle for other devices",
    b"\x10\xff\x10\xad": "an offload binary for other devices",
    b"\x1f\x8b": "a gzip file (unpack it first)",
    b"\xfd7zXZ": "an xz file (unpack it first)",
    b"\x28\xb5\x2f\xfd": "a zstd file (unpack it first)",
    b"\x50\xed\x55\xba": "an NVIDIA fat binary",
    b"\xcf\xfa\xed\xfe": "a Mach-O file",
    b"SQLite format 3": "an SQLite database",
    b"PAR1": "a Parquet table",
    b"\x89PNG": "a PNG image",
    b"%PDF": "a PDF document",
    b"version https://git-lfs": "a Git LFS pointer (run `git lfs pull`)",
}
_MACHINES = {3: "x86", 21: "PowerPC", 40: "Arm", 62: "x86-64", 183: "AArch64", 190: "NVIDIA CUDA", 243: "RISC-V"}
_ELF_TYPES = {1: "object file", 2: "executable", 3: "library or executable", 4: "core dump"}


def describe(span: Span) -> str:
    """Return a phrase such as "an x86-64 ELF object file"."""
    head = span.peek(0, 4096)
    if not head:
        return "an empty file"
    if head.startswith(elf.MAGIC):
        return _describe_elf(span)
    if known := next((phrase for magic, phrase in _BY_MAGIC.items() if head.startswith(magic)), None):
        return known
    if host.recognise(head):
        return "a Windows binary"
    if head[257:262] == b"ustar":
        return "a tar archive (unpack it first)"
    if b"target triple = " in head and b"amdgcn" in head:
        return "LLVM IR, which has no registers yet (compile it first, for instance with kernscope.compile)"
    if b"__global__" in head or b"__kernel" in head:
        return "source text (compile it first, for instance with kernscope.compile)"
    return "binary data of an unknown format" if b"\0" in head else "a text file"


def _describe_elf(span: Span) -> str:
    try:
        image = elf.Elf(span)
        nvidia = any(section.name == ".nv_fatbin" for section in image.sections())
    except FormatError:
        return "an ELF file"
    machine = _MACHINES.get(image.machine, f"machine {image.machine}")
    return f"an ELF {_ELF_TYPES.get(image.type, 'file')} for {machine}{' with NVIDIA CUDA code' if nvidia else ''}"
