import csv
import io
import os
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import kernscope as ks
from kernscope.analysis import trace_files
from tests.support import SAMPLES, traces
from tests.support.traces import Call

CALLS = [Call("void k<1, 2>(int, é)", ns=1001), Call("NA", ns=3, grid=(64, 2, 1)), Call("void k<1, 2>(int, é)", ns=2)]


def times(path):
    launches = trace_files.total(trace_files.read(path), ["traced_name"])
    return {row.traced_name: (row.calls, row.total_ns) for row in launches.itertuples()}


TIMES = {"void k<1, 2>(int, é)": (2, 1003), "NA": (1, 3)}


@pytest.fixture
def path(tmp_path):
    return traces.v3_csv(tmp_path / "trace.csv", CALLS)


def rewritten(text, change=lambda row: row, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(map(change, csv.reader(text.splitlines())))
    return out.getvalue()


SAVED = {
    "as written": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: rewritten(text, delimiter=";"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "columns reversed": lambda text: rewritten(text, lambda row: row[::-1]),
    "stray spaces": lambda text: text.replace('é)"', 'é)\xa0 "', 1),
    "trailing commas": lambda text: text.replace("\n", ",\n"),
    "title and empty rows": lambda text: "Run 3\n\n" + text + "\n,,,,\n",
    "joined to an empty trace": lambda text: text + text.splitlines()[0],
    "through pandas": lambda text: pd.read_csv(io.StringIO(text), keep_default_na=False).to_csv(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_csv_as_people_save_it(path, save):
    path.write_bytes(save(path.read_text(encoding="utf-8")).encode())
    assert times(path) == TIMES


def test_totals_span_chunks(path, monkeypatch):
    monkeypatch.setattr(trace_files, "_CHUNK_ROWS", 2)
    assert times(path) == TIMES


def test_rocprof_without_timestamps_has_calls_and_no_time(tmp_path):
    table = ks.example().join_trace(traces.rocprof_csv(tmp_path / "results.csv", CALLS, timestamps=False))
    assert (table.calls.tolist(), table.total_ns.tolist(), table.share.tolist()) == ([2, 1], [pd.NA] * 2, [pd.NA] * 2)


def test_a_cut_last_line_costs_only_itself(path):
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.warns(ks.KernscopeWarning, match="left out line 4"):
        assert times(path) == TIMES | {CALLS[0].name: (1, 1001)}


@pytest.mark.parametrize("write", [traces.v3_csv, traces.database, traces.view_only_database])
def test_a_call_that_ends_before_it_starts_is_left_out_and_reported(write, tmp_path):
    with pytest.warns(ks.KernscopeWarning, match="ends before it starts"):
        assert times(write(tmp_path / "trace", [*CALLS, Call("NA", ns=-5)])) == TIMES


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (str(traces.EPOCH + 10**6), "1.7E+18", "line 2: Start_Timestamp is not written in whole nanoseconds"),
        (",64,2,1", ",many,2,1", "line 3: Grid_Size_X is 'many'"),
        (",64,2,1", ",6.4,2,1", "line 3: Grid_Size_X is '6.4'"),
        (",64,2,1", f",{'9' * 30},2,1", "line 3: Grid_Size_X"),
        ("Stream_Id", "Counter_Name", "a row for each counter"),
        ("Grid_Size_X", "Other", "no workgroup and grid sizes"),
        ("Kernel_Name", "Name", "is no kernel trace"),
    ],
)
def test_bad_csv_is_named_with_its_cause(path, old, new, words):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(ks.FormatError, match=rf"trace\.csv: .*{words}"):
        trace_files.read(path)


def test_other_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(traces.database(tmp_path / "db", CALLS).read_bytes()[:5000])
    with closing(sqlite3.connect(tmp_path / "other")) as db:
        db.execute("CREATE TABLE KERN (KernelName)")
    cases = {
        "missing": "no such file",
        "pipe": "not a regular file",
        "empty": "no kernel trace",
        "cut": "malformed",
        "other": "not rocprofv3's",
        SAMPLES / "hsa/v5_hip_gfx942.hsaco": "no kernel trace",
    }
    for name, words in cases.items():
        with pytest.raises(ks.FormatError, match=f"{name}: .*{words}"):
            trace_files.read(tmp_path / name)
    with pytest.raises(ks.UsageError, match="path of a trace"):
        trace_files.read(3)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_database_is_left_as_it_was(tmp_path, journal):
    path = traces.database(tmp_path / "a ?mode=rwc#%41.db", CALLS)
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA journal_mode={journal}")
    before = path.read_bytes()
    assert times(path) == TIMES
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_calls_that_are_still_in_the_write_ahead_log_count(tmp_path):
    path = traces.view_only_database(tmp_path / "db", CALLS)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode=WAL")
        db.execute("INSERT INTO calls SELECT * FROM calls WHERE name = 'NA'")
        assert times(path)["NA"] == (2, 6)


def test_a_view_that_never_ends_is_stopped(tmp_path):
    path = traces.view_only_database(tmp_path / "db", CALLS)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("DROP VIEW kernels")
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
        db.execute(f"CREATE VIEW kernels AS {endless} SELECT * FROM n, calls")
    with pytest.raises(ks.FormatError, match="interrupted"):
        trace_files.read(path)


def test_merged_runs_keep_their_own_kernel_ids(tmp_path):
    path = traces.database(tmp_path / "db", [Call("first")])
    traces.database(tmp_path / "more", [Call("second", ns=5)])
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("ATTACH ? AS more", [str(tmp_path / "more")])
        for table in ("rocpd_info_agent", "rocpd_info_kernel_symbol", "rocpd_kernel_dispatch"):
            db.execute(f"CREATE TABLE {table}_b AS SELECT * FROM more.{table}_run")
            db.execute(f"UPDATE {table}_b SET guid = 'b'")
            db.execute(f"DROP VIEW main.{table}")
            db.execute(f"CREATE VIEW {table} AS SELECT * FROM {table}_run UNION ALL SELECT * FROM {table}_b")
    assert times(path) == {"first": (1, 1000), "second": (1, 5)}
