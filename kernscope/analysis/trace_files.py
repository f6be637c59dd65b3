"""Read a profiler's kernel trace, and total it by kernel and launch. docs/traces.md names the columns' sources.

Both readers return `calls`, `total_ns` and the `KEYS`, with NA for what the file does not record.
"""

import csv
import itertools
import os
import re
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import msgspec
import pandas as pd

from kernscope.analysis import grid
from kernscope.errors import FormatError, KernscopeWarning, UsageError
from kernscope.text import clip, count, listing, printable

LDS_BLOCK = 512  # what the profilers round LDS up to
SHAPE = ("workgroup_x", "workgroup_y", "workgroup_z", "grid_x", "grid_y", "grid_z")
# `lds` is static plus dynamic, `lds_block` the same rounded up, and `static_block` the static part rounded up.
FIGURES = ("lds", "lds_block", "static_lds", "static_block", "vgprs", "agprs", "compute_units")
TEXTS = ("traced_name", "symbol", "gpu")
KEYS = (*TEXTS, *SHAPE, *FIGURES)

# By heading, in lower case: rocprofv3's, then rocprof's and rocprofv2's, which record only the flat sizes.
_HEADINGS = {
    **{f"{what}_size_{axis}": f"{what}_{axis}" for what in ("workgroup", "grid") for axis in "xyz"},
    **{"kernel_name": "traced_name", "agent_id": "agent", "start_timestamp": "start", "end_timestamp": "end"},
    **{"duration": "duration", "group_segment_size": "lds", "lds_block_size": "static_block"},
    **{"vgpr_count": "vgprs", "accum_vgpr_count": "agprs"},
    **{"kernelname": "traced_name", "beginns": "start", "endns": "end", "durationns": "duration"},
    **{"wgr": "workgroup_x", "grd": "grid_x", "lds": "lds_block", "arch_vgpr": "vgprs", "accum_vgpr": "agprs"},
    **{"workgroup_size": "workgroup_x", "grid_size": "grid_x", "lds_per_workgroup": "lds_block"},
}
_CSV_TEXTS = ("traced_name", "agent")
_HEADER = re.compile(r"(?i)(?:^|[,;\t])[ \"]*kernel_?name[ \"]*[,;\t]")
_HEADER_WITHIN = 20  # lines
_CHUNK_ROWS = 200_000
_SQLITE = b"SQLite format 3\0"
_STEPS_PER_BYTE = 100  # of SQLite's virtual machine. Real traces need about one; a view can loop for ever
_STEPS_PER_CHECK = 1_000_000
_DISPATCH = {
    **{name: name for name in ("guid", "kernel_id", "agent_id")},
    **{name.replace("_", "_size_"): name for name in SHAPE},
    "group_segment_size": "lds",
}
_SYMBOL = {
    **{"guid": "guid", "id": "kernel_id", "kernel_name": "symbol", "display_name": "traced_name"},
    **{"group_segment_size": "static_lds", "arch_vgpr_count": "vgprs", "accum_vgpr_count": "agprs"},
}
_AGENT = {"guid": "guid", "id": "agent_id", "name": "gpu", "product_name": "product", "extdata": "extdata"}
_VIEW = {
    **{name: name for name in SHAPE},
    **{"name": "traced_name", "lds_size": "lds", "static_lds_size": "static_lds"},
    **{"vgpr_count": "vgprs", "accum_vgpr_count": "agprs"},
}


def read(source: str | os.PathLike[str]) -> pd.DataFrame:
    """Read rocprofv3's SQLite or CSV output, or rocprof's CSV. The kind is recognised by content."""
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"Give the path of a trace, not a {type(source).__name__}.")
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            raise FormatError("is not a regular file" if path.exists() else "there is no such file")
        with path.open("rb") as file:
            is_database = file.read(len(_SQLITE)) == _SQLITE
        launches = _read_database(path) if is_database else _read_csv(path)
        for name in (*SHAPE, *FIGURES, "calls", "total_ns"):
            launches[name] = (
                _whole(launches[name]) if name in launches else pd.array([None], "Int64").repeat(len(launches))
            )
    except (FormatError, OSError, sqlite3.Error, csv.Error, pd.errors.ParserError) as error:
        raise FormatError(printable(f"{source}: {str(error).strip().rstrip('.')}.")) from None
    for name in TEXTS:
        launches[name] = (
            launches[name].astype("category") if name in launches else pd.Categorical([None]).repeat(len(launches))
        )
    return launches[[*KEYS, "calls", "total_ns"]].reset_index(drop=True)


def total(launches: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Add up `calls` and `total_ns` over the rows that agree in `keys`."""
    groups = launches.groupby(keys, observed=True, dropna=False, sort=False)
    return groups[["calls", "total_ns"]].sum(min_count=1).reset_index()


def _whole(column: pd.Series, where: str = "") -> pd.Series:
    """Return a column as integers, or name its first value that is none. `where` leads up to a row's label."""
    if pd.api.types.is_signed_integer_dtype(column):
        return column.astype("Int64")
    texts = column.astype("string").str.strip().str.removesuffix(".0").replace("", pd.NA)
    bad = ~texts.str.fullmatch(r"-?[0-8]?[0-9]{1,18}").fillna(True)
    if bad.any():
        place = f"{where}{bad.idxmax()}: " if where else ""
        raise FormatError(f"{place}{column.name} is {clip(texts[bad].iloc[0], 40)!r}, not a plain whole number")
    return texts.astype("Int64")


def _warn_left_out(path: Path, what: str) -> None:
    message = f"{path}: left out {what}: a figure is missing, or the call ends before it starts."
    warnings.warn(printable(message), KernscopeWarning, stacklevel=6)


def _read_csv(path: Path) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        line, separator, headings = _find_header(file)
        meanings = _meanings(headings)
        heading_of = {name: headings[position] for position, name in meanings.items()}
        chunks = pd.read_csv(
            file,
            sep=separator,
            header=None,
            names=[meanings.get(position, str(position)) for position in range(len(headings))],
            usecols=list(heading_of),
            index_col=False,
            dtype=dict.fromkeys(_CSV_TEXTS, "category"),
            dtype_backend="numpy_nullable",
            keep_default_na=False,
            na_values={name: ["", heading] for name, heading in heading_of.items()},  # files joined end to end
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=_CHUNK_ROWS,
        )
        totals, skipped = [], []
        for chunk in chunks:
            chunk = chunk.set_axis(chunk.index + line + 1).dropna(how="all")
            for name in (name for name in heading_of if name not in _CSV_TEXTS):
                _refuse_rounded(chunk[name], name, heading_of[name])
                chunk[name] = _whole(chunk[name].rename(heading_of[name]), "line ")
            calls = _calls(chunk)
            skipped += chunk.index.difference(calls.index).tolist()
            totals.append(total(calls, [name for name in calls if name in (*KEYS, "agent")]))
    if skipped:
        _warn_left_out(path, f"line {listing([f'{number:,}' for number in skipped], 5)}")
    launches = pd.concat(totals, ignore_index=True)
    launches["traced_name"] = launches["traced_name"].astype("category").map(lambda name: " ".join(str(name).split()))
    if "agent" in launches:
        launches = launches.astype({"agent": str}).join(_agents_beside(path), on="agent")
    return launches


def _find_header(file: IO[str]) -> tuple[int, str, list[str]]:
    """Return the header's line number, its separator and its headings. A spreadsheet may put a title above it."""
    for number, line in enumerate(itertools.islice(iter(lambda: file.readline(1 << 20), ""), _HEADER_WITHIN), 1):
        if _HEADER.search(line.rstrip() + ","):
            separator = max(",;\t", key=line.count)
            return number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    raise FormatError("is no kernel trace: neither rocprofv3's SQLite nor a UTF-8 CSV with Kernel_Name or KernelName")


def _meanings(headings: list[str]) -> dict[int, str]:
    """Return what each column that is needed holds, by position."""
    spelled = [heading.strip().lower() for heading in headings]
    if "counter_name" in spelled:
        raise FormatError("has a row for each counter, not for each call: use the run's kernel_trace.csv")
    found = {_HEADINGS[name]: position for position, name in reversed(list(enumerate(spelled))) if name in _HEADINGS}
    if not {"traced_name", "workgroup_x", "grid_x"} <= found.keys():
        raise FormatError("has no workgroup and grid sizes: use the run's kernel_trace.csv, or rocprof's results.csv")
    if "guid" in spelled and "static_block" in found:  # `rocpd convert` keeps the heading, but writes the launch's LDS
        found["lds"] = found.pop("static_block")
    if "duration" in found:  # unlike a timestamp, it survives a spreadsheet
        found = {name: position for name, position in found.items() if name not in ("start", "end")}
    return {position: name for name, position in found.items()}


def _refuse_rounded(column: pd.Series, meaning: str, heading: str) -> None:
    if meaning in ("start", "end") and pd.api.types.is_float_dtype(column) and column.notna().any():
        raise FormatError(
            f"line {column.first_valid_index()}: {heading} is not written in whole nanoseconds, "
            "as happens in a spreadsheet: use the profiler's own file"
        )


def _calls(chunk: pd.DataFrame) -> pd.DataFrame:
    """Keep the complete rows, each with its time."""
    chunk = chunk.dropna(subset=[name for name in chunk if name in ("traced_name", *SHAPE, "start", "end", "duration")])
    if "duration" not in chunk and not {"start", "end"} <= set(chunk):
        return chunk.assign(calls=1, total_ns=pd.array([None], "Int64").repeat(len(chunk)))
    time = chunk["duration"] if "duration" in chunk else chunk["end"] - chunk["start"]
    return chunk.assign(calls=1, total_ns=time)[time >= 0]


def _agents_beside(trace: Path) -> pd.DataFrame:
    """Return the GPUs in the run's agent_info.csv, by each way that Agent_Id may spell them."""
    agents = {}
    path = trace.with_name(trace.name.replace("kernel_trace", "agent_info"))
    if path != trace and path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = [row for row in csv.DictReader(file, restval="") if row.get("Agent_Type") == "GPU"]
        for number, row in enumerate(rows):
            units = row.get("Cu_Count", "")
            gpu = {"gpu": row.get("Name"), "compute_units": int(units) if units.isdecimal() else None}
            for key in (row.get("Node_Id"), f"Agent {row.get('Logical_Node_Id')}", f"GPU {number}"):
                agents[key] = gpu
    return pd.DataFrame(list(agents.values()), pd.Index(list(agents), dtype=object), ["gpu", "compute_units"])


def _read_database(path: Path) -> pd.DataFrame:
    # Even read-only, SQLite makes files beside a database in WAL mode, unless it is told that nothing can change it.
    has_log = Path(f"{path.resolve()}-wal").exists()
    uri = f"{path.resolve().as_uri()}?mode=ro{'' if has_log else '&immutable=1'}"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        size = database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
        steps = itertools.count(0, _STEPS_PER_CHECK)
        database.set_progress_handler(lambda: next(steps) > _STEPS_PER_BYTE * size, _STEPS_PER_CHECK)
        # The tables have what the `kernels` view lacks, the symbol and the GPU, and need none of its joins.
        if {*_DISPATCH, "start", "end"} <= _columns(database, "rocpd_kernel_dispatch"):
            launches = _from_tables(database)
        elif {"name", "duration", *SHAPE} <= _columns(database, "kernels"):
            launches = _select(database, "kernels", _VIEW, "duration")
        else:
            raise FormatError("is SQLite, but not rocprofv3's: it has no kernels view. For rocprof, use the CSV")
    is_timed = launches["timed"] == 1
    if not is_timed.all():
        _warn_left_out(path, count(int(launches["calls"][~is_timed].sum()), "call"))
    return launches[is_timed].copy()


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}


def _select(database: sqlite3.Connection, table: str, wanted: dict[str, str], time: str = "") -> pd.DataFrame:
    """Read the wanted columns, with NULL for those that this schema lacks. With `time`, total the calls."""
    present = _columns(database, table)
    listed = ", ".join(f'"{name}"' if name in present else "NULL" for name in wanted)
    query, names = f"SELECT {listed} FROM {table}", list(wanted.values())
    if not time:
        return pd.DataFrame(database.execute(query).fetchall(), columns=names)
    query = f"SELECT {listed}, COUNT(*), SUM({time}), {time} >= 0 AS timed FROM {table} GROUP BY {listed}, timed"
    return pd.DataFrame(database.execute(query).fetchall(), columns=[*names, "calls", "total_ns", "timed"])


def _from_tables(database: sqlite3.Connection) -> pd.DataFrame:
    agents = _select(database, "rocpd_info_agent", _AGENT)
    agents["compute_units"] = list(map(_compute_units, agents["extdata"], agents["product"]))
    launches = _select(database, "rocpd_kernel_dispatch", _DISPATCH, '"end" - "start"')
    for table, key in ((_select(database, "rocpd_info_kernel_symbol", _SYMBOL), "kernel_id"), (agents, "agent_id")):
        table = table.drop_duplicates(["guid", key]).astype({"guid": object, key: object})
        launches = launches.astype({"guid": object, key: object}).merge(table, how="left", on=["guid", key])
    return launches


class _AgentData(msgspec.Struct):
    cu_count: int | None = None


def _compute_units(extdata: Any, product: Any) -> int | None:
    """The recorded count comes first: a partitioned GPU has fewer than its product."""
    try:
        recorded = msgspec.json.decode(extdata, type=_AgentData).cu_count
    except (msgspec.MsgspecError, TypeError):
        recorded = None
    return recorded or grid.compute_units_of(str(product))
