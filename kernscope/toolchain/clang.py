"""Build one source for one target with clang."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from kernscope.analysis.naming import names_of
from kernscope.binary import elf
from kernscope.binary.span import Span
from kernscope.containers.source import Source
from kernscope.errors import CompileError
from kernscope.text import listing
from kernscope.toolchain.programs import TRIPLE, Program, run
from kernscope.toolchain.sources import Code

INCLUDE = Path(__file__).parents[1] / "data" / "include"
_INTERNALIZE = ["-mllvm", "-amdgpu-internalize-symbols"]
# What each language needs with ROCm's headers and device library, and what stands in for those.
_FLAGS = {
    # A fixed -cuid keeps the temporary folder's name out of the symbols.
    "hip": ["-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-cuid=0", "-include", "hip/hip_runtime.h"],
    # From clang 21 on, each OpenCL kernel has a callable twin. Internalizing drops those that nothing calls.
    "opencl": ["-x", "cl", "-cl-std=CL2.0", "-cl-uniform-work-group-size", "-cl-kernel-arg-info", *_INTERNALIZE],
    "llvm": ["-x", "ir", "-Wno-override-module"],
    "asm": ["-x", "assembler-with-cpp"],
}
_STAND_INS = {
    "hip": ["-nogpuinc", "-nogpulib", "-I", str(INCLUDE)],
    "opencl": ["-nogpulib", "-include", str(INCLUDE / "opencl" / "builtins.h")],
    "llvm": ["-nogpulib"],
    "asm": [],
}
_ALWAYS = ["-O3", "-fno-crash-diagnostics", "-Wno-unused-command-line-argument"]
_LONGEST_DIAGNOSTICS = 100  # lines


@dataclass(frozen=True)
class Recipe:
    """All that one build depends on, bar the files that the source includes."""

    clang: Program
    code: Code
    target: str
    macros: Mapping[str, str]
    options: tuple[str, ...]
    use_rocm: bool

    @property
    def uses_stand_in(self) -> bool:
        """Whether kernscope's own header takes the place of ROCm's."""
        return self.code.language in ("hip", "opencl") and not self.use_rocm

    @property
    def label(self) -> str:
        """The file's name, with the macros that it was given."""
        return " ".join([self.code.name, *(f"{name}={value}" for name, value in self.macros.items())])

    def flags(self) -> list[str]:
        """Return clang's arguments, without input and output. The user's come last, and so win."""
        language = self.code.language
        is_hip = language == "hip"
        flags = [f"--offload-arch={self.target}"] if is_hip else [f"--target={TRIPLE}", f"-mcpu={self.target}"]
        flags += [*_FLAGS[language], *([] if self.use_rocm else _STAND_INS[language]), *_ALWAYS]
        flags += ["-iquote", os.path.dirname(self.code.name) or os.curdir]
        if not _has_linker(self.clang.path):  # a relocatable object holds the same figures
            flags += ["-c", "-fhip-emit-relocatable"] if is_hip else ["-c"]
        return [*flags, *(f"-D{name}={value}" for name, value in self.macros.items()), *self.options]


class Built(Source):
    """A code object in memory that remembers how it was made."""

    def __init__(self, recipe: Recipe, image: bytes, warnings: str) -> None:
        super().__init__(recipe.label, data=image)
        self.recipe, self.warnings = recipe, warnings

    @cached_property
    def with_lines(self) -> bytes | None:
        """A second build with line tables, if it succeeds. Its code may differ, so no figure comes from it."""
        try:
            return build(replace(self.recipe, options=(*self.recipe.options, "-gline-tables-only"))).data
        except CompileError:
            return None


def build(recipe: Recipe) -> Built:
    """Compile and link. Raises `CompileError` with the compiler's diagnostics."""
    with tempfile.TemporaryDirectory(prefix="kernscope-") as folder:
        source, output = Path(folder, "in", os.path.basename(recipe.code.name)), Path(folder, "out")
        source.parent.mkdir()
        source.write_text(recipe.code.yielding_to(recipe.macros), encoding="utf-8", errors="replace")
        paths = [f"-ffile-prefix-map={source.parent}{os.sep}=", "-fdebug-compilation-dir=."]
        done = run(recipe.clang.path, [*recipe.flags(), *paths, str(source), "-o", str(output)])
        said = _tidied(done.stderr.replace(str(source), recipe.code.name))
        image = output.read_bytes() if output.exists() else b""
    if done.returncode:
        raise _failure(recipe, said)
    if not image:
        raise _failure(recipe, f"With the options {' '.join(recipe.options)}, clang writes no code.")
    if undefined := _undefined(image):
        raise _failure(recipe, f"error: undefined symbol: {listing(undefined)}")
    return Built(recipe, image, said)


def has_rocm(clang: Program, language: str, target: str) -> bool:
    """Tell whether this clang finds ROCm headers and a device library that it can use for a target."""
    settings = tuple(map(os.environ.get, ("ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH")))
    return language != "asm" and _builds_with_rocm(
        clang, "opencl" if language == "llvm" else language, target, settings
    )


@cache
def _builds_with_rocm(clang: Program, language: str, target: str, _settings: tuple[str | None, ...]) -> bool:
    kernel = {
        "hip": "__global__ void probe(float *x) { x[threadIdx.x] = sinf(*x); }",
        "opencl": "kernel void probe(global float *x) { x[get_global_id(0)] = sin(vload4(1, x).w); }",
    }
    try:
        build(Recipe(clang, Code.of(kernel[language], language), target, {}, (), use_rocm=True))
    except CompileError:
        return False
    return True


@cache
def _has_linker(clang: str) -> bool:
    return bool(shutil.which(run(clang, [f"--target={TRIPLE}", "-print-prog-name=ld.lld"]).stdout.strip()))


def _undefined(image: bytes) -> list[str]:
    """Without a linker to object, a call to nowhere would pass, with register counts that are only a guess."""
    if not elf.is_device_image(image[:64]):
        return []
    symbols = elf.Elf(Span.of(image)).symbols()
    return names_of(sorted({symbol.name for symbol in symbols if symbol.name and not symbol.section})).signature


def _tidied(diagnostics: str) -> str:
    """Leave out the lines that only count the errors or name temporary files."""
    noise = r"^(\d+ (warning|error).* generated\b|>>> |\S*clang\S*: error: .*failed with exit code)"
    lines = [line for line in diagnostics.splitlines() if line.strip() and not re.match(noise, line)]
    more = [f"… and {len(lines) - _LONGEST_DIAGNOSTICS:,} more lines"] if len(lines) > _LONGEST_DIAGNOSTICS else []
    return "\n".join([*lines[:_LONGEST_DIAGNOSTICS], *more])


def _failure(recipe: Recipe, said: str) -> CompileError:
    message = f"{recipe.label} does not compile for {recipe.target} with clang {recipe.clang.version}:\n{said}"
    if not recipe.use_rocm and re.search(
        r"undefined (\w+ )?symbol|'(hip|roc)\S*' file not found|identifier '(__|hip)", said
    ):
        stand_in = ", and kernscope's stand-in header has only their common parts" if recipe.uses_stand_in else ""
        message += f"\nROCm's headers and device library were not found{stand_in}."
    return CompileError(message)
