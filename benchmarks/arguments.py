"""Names from DWARF on demand, and the table of all arguments."""

import io
from collections.abc import Iterator

from elftools.elf.elffile import ELFFile

import kernscope as ks
from benchmarks import Result, best_of
from tests.support.real import real_files


def _walk_with_pyelftools(image: bytes) -> None:
    """Find the functions as a script would."""
    for unit in ELFFile(io.BytesIO(image)).get_dwarf_info().iter_CUs():
        sum(entry.tag == "DW_TAG_subprogram" for entry in unit.iter_DIEs())


def _first_layout(name: str, goal: float) -> Result:
    """Take the last kernel of the largest code object. Each Library is new, so none has read DWARF yet."""
    libraries = [ks.load(real_files(name)) for _ in range(3)]
    largest = libraries[0].code_objects["size_bytes"].idxmax()
    label = int(libraries[0].query(f"code_object == {largest}").kernels.index[-1])
    image = libraries[0]._contents.image_of(largest)
    ours = best_of(len(libraries), lambda: libraries.pop().kernel(label).layout())
    walk = best_of(1, lambda: _walk_with_pyelftools(image))
    measured = f"{ours:.3f} s; a walk with pyelftools {walk:.2f} s ({walk / ours:.0f}× as long)"
    return Result(f"First layout from {name}, with names from DWARF", measured, f"under {goal:g} s", ours < goal)


def run() -> Iterator[Result]:
    yield _first_layout("rocrand", 1)
    yield _first_layout("rocsparse", 1)

    files = real_files("rocsparse")
    lib = ks.load(files)
    load, args = best_of(3, lambda: ks.load(files)), best_of(3, lambda: lib.args)
    measured = f"{args:.2f} s; the load {load:.2f} s ({args / load:.2f}×)"
    yield Result("`lib.args` of rocsparse, with types", measured, "no slower than the load", args <= load)
