"""`compile()` and `sweep()`: from source to a Library, through the clang on the machine."""

import itertools
import os
import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import pandas as pd

from kernscope.analysis import frames, summary
from kernscope.columns import KERNELS, PROBLEMS
from kernscope.errors import CompileError, KernscopeWarning, NoCodeError, UsageError
from kernscope.hardware import targets
from kernscope.library import Library
from kernscope.loading import load
from kernscope.report import Block, Point, Report
from kernscope.text import count, listing
from kernscope.toolchain import clang, programs
from kernscope.toolchain.clang import Built, Recipe
from kernscope.toolchain.sources import Code, spell_macros

_DEFAULT_TARGET = "gfx942"
_KERNELS_SHOWN = 24
_WARNINGS_SHOWN = 5
_NO_KERNEL = {
    "hip": "A kernel is a __global__ function, and a template is built only once something launches or instantiates it",
    "opencl": "A kernel is a function marked `kernel`",
    "llvm": "A kernel is defined with `amdgpu_kernel`",
    "asm": "A kernel needs an .amdhsa_kernel block",
}


class Compiled(Library):
    """A Library that was just compiled. Its summary says how.

    Attributes
    ----------
    compiler
        The path of the clang that was used.
    used_stand_in
        Whether kernscope's own header stood in for ROCm's.
    warnings
        What the compiler had to say, as text.
    """

    def __init__(self, library: Library, builds: Sequence[Built]) -> None:
        super().__init__(library._contents, library._kernels)
        self._recipe = builds[0].recipe
        self.compiler, self.used_stand_in = self._recipe.clang.path, self._recipe.uses_stand_in
        self.warnings = "\n".join(dict.fromkeys(built.warnings for built in builds if built.warnings))
        self._changes: list[Block] = []  # the cell magic's comparison with its last run

    def summary(self, worst: int = _KERNELS_SHOWN) -> Report:
        """Return the compiler's warnings, the kernels, and how they were built."""
        said = list(dict.fromkeys(line for line in self.warnings.splitlines() if "warning: " in line))
        blocks: list[Block] = [Point("Warning:", line.replace("warning: ", "")) for line in said[:_WARNINGS_SHOWN]]
        if len(said) > _WARNINGS_SHOWN:
            blocks.append(Point(f"{count(len(said) - _WARNINGS_SHOWN, 'more warning')}:", "see .warnings."))
        blocks += [*self._changes, *summary.of_build(self._kernels, self._contents.problems, worst), self._how()]
        return Report(f"{count(len(self), 'kernel')} from {os.path.basename(self._recipe.code.name)}", blocks)

    def _how(self) -> str:
        how = f"Built by clang {self._recipe.clang.version}"
        if self.used_stand_in:
            return (
                f"{how} with kernscope's stand-in header, as ROCm was not found. "
                "A kernel that calls printf or maths such as sin and pow can get other figures from ROCm."
            )
        return f"{how} with ROCm's device library." if self._recipe.use_rocm else f"{how}."


def compile(
    source: str | os.PathLike[str],
    arch: str | Iterable[str] | None = None,
    *,
    language: str | None = None,
    defines: Mapping[str, Any] | None = None,
    options: str | Sequence[str] = (),
) -> Compiled:
    """Compile HIP, OpenCL C, LLVM IR or assembly at -O3, and return the kernels as a `Library`.

    Parameters
    ----------
    source
        The text, or the path of a file.
    arch
        A processor, a target ID or a product, or a list of them. By default, the one that assembly or IR names,
        or else gfx942.
    language
        "hip", "opencl", "llvm" or "asm". By default the text tells.
    defines
        Macros. They take the place of a `#define` of the same name in the source.
    options
        More arguments for clang, such as "-O2 -mwavefrontsize64".

    Raises
    ------
    CompileError
        With the compiler's diagnostics.
    ToolError
        If there is no suitable clang. The environment variable KERNSCOPE_CLANG can name one.

    Examples
    --------
    >>> compile("__global__ void zero(float *x) { x[threadIdx.x] = 0; }", "MI300X").kernel().vgprs  # doctest: +SKIP
    2
    """
    return compile_code(Code.of(source, language), arch, defines or {}, options)


def sweep(
    source: str | os.PathLike[str],
    arch: str | Iterable[str] | None = None,
    *,
    language: str | None = None,
    defines: Mapping[str, Any] | None = None,
    options: str | Sequence[str] = (),
    **macros: Any,
) -> Compiled:
    """Compile every combination of the macros' values, in parallel. Each macro becomes a column of `kernels`.

    The other parameters are those of `compile`. A combination that does not compile is a row of `problems`.

    Examples
    --------
    >>> sweep(source, "gfx942", TILE=[8, 16, 32], REAL=["float", "double"]).plot_sweep("TILE")  # doctest: +SKIP
    """
    if not macros:
        raise UsageError("Name a macro and its values, as in sweep(source, 'gfx942', TILE=[8, 16, 32]).")
    return compile_code(Code.of(source, language), arch, defines or {}, options, macros)


def compile_code(
    code: Code,
    arch: str | Iterable[str] | None,
    defines: Mapping[str, Any],
    options: str | Sequence[str],
    swept: Mapping[str, Any] | None = None,
) -> Compiled:
    """Build each combination of the `swept` macros for each target, and load the results."""
    if code.language == "llvm" and (defines or swept):
        raise UsageError("LLVM IR has no macros.")
    points, wanted, arguments = _combinations(code, swept or {}), _targets(code, arch), _arguments(options)
    compiler = programs.find(programs.CLANG, [target.arch for target in wanted])
    use_rocm = all(clang.has_rocm(compiler, code.language, str(target)) for target in wanted)
    jobs = [
        (point, Recipe(compiler, code, str(target), spell_macros({**defines, **point}), arguments, use_rocm))
        for target in wanted
        for point in points
    ]
    results = _in_parallel([recipe for _, recipe in jobs])
    failed = [
        (recipe, error) for (_, recipe), error in zip(jobs, results, strict=True) if isinstance(error, CompileError)
    ]
    built = {result: point for (point, _), result in zip(jobs, results, strict=True) if isinstance(result, Built)}
    if failed and not (swept and built):
        raise failed[0][1]
    library = load(list(built), progress=False)
    if not len(library):
        raise NoCodeError(f"{code.name} compiles, but has no kernel. {_NO_KERNEL[code.language]}.")
    points = [built[library._contents.found[label].source] for label in library.kernels["code_object"]]
    library = library.assign(**{name: [point[name] for point in points] for name in swept or ()})
    return Compiled(_with_failures(library, failed, len(jobs)) if failed else library, list(built))


def _targets(code: Code, arch: str | Iterable[str] | None) -> list[targets.Target]:
    arch = code.own_target or _DEFAULT_TARGET if arch is None else arch
    names = list(arch) if isinstance(arch, Iterable) and not isinstance(arch, str) else [arch]
    wanted = list(dict.fromkeys(map(targets.parse, names)))
    if not wanted:
        raise UsageError("Name at least one GPU to compile for.")
    if (own := targets.from_text(code.own_target or "")) is None:
        return wanted
    if others := [str(target) for target in wanted if not target.admits(own)]:
        raise UsageError(
            f"{code.name} says that it is for {own}. To build it for {listing(others)}, change or remove its "
            f"{'.amdgcn_target line' if code.language == 'asm' else 'target-cpu and target-features attributes'}."
        )
    return [own] if code.language == "asm" else wanted  # the assembler insists on the same features


def _arguments(options: str | Sequence[str]) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(options) if isinstance(options, str) else map(str, options))
    except (ValueError, TypeError) as error:
        raise UsageError(f"Cannot make clang's arguments of {options!r}: {error}.") from None


def _combinations(code: Code, macros: Mapping[str, Any]) -> list[dict[str, Any]]:
    choices = []
    for name, given in macros.items():
        values = list(given) if pd.api.types.is_list_like(given) else [given]
        distinct = {spell_macros({name: value})[name]: value for value in values}
        if name in KERNELS:
            raise UsageError(f"{name} is one of kernscope's columns: give the macro another name.")
        if not distinct:
            raise UsageError(f"{name} has no values.")
        if not code.mentions(name):
            raise UsageError(f"{code.name} never uses {name}, so every build would be the same.")
        choices.append(distinct.values())
    return [dict(zip(macros, values, strict=True)) for values in itertools.product(*choices)]


def _in_parallel(recipes: Sequence[Recipe]) -> list[Built | CompileError]:
    def attempt(recipe: Recipe) -> Built | CompileError:
        try:
            return clang.build(recipe)
        except CompileError as error:
            return error

    with ThreadPoolExecutor(os.cpu_count()) as pool:  # an interrupt cancels what `map` has not started
        return list(pool.map(attempt, recipes))


def _with_failures(library: Library, failed: Sequence[tuple[Recipe, CompileError]], total: int) -> Library:
    data = {
        "file": [*library.problems["file"], *(recipe.label for recipe, _ in failed)],
        "place": [*library.problems["place"], *(recipe.target for recipe, _ in failed)],
        "message": [*library.problems["message"], *(_first_error(error) for _, error in failed)],
    }
    first = f"{failed[0][0].label}: {_first_error(failed[0][1])}"
    warnings.warn(f"{len(failed)} of {total} builds failed; see .problems. The first: {first}", KernscopeWarning, 4)
    return Library(replace(library._contents, problems=frames.table(PROBLEMS, data)), library._kernels)


def _first_error(error: CompileError) -> str:
    lines = str(error).splitlines()
    return next((line for line in lines if "error: " in line), lines[-1])
