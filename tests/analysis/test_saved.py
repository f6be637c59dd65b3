import csv
import io
import re

import pandas as pd
import pytest

import kernscope as ks
from kernscope.analysis import saved
from tests.support import SAMPLES, load_quietly
from tests.support.builds import AWKWARD_NAMES, assembly, awkward, table


@pytest.fixture(scope="module")
def lib():
    """Fractions, thousands, unknown figures, optional columns, and names that look like missing values."""
    names = assembly({name: {"lds_bytes": 1024, "max_workgroup_size": 320} for name in ("NA", "nan", "null", "None")})
    return load_quietly([names, SAMPLES / "hsa", SAMPLES / "graphics", SAMPLES / "triton"])


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def as_spreadsheet(kernels, path, separator=",", decimal=".", thousands="", encoding="utf-8-sig", above=()):
    """Write what a spreadsheet saves: CRLF, TRUE and FALSE, no ".0", its own separators, and empty rows at the end."""

    def written(cell):
        if pd.isna(cell) or isinstance(cell, str):
            return "" if pd.isna(cell) else cell
        if isinstance(cell, bool):
            return str(cell).upper()
        return f"{cell:,}".removesuffix(".0").translate({ord(","): thousands, ord("."): decimal})

    rows = [map(written, row) for row in kernels.astype(object).itertuples(index=False)]
    with path.open("w", newline="", encoding=encoding, errors="replace") as file:
        csv.writer(file, delimiter=separator).writerows([*above, kernels.columns, *rows, [""] * kernels.shape[1], []])


def our_csv(kernels, path):
    with path.open("w", encoding="utf-8") as file:
        saved.write_csv(kernels, file)


WAYS = {
    "pandas": lambda kernels, path: kernels.to_csv(path),
    "no index": lambda kernels, path: kernels.to_csv(path, index=False),
    "NA spelled": lambda kernels, path: kernels.to_csv(path, na_rep="NA"),
    "floats": lambda kernels, path: kernels.astype({"vgprs": float, "lds_bytes": float}).to_csv(path),
    "headings as words": lambda kernels, path: kernels.rename(columns=lambda n: n.replace("_", " ").title()).to_csv(
        path
    ),
    "exponents": lambda kernels, path: kernels.to_csv(path, float_format="%.4E"),
    "reordered": lambda kernels, path: kernels.iloc[:, ::-1].to_csv(path, index=False),
    "parquet": lambda kernels, path: kernels.to_parquet(path),
    "ours": our_csv,
    "spreadsheet": as_spreadsheet,
    "thousands": lambda kernels, path: as_spreadsheet(kernels, path, thousands=",", encoding="cp1252"),
    "European": lambda kernels, path: as_spreadsheet(kernels, path, ";", ",", "."),
    "tabs and a title": lambda kernels, path: as_spreadsheet(kernels, path, "\t", above=[["Baseline"], []]),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_saved_table_comes_back_whole_whatever_its_name(lib, tmp_path, way):
    WAYS[way](lib.kernels, tmp_path / "baseline")
    found = ks.diff(tmp_path / "baseline", lib)
    assert cells(found.old) == cells(lib.kernels)
    assert found.old.dtypes.astype(str).equals(lib.kernels.dtypes.astype(str))
    assert set(found.table["status"]) == {"same"}


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_selection_keeps_its_labels_and_own_columns(lib, tmp_path, name):
    kernels = lib.query("vgprs > 30").assign(owner="me").kernels
    (kernels.to_parquet if "parquet" in name else kernels.to_csv)(tmp_path / name)
    back = ks.diff(tmp_path / name, lib).old
    assert back.index.tolist() == kernels.index.tolist()
    assert set(back["owner"]) == {"me"}


@pytest.mark.parametrize("way", ["pandas", "parquet", "ours"])
def test_awkward_names_still_pair(tmp_path, way):
    WAYS[way](awkward().kernels, tmp_path / "baseline")
    assert ks.diff(tmp_path / "baseline", awkward()).table["paired_by"].tolist() == ["symbol"] * len(AWKWARD_NAMES)


def test_our_csv_starts_no_cell_as_a_formula_and_can_be_undone(tmp_path):
    names = ["=1+1", "+1", "-1", "@x", " =1", "\t=1", "\r=1", "'=1", "'plain", "a=b"]
    saved.write_csv(pd.DataFrame({"symbol": names, "delta": -1}), text := io.StringIO())
    written = list(csv.reader(io.StringIO(text.getvalue())))[1:]
    assert not [name for name, _ in written if re.match(r"\s*[=+\-@]", name)]
    assert {delta for _, delta in written} == {"-1"}
    plain = [name for name in names if name.isprintable() and name == name.strip()]
    our_csv(table(*({"symbol": name} for name in plain)), tmp_path / "a.csv")
    assert saved.read(tmp_path / "a.csv")["symbol"].tolist() == plain


def test_absent_columns_are_unknown(tmp_path):
    (tmp_path / "a.csv").write_text("Symbol, Arch, vgprs\n_Z4gemmPf, gfx942, 12\n")
    row = saved.read(tmp_path / "a.csv").iloc[0]
    assert (row["name"], row["target"], row["vgprs"]) == ("gemm", "gfx942", 12)
    assert row["scratch_bytes"] is pd.NA


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a readable table"),
        (b"PAR1 and no more", "not a readable table"),
        (b"name,vgprs\nk,1\n", "needs the columns symbol and target"),
        (b"just one column\n\n", "needs the columns symbol and target"),
        (b"symbol,target,vgprs,vgprs\nk,gfx942,1,2\n", "two columns named vgprs"),
        (b"symbol,target\nk,gfx942,1,2\n", "line 2"),
        (b"target,vgprs,symbol\ngfx942,1,k\ngfx942,1", "kernel 2 of the table has no symbol"),
        (b"symbol,target,vgprs\nk,gfx942,1\nj,gfx942,many\n", "vgprs of kernel 2 of the table is 'many'"),
        (b"symbol,target,vgprs\nk,gfx942,-3\n", "not a whole number from 0 up"),
        (b"symbol,target,vgprs\nk,gfx942,1.5\n", "not a whole number"),
        (b"symbol,target,vgprs\nk,gfx942,8.000\n", "thousands or decimals"),
        (b"symbol,target,dynamic_stack\nk,gfx942,WAHR\n", "not True or False"),
        ("symbol,target\nk,gfx942\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_table_is_refused_by_name_and_cause(tmp_path, content, words):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(ks.FormatError, match=rf"bad\.csv: .*{words}"):
        ks.diff(tmp_path / "bad.csv", table({}))


def test_no_sample_is_taken_for_a_table():
    assert [path.name for path in SAMPLES.rglob("*") if saved.is_saved(path)] == ["expected.csv"]


def test_parquet_with_a_damaged_description_is_refused(lib, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    saved = pa.Table.from_pandas(lib.kernels)
    damaged = saved.schema.metadata[b"pandas"].replace(b"numpy_type", b"numpy_typo")
    pq.write_table(saved.replace_schema_metadata({"pandas": damaged}), tmp_path / "bad.parquet")
    with pytest.raises(ks.FormatError, match=r"bad\.parquet: not a readable table"):
        ks.diff(tmp_path / "bad.parquet", lib)
