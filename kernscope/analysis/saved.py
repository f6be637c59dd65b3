"""Tables in files: a `kernels` table saved as CSV or Parquet, and CSV that is safe to open in a spreadsheet.

A saved table is a baseline, and must open whole in every later release. So columns go by name, one that is absent is
unknown, and one that is not ours is kept.
"""

import csv
import io
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from kernscope.analysis import frames
from kernscope.analysis.naming import NAME_COLUMNS, names_of
from kernscope.columns import BOOL, FLOAT, KERNELS, TEXT
from kernscope.errors import FormatError, ToolError
from kernscope.text import clip, printable

_HEAD_BYTES = 1 << 14
_PARQUET = b"PAR1"
_TITLE_LINES = 10  # that may come before the headings
_NAMED_AS_CSV = re.compile(r"\.[ct]sv(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
_FORMULA = re.compile(r"[ ']*[=+\-@]")
_UNKNOWN = {"", "na", "<na>", "nan", "n/a", "#n/a", "null"}
_FLAGS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]0+)?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e[+-]\d\d)?")


def write_csv(table: pd.DataFrame, output: TextIO) -> None:
    """Write CSV in which text that a spreadsheet would run has a leading apostrophe."""

    def as_text(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return f"'{printable(cell)}" if _FORMULA.match(cell) else printable(cell)

    texts = table.select_dtypes(exclude=["number", "bool", "boolean"])
    safe = {str(name): column.map(as_text, na_action="ignore") for name, column in texts.items()}
    table.assign(**safe).to_csv(output, index=False, lineterminator="\n")


def is_saved(source: Any) -> bool:
    """Tell whether this is the path of a saved table, and not something for `load`."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(path := os.path.expanduser(source)):
        return False
    try:
        head = _head(path)
    except OSError:
        return False
    return head.startswith(_PARQUET) or bool(_NAMED_AS_CSV.search(path) or _header(head))


def read(source: str | os.PathLike[str]) -> pd.DataFrame:
    """Return a saved `kernels` table with the columns and dtypes of a loaded one."""
    path, name = os.path.expanduser(source), printable(os.fspath(source))
    try:
        table = _read_parquet(path) if _head(path).startswith(_PARQUET) else _read_csv(path)
    except ImportError:
        raise ToolError(f"{name}: reading Parquet needs pyarrow: pip install 'kernscope[parquet]'.") from None
    except (OSError, ValueError, EOFError, csv.Error, zlib.error, zipfile.BadZipFile) as error:
        raise FormatError(f"{name}: not a readable table: {printable(str(error).strip())}.") from None
    return restore(table, name)


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)


def _header(head: bytes) -> tuple[int, str] | None:
    """Return the number of the line that names the columns, and its separator."""
    for number, line in enumerate(head.splitlines()[: _TITLE_LINES + 1]):
        for separator in ",;\t":
            names = {cell.strip('" ') for cell in line.decode("utf-8-sig", errors="replace").lower().split(separator)}
            if "symbol" in names and names & {"target", "arch"}:
                return number, separator
    return None


def _read_parquet(path: str) -> pd.DataFrame:
    try:
        return pd.read_parquet(io.BytesIO(Path(path).read_bytes()))  # pyarrow would take some paths for addresses
    except (LookupError, TypeError, AttributeError, NotImplementedError, SyntaxError) as error:
        raise ValueError(f"its description of the columns is damaged ({error})") from error


def _read_csv(path: str) -> pd.DataFrame:
    """Every cell is read as text, so that a kernel may be called NA."""
    skipped, separator = _header(_head(path)) or (0, ",")
    table = pd.read_csv(
        Path(path).absolute(),
        sep=separator,
        header=None,
        skiprows=skipped,
        dtype=object,
        na_filter=False,
        skipinitialspace=True,
        encoding="utf-8-sig",
        encoding_errors="replace",
    )
    headings = [own if (own := "_".join(text.lower().split())) in KERNELS else text for text in table.iloc[0]]
    table = table.iloc[1:].set_axis(headings, axis=1).reset_index(drop=True)
    if blank := [row for row in table.index[table.iloc[:, -1].isin(("", " "))] if not "".join(table.loc[row]).strip()]:
        table = table.drop(index=blank).reset_index(drop=True)
    if headings[0] == "" and table.iloc[:, 0].str.fullmatch(r"\d{1,15}").all():  # pandas' index
        table.index = table.iloc[:, 0].to_numpy().astype(np.int64)
    for name in ("symbol", "file"):
        if headings.count(name) == 1:
            table[name] = table[name].astype("category").map(_unguarded)
    return table.loc[:, table.columns != ""]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def restore(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Check a table that has been out of our hands, and give it back its dtypes. `name` is for messages."""
    if "symbol" not in table or not ("target" in table or "arch" in table):
        raise FormatError(
            f"{name}: a saved kernels table needs the columns symbol and target, in UTF-8: "
            "save one with lib.kernels.to_csv(path), or with kernscope FILE --format csv."
        )
    if twice := [column for column in table.columns[table.columns.duplicated()] if column in KERNELS]:
        raise FormatError(f"{name}: there are two columns named {twice[0]}.")
    data = {
        column: _column(table[column] if column in table else pd.Series([None] * len(table)), column, name)
        for column, spec in KERNELS.items()
        if column in table or not spec.optional
    }
    symbol = data["symbol"]
    if symbol.isna().any():
        raise FormatError(f"{name}: kernel {np.argmax(symbol.isna()) + 1:,} of the table has no symbol.")
    if "target" not in table:
        data["target"] = data["arch"]
    target = data["target"]
    data["arch"] = frames.texts([*(text.partition(":")[0] for text in target.categories), None], target.codes)
    names = names_of(symbol.categories.tolist())  # as this release spells them, like those of the other build
    data |= {column: frames.texts(getattr(names, column), symbol.codes) for column in NAME_COLUMNS}
    data |= {column: cells.array for column, cells in table.items() if column not in KERNELS}
    has_labels = pd.api.types.is_integer_dtype(table.index) and table.index.is_unique and (table.index >= 0).all()
    return pd.DataFrame(data, index=table.index if has_labels else None, copy=False)


def _column(cells: pd.Series, column: str, name: str) -> Any:
    """Convert each distinct value once."""
    codes, distinct = pd.factorize(cells)
    dtype = KERNELS[column].dtype
    if dtype == TEXT:
        unknown = {""} if column in ("symbol", "file") else _UNKNOWN
        texts = [str(cell).strip() for cell in distinct]
        return frames.texts([*(None if text.lower() in unknown else text for text in texts), None], codes)
    figures = []
    for code, cell in enumerate(distinct):
        try:
            figures.append(_figure(str(cell).strip().lower(), dtype))
        except ValueError as error:
            where = f"{column} of kernel {np.argmax(codes == code) + 1:,} of the table"
            raise FormatError(f"{name}: {where} is {clip(str(cell), 40)!r}, {error}.") from None
    known = np.array([*figures, -1.0])[codes]
    if dtype == FLOAT:
        return pd.arrays.FloatingArray(known, known < 0)
    if dtype == "int64" and (known >= 0).all():
        return known.astype(np.int64)
    return frames.flags(known) if dtype == BOOL else frames.integers(known)


def _figure(text: str, dtype: str) -> float:
    """Read a number or a flag as pandas or a spreadsheet writes it. Unknown is -1."""
    if text in _UNKNOWN:
        return -1
    if dtype == BOOL:
        if text not in _FLAGS:
            raise ValueError("not True or False")
        return _FLAGS[text]
    if dtype != FLOAT and (grouped := _GROUPED.fullmatch(text)):
        if re.fullmatch(r"\d+[.,]000", text):
            raise ValueError("which could be thousands or decimals: save it with neither")
        text = text.replace(grouped[1], "")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else -1
    if not 0 <= number < 1 << 53 or (dtype != FLOAT and number % 1):
        raise ValueError(f"not a {'' if dtype == FLOAT else 'whole '}number from 0 up")
    return number
