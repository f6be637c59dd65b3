import pandas as pd
import pytest

import kernscope as ks
from tests.support.builds import assembly, library, table


def one(before, after, **options):
    return ks.diff(table(before), table(after), **options).table.iloc[0]


def test_assembly_from_two_releases(tmp_path):
    builds = {
        "old.s": {"vgprs": 216, "scratch_bytes": 0, "sgprs": 28, "args": [8] * 7},
        "new.s": {"vgprs": 256, "scratch_bytes": 380, "sgprs": 27, "args": [8] * 9},
    }
    for name, figures in builds.items():
        (tmp_path / name).write_text(assembly({"attention": figures}))
    found = ks.diff(tmp_path / "old.s", tmp_path / "new.s")
    (row,) = found.table.itertuples()
    assert (row.status, row.harm, row.layout_changed) == ("hurt", "spills or scratch", True)
    assert row.changes == (
        "Scratch 0 → 380 (+380); VGPRs 216 → 256 (+40); SGPRs 28 → 27 (-1); Kernarg 56 → 72 (+16); "
        "argument layout changed"
    )
    assert "Argument layout changed in 1 kernel: attention" in found.summary()


def test_rows_are_ranked_by_harm_and_then_by_size():
    after = {
        "same": {},
        "helped": {"vgprs": 16},
        "one register": {"vgprs": 33},
        "many registers": {"vgprs": 64},
        "lost a wave": {"vgprs": 72},
        "lost six waves": {"vgprs": 200},
        "a little scratch": {"scratch_bytes": 4},
        "many spills": {"vgpr_spills": 50, "scratch_bytes": 200},
        "stuck": {"lds_bytes": 70000},
    }
    found = ks.diff(library({name: {} for name in [*after, "gone"]}), library(after | {"fresh": {}})).table
    assert found["name"].tolist() == [*list(after)[:1:-1], "fresh", "gone", "helped", "same"]
    assert found["status"].tolist() == ["hurt"] * 7 + ["added", "removed", "helped", "same"]
    assert found["harm"].dropna().unique().tolist() == [
        "cannot launch",
        "spills or scratch",
        "lost waves",
        "more resources",
    ]


@pytest.mark.parametrize(
    ("before", "after", "status", "harm"),
    [
        ({"occupancy": 2}, {"occupancy": 4, "sgpr_spills": 1}, "hurt", "spills or scratch"),
        ({"vgpr_spills": 9}, {"occupancy": 7}, "hurt", "lost waves"),
        ({"sgpr_spills": 9}, {"vgpr_spills": 1}, "hurt", "spills or scratch"),
        ({"occupancy": 2}, {"sgprs": 25}, "hurt", "more resources"),
        ({}, {"dynamic_stack": True}, "hurt", "spills or scratch"),
        ({}, {"lds_bytes": 4}, "hurt", "more resources"),
        ({"occupancy": 0}, {}, "helped", None),
        ({"occupancy": 0}, {"occupancy": 0}, "same", None),
        ({"code_bytes": 100}, {"code_bytes": 200}, "same", None),
        ({"allocated_vgprs": 32}, {"allocated_vgprs": 40}, "same", None),
        ({"vgprs": None, "allocated_vgprs": 32}, {"allocated_vgprs": 40}, "hurt", "more resources"),
        ({"vgprs": None, "gprs": 2}, {"vgprs": None, "gprs": 3}, "hurt", "more resources"),
    ],
)
def test_verdicts(before, after, status, harm):
    row = one(before, after)
    assert (row["status"], None if pd.isna(row["harm"]) else row["harm"]) == (status, harm)


@pytest.mark.parametrize(
    ("before", "after", "status"), [(10, 8, "same"), (3, 3, "same"), (9, 8, "same"), (9, 6, "hurt"), (3, 4, "helped")]
)
def test_fewer_wave_slots_alone_are_no_loss(before, after, status):
    old, new = {"target": "gfx908", "max_occupancy": 10, "occupancy": before}, {"occupancy": after}
    assert one(old, new, old_arch="gfx908", new_arch="gfx942")["status"] == status


def test_an_unknown_figure_is_not_taken_for_zero():
    found = ks.diff(table({"vgpr_spills": None}), table({"vgpr_spills": 7}))
    row = found.table.iloc[0]
    assert row["old_vgpr_spills"] is row["delta_vgpr_spills"] is row["layout_changed"] is pd.NA
    assert row["not_compared"] == "vgpr_spills"
    assert "not compared: VGPR spills of 1 pair" in found.summary()
    assert "vgpr_spills" not in found.totals.index


def test_arguments_that_move_within_one_size_are_reported():
    row = ks.diff(library({"k": {"args": [8, 4, 4]}}), library({"k": {"args": [4, 4, 8]}})).table.iloc[0]
    assert (row["status"], row["layout_changed"], row["changes"]) == ("same", True, "argument layout changed")


def test_a_removed_kernel_is_not_named_like_an_added_one():
    found = ks.diff(library({"_Z1fILi4EEvv": {}}), library({"_Z1fILi8EEvv": {}})).table
    assert found[["name", "status"]].values.tolist() == [["f<8>", "added"], ["f<4>", "removed"]]


def test_totals_count_pairs_only():
    old = table(*({"symbol": name, "vgprs": vgprs} for name, vgprs in {"a": 10, "b": 30, "c": 60, "x": 99}.items()))
    new = table(*({"symbol": name, "vgprs": vgprs} for name, vgprs in {"a": 25, "b": 25, "c": 60, "y": 77}.items()))
    assert ks.diff(old, new).totals.loc["vgprs"].to_dict() == {
        **{"pairs": 3, "old": 100, "new": 110, "percent": 10},
        **{"affected_old": 40, "affected_new": 50, "affected_percent": 25, "helped": 1, "hurt": 1},
    }


def test_one_templates_instances_do_not_crowd_the_summary():
    symbols = [*(f"_Z1fILi{n}EEvv" for n in range(9)), "other"]
    old = table(*({"symbol": symbol} for symbol in symbols))
    text = ks.diff(old, old.assign(vgpr_spills=range(20, 10, -1))).summary(worst=2).to_text()
    assert [line.split(" on ")[0] for line in text.splitlines() if " on gfx942" in line] == ["- f<0>", "- other"]
