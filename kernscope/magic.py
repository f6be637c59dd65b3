"""The cell magic `%%kernscope`, which `%load_ext kernscope` provides."""

import argparse
import shlex
from collections.abc import Hashable
from typing import Any, NoReturn

import pandas as pd

from kernscope.analysis import diff_summary, summary
from kernscope.comparing import diff
from kernscope.compiling import Compiled, compile_code
from kernscope.errors import KernscopeError, UsageError
from kernscope.report import Block, Point
from kernscope.toolchain.sources import LANGUAGES, Code

_TAKE_A_VALUE = ("-o", "-x", "-D", "-U", "-I", "-include", "-isystem", "-mllvm", "-Xclang")
_CHANGES_SHOWN = 12


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"%%kernscope: {message}.")


class CellMagic:
    """Compiles cells, and remembers each one's last result."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cell_id: str | None = None
        self._last: dict[Hashable, pd.DataFrame] = {}

    def note_cell(self, info: Any) -> None:
        """Hear which cell is about to run. JupyterLab and VS Code say; a terminal does not."""
        self._cell_id = getattr(info, "cell_id", None)

    def kernscope(self, line: str, cell: str) -> Compiled:
        """Compile this cell for AMD GPUs, and show its kernels and what changed since the cell last ran.

        %%kernscope [GPU ...] [MACRO=VALUE[,VALUE ...] ...] [-o NAME] [-x hip|opencl|llvm|asm] [clang's options]

        The result is a Library, which `-o NAME` also stores in a variable. Several values of a macro make a sweep.
        """
        try:
            return self._run(line, cell)
        except KernscopeError as error:
            # IPython shows these lines in place of a traceback, which would only bury the diagnostics.
            error._render_traceback_ = str(error).splitlines  # type: ignore[attr-defined]
            raise

    def _run(self, line: str, cell: str) -> Compiled:
        gpus, macros, own, options = _parse(line)
        code = Code.of(f"\n{cell}", own.language, stem="cell")  # the magic is the cell's line 1
        swept = {name: values for name, values in macros.items() if len(values) > 1}
        defines = {name: values[0] for name, values in macros.items() if len(values) == 1}
        library = compile_code(code, gpus or None, defines, options, swept)
        if own.variable:
            self._shell.user_ns[own.variable] = library
        # Without an identity for the cell, the last run is the last one that had these functions.
        key = self._cell_id or frozenset(library.kernels["base_name"])
        if key in self._last:
            library._changes = _changes(self._last[key], library.kernels)
        self._last[key] = library.kernels
        return library


def _changes(old: pd.DataFrame, new: pd.DataFrame) -> list[Block]:
    """Say what changed. If the line now names another GPU, compare the two, but call neither better."""
    before, after = old["target"].unique().tolist(), new["target"].unique().tolist()
    is_across = len(before) == len(after) == 1 and before != after
    across = {"old_arch": before[0], "new_arch": after[0]} if is_across else {}
    table = diff(_renamed(old, new), new, **across).table
    rows = [row for _, row in table.iterrows() if row["changes"] or pd.isna(row["paired_by"])]
    if not rows:
        return ["Since the last run: no figure changed."]
    points = []
    for row in rows[:_CHANGES_SHOWN]:
        side, label = (old, row["old_row"]) if row["status"] == "removed" else (new, row["new_row"])
        macros = "".join(f" {name}={side.at[label, name]}" for name in summary.own_columns(side))
        verdict = "" if is_across else {"hurt": " (worse)", "helped": " (better)"}.get(row["status"], "")
        points.append(Point(f"{diff_summary.title_of(row)}{macros}{verdict}:", row["changes"] or f"{row['status']}."))
    more = [Point(f"And {len(rows) - len(points):,} more.")] if len(rows) > len(points) else []
    return ["Since the last run:", *points, *more, "Now:"]


def _renamed(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Where one instance of a template took another's place, as gemm<32> that of gemm<16>, they are one kernel."""
    gone, came = (
        side[~side["symbol"].isin(other["symbol"])].drop_duplicates("symbol").drop_duplicates("base_name", keep=False)
        for side, other in ((old, new), (new, old))
    )
    pairs = gone.merge(came, on="base_name", suffixes=("", "_now"))
    now = {name: dict(zip(pairs[name], pairs[f"{name}_now"], strict=True)) for name in ("symbol", "signature")}
    return old.assign(**{name: [to.get(text, text) for text in old[name]] for name, to in now.items()})


def _parse(line: str) -> tuple[list[str], dict[str, list[Any]], argparse.Namespace, list[str]]:
    """Return the GPUs, the macros, the magic's own options, and clang's."""
    try:
        words = shlex.split(line, comments=True)
    except ValueError as error:
        raise UsageError(f"%%kernscope: {error}.") from None
    gpus, macros, rest = [], {}, []
    for before, word in zip(["", *words], words, strict=False):
        name, is_macro, values = word.partition("=")
        if word.startswith("-") or before in _TAKE_A_VALUE:
            rest.append(word)
        elif is_macro:
            macros[name] = [int(value) if value.isdecimal() else value for value in values.split(",")]
        else:
            gpus.append(word)
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-o", dest="variable")
    parser.add_argument("-x", dest="language", choices=list(LANGUAGES))
    own, options = parser.parse_known_args(rest)
    if own.variable and not own.variable.isidentifier():
        parser.error(f"-o takes the name of a Python variable, not {own.variable!r}")
    return gpus, macros, own, options


def load_ipython_extension(shell: Any) -> None:
    """Register `%%kernscope`. IPython calls this for `%load_ext kernscope`."""
    magic = CellMagic(shell)
    shell.events.register("pre_run_cell", magic.note_cell)
    shell.register_magic_function(magic.kernscope, "cell", "kernscope")
