import pickle

import pandas as pd
import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly, sample
from tests.support.builds import both_compilers, library, table


def failure(lib, **options):
    with pytest.raises(AssertionError) as raised:
        ks.check(lib, **options)
    return raised.value


def reasons(lib, **options):
    return failure(lib, **options).failures["reason"].tolist()


@pytest.mark.parametrize(
    ("figures", "limit", "just_in", "just_out"),
    [
        ({"scratch_bytes": 16}, "max_scratch_bytes", 16, 15),
        ({"vgpr_spills": 2, "sgpr_spills": 3}, "max_spills", 5, 4),
        ({"vgprs": 128}, "min_occupancy", 4, 4.25),
    ],
)
def test_each_limit_at_its_edge(figures, limit, just_in, just_out):
    lib = library({"edge": figures, "fine": {}})
    assert ks.check(lib, **{limit: just_in}).title == "Check passed: 2 kernels checked"
    failures = failure(lib, **{limit: just_out}).failures
    assert failures[["kernel", "name", "found", "limit"]].values.tolist() == [[0, "edge", just_in, just_out]]


def test_the_message_is_a_table_with_the_worst_first():
    lib = library({"a": {"vgpr_spills": 3}, "b": {"vgpr_spills": 70}, "c": {"vgpr_spills": 9}, "d": {}})
    error = failure(lib, max_spills=0, worst=2)
    assert str(error).splitlines() == [
        "Check failed: 3 of 4 kernels",
        "",
        "- Spills above the limit: 3 kernels, the first 2 shown.",
        "",
        "Kernel  Target  Found  Limit",
        "b       gfx942     70      0",
        "c       gfx942      9      0",
        "",
        "Held against max_spills=0.",
    ]
    assert isinstance(error, ks.KernscopeError)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize("symbol", ["_ZN4blas4fastILi4EEEvPf", "_ZN4blas4fastILi4EEEvPfi"])
@pytest.mark.parametrize("pattern", ["fast", "fa?t", "fast<4>", "blas::fast", "blas::fast<*>", "blas::fast<4>(float*"])
def test_an_exception_outlives_a_changed_parameter_list_and_keeps_its_own_limit(symbol, pattern):
    gate = {"max_spills": 0, "allow": {pattern + "*" * ("(" in pattern): {"max_spills": 5}}}
    assert "exceptions for 1 kernel" in ks.check(library({symbol: {"vgpr_spills": 5}, "faster": {}}), **gate)
    failures = failure(library({symbol: {"vgpr_spills": 6}, "faster": {"vgpr_spills": 1}}), **gate).failures
    assert sorted(failures[["name", "limit"]].values.tolist()) == [["fast", 5], ["faster", 0]]


def test_exceptions_that_match_nothing_are_listed_on_a_pass_and_on_a_failure():
    allow = {"_Z4fastPf": {"max_spills": 5}}
    with pytest.warns(ks.KernscopeWarning, match="match nothing: _Z4fastPf"):
        assert "match nothing: _Z4fastPf" in ks.check(library({"_Z4fastPfi": {}}), max_spills=0, allow=allow)
    assert "match nothing: _Z4fastPf" in failure(table({"vgpr_spills": 5}), max_spills=0, allow=allow).report


def test_an_exception_leaves_the_other_limits_and_the_most_specific_wins():
    lib = table({"vgpr_spills": 5, "scratch_bytes": 20})
    limits = {"max_spills": 0, "max_scratch_bytes": 0}
    assert reasons(lib, **limits, allow={"k": {"max_spills": None}}) == ["Scratch above the limit"]
    assert reasons(lib, **limits, allow={"*": None, "k": {"max_spills": 4}}) == ["Spills above the limit"]
    assert reasons(lib, **limits, allow={"k": {"max_spills": 4}, "*": None}) == ["Spills above the limit"]
    assert "passed" in ks.check(lib, **limits, allow=["k"])
    assert "passed" in ks.check(lib, **limits, allow="k*")


def test_brackets_in_a_pattern_are_plain_text():
    lib = table({"symbol": "a[0]", "vgpr_spills": 1}, {"symbol": "a0", "vgpr_spills": 1})
    assert failure(lib, max_spills=0, allow=["a[0]"]).failures["name"].tolist() == ["a0"]


@pytest.mark.parametrize(
    ("figures", "limit", "reason"),
    [
        ({"vgpr_spills": None}, "max_spills", "Spills not recorded"),
        ({"sgpr_spills": None}, "max_spills", "Spills not recorded"),
        ({"scratch_bytes": None}, "max_scratch_bytes", "Scratch not recorded"),
        ({"dynamic_stack": True}, "max_scratch_bytes", "Scratch unknown, as the stack is dynamic"),
        ({"occupancy": None}, "min_occupancy", "Occupancy unknown"),
        ({"uses_dynamic_lds": True}, "min_occupancy", "Occupancy unknown until a launch gives the dynamic LDS"),
    ],
)
def test_an_unknown_figure_fails_where_it_is_needed(figures, limit, reason):
    lib, others = table(figures), dict.fromkeys({"max_spills", "max_scratch_bytes", "min_occupancy"} - {limit}, 1)
    assert reasons(lib, **{limit: 1}) == [reason]
    assert "passed" in ks.check(lib, **others)
    assert "passed" in ks.check(lib, **{limit: 1}, allow={"k": {limit: None}})


def test_a_launch_settles_dynamic_lds():
    lib = sample("hsa/v6_dynamic_lds_gfx942.hsaco")
    assert "dynamic LDS" in failure(lib, min_occupancy=4).report
    assert "passed" in ks.check(lib.launch(dynamic_lds_bytes=1024), min_occupancy=4)
    assert reasons(lib.launch(dynamic_lds_bytes=40000), min_occupancy=4) == ["Occupancy below the limit"]


def test_a_kernel_that_cannot_launch_fails_any_check():
    assert reasons(library({"k": {"lds_bytes": 70000}}), max_spills=0) == ["Cannot launch"]


def test_an_empty_selection_fails():
    lib = ks.example("gemm")
    assert "the selection holds no kernels" in failure(lib.query("vgprs > 999"), max_spills=0, allow=["a"]).report
    assert "the old build has no kernels" in failure(lib, baseline=lib.query("vgprs > 999")).report


def test_an_unreadable_file_fails_unless_it_is_allowed(tmp_path):
    good = (SAMPLES / "hsa/v5_hip_gfx942.hsaco").read_bytes()
    (tmp_path / "good.hsaco").write_bytes(good)
    (tmp_path / "cut.hsaco").write_bytes(good[:300])
    lib = load_quietly(tmp_path)
    assert "cut.hsaco" in failure(lib, max_spills=0).report
    assert "cut.hsaco" in failure(ks.load(good), baseline=lib).report
    assert "passed" in ks.check(lib, max_spills=0, allow_problems=["*/cut.hsaco"])
    with pytest.raises(ks.NoCodeError, match=r"cut\.hsaco"):
        ks.check(tmp_path / "cut.hsaco", max_spills=0)


def test_the_baseline_catches_lost_waves_but_lets_harmless_registers_pass():
    old, new = both_compilers("gemm")
    failures = failure(new, baseline=old).failures
    assert failures[["name", "target", "found", "limit"]].values.tolist() == [
        ["gemm_register_tiled<12>", "gfx90a", 1, 2],
        ["gemm_register_tiled<12>", "gfx942", 1, 2],
    ]
    assert new.kernels.loc[failures["kernel"], "vgprs"].tolist() == [259, 259]
    report = ks.check(new, baseline=old, allow={"gemm_register_tiled<12>": {"min_occupancy": 1}})
    assert "More registers or LDS, but no fewer waves: 12 kernels" in report


@pytest.mark.parametrize("name", ["vgpr_spills", "sgpr_spills", "scratch_bytes"])
def test_the_baseline_is_a_ratchet(name):
    old = table({name: 5})
    assert "passed" in ks.check(table({name: 5}), baseline=old)
    assert failure(table({name: 6}), baseline=old, max_spills=99).failures[["found", "limit"]].values.tolist() == [
        [6, 5]
    ]
    assert "not recorded, here or in the baseline" in failure(old, baseline=table({name: None})).report


def test_a_new_kernel_may_spill_only_as_far_as_a_limit_allows():
    old, new = table({}), table({}, {"symbol": "fresh", "vgpr_spills": 3})
    assert reasons(new, baseline=old) == ["VGPR spills in a kernel that the baseline lacks"]
    assert "Added 1 kernel: fresh" in ks.check(new, baseline=old, max_spills=3)


def test_a_baseline_that_cannot_be_paired_fails():
    assert "Nothing was compared" in failure(table({}), baseline=table({"target": "gfx90a"})).report
    old, new = (table({"symbol": "z"}, {"vgprs": a}, {"vgprs": b}) for a, b in ((8, 16), (9, 17)))
    assert "Several candidates in the baseline" in failure(new, baseline=old).report
    assert "Cannot tell which is which" in ks.check(new, baseline=old, allow=["k"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "nothing to check against"),
        ({"allow": ["k"]}, "nothing to check against"),
        ({"max_spills": -1}, "from 0 up"),
        ({"max_spills": "0"}, "from 0 up"),
        ({"min_occupancy": float("nan")}, "from 0 up"),
        ({"max_spills": pd.NA}, "from 0 up"),
        ({"max_spills": 0, "allow": {"k": 5}}, "its limits"),
        ({"max_spills": 0, "allow": {"k": {"max_spill": 5}}}, "Did you mean max_spills"),
        ({"max_spills": 0, "allow": [5]}, "Patterns are strings"),
    ],
)
def test_a_gate_that_could_hold_nothing_is_refused(options, words):
    with pytest.raises(ks.UsageError, match=words):
        ks.check(table({}), **options)


def test_limits_that_apply_to_no_kernel_fail():
    assert "no limit applies to any kernel" in failure(table({}), allow={"other": {"max_spills": 0}}).report


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (library({"k": {}}).launch(dynamic_lds_bytes=32768), library({"k": {"lds_bytes": 16384}})),
        (table({"lds_bytes": 32768, "occupancy": 2}), table({"uses_dynamic_lds": True})),
    ],
    ids=["only the baseline has a launch", "static became dynamic"],
)
def test_unknown_dynamic_lds_is_no_gain(old, new):
    assert reasons(new, baseline=old) == ["Occupancy unknown until a launch gives the dynamic LDS"]
    assert ks.diff(old, new).table[["status", "not_compared"]].values.tolist() == [["same", "occupancy, lds_bytes"]]
    assert "passed" in ks.check(new, baseline=new)
