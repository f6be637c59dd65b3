"""The helper process gives what this process would, whatever becomes of it."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

import kernscope as ks
from kernscope.analysis import naming
from kernscope.analysis.names import display_names
from kernscope.analysis.naming import Naming, names_of
from kernscope.loading.profile_table import ProfileTable
from tests.support.builders import assembly
from tests.support.llvm import run

SCOPE = "n" * 200
SYMBOLS = [f"_ZN200{SCOPE}4tileILi{number}EEEvPf" for number in range(2000)]
SIGNATURES = [f"void {SCOPE}::tile<{number}>(float*)" for number in range(2000)]
NAMES = [f"tile<{number}>" for number in range(2000)]
DOUBLING = "_Z1f1aI1bE" + "".join(f"S_IS{n}_S{n}_E" for n in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")


@pytest.fixture
def helpers(monkeypatch):
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(naming, "Popen", start)
    return started


def test_a_few_plain_symbols_need_no_helper(helpers):
    assert names_of(["_Z4fillPi", "plain", "_Znot"]).signature == ["fill(int*)", "plain", "_Znot"]
    assert not helpers


def test_many_symbols_are_named_by_one_helper(helpers, monkeypatch):
    monkeypatch.setattr(naming, "display_names", None)
    assert names_of(SYMBOLS) == (SIGNATURES, ["tile"] * 2000, NAMES, [])
    assert len(helpers) == 1


@pytest.mark.parametrize("asked", [[], [7], [1999, 3, 1500]])
def test_names_depend_only_on_what_is_asked_for(asked):
    with closing(Naming()) as work:
        work.expect([DOUBLING[:30], *SYMBOLS[:1600]])
        work.expect(SYMBOLS[:10])
        work.ask([SYMBOLS[number] for number in asked])
        names = work.answer()
    assert names.signature == [SIGNATURES[number] for number in asked]
    assert names.name == display_names(names.signature)[1]


@pytest.mark.parametrize("later", ["_Z5otherv", "_Z4tileILi7ELi1EEvPf"], ids=["stranger", "sibling"])
def test_names_worked_out_ahead_give_way_to_later_symbols(monkeypatch, later):
    expected = names_of([*SYMBOLS, later])
    monkeypatch.setattr(naming, "display_names", None)
    with closing(Naming()) as work:
        work.expect(SYMBOLS[:1500])
        work.expect(SYMBOLS[1500:], is_lull=True)
        work.ask([*SYMBOLS, later])
        assert work.answer() == expected
    assert expected.name[7] == "tile<7>" and expected.name[-1] in ("other", "tile<7, 1>")


@pytest.mark.parametrize("hostile", [DOUBLING, "_Z1f" + "P" * 60_000 + "i"], ids=["memory", "stack"])
def test_a_hostile_symbol_among_many_costs_only_itself(hostile):
    names = names_of([*SYMBOLS[:700], hostile, *SYMBOLS[700:]])
    assert names.signature[:700] + names.signature[701:] == SIGNATURES
    assert names.name[:700] + names.name[701:] == NAMES


def test_a_helper_that_is_killed_costs_nothing(helpers):
    with closing(Naming()) as work:
        work.expect(SYMBOLS[:1500])
        helpers[0].kill()
        work.ask(SYMBOLS)
        assert work.answer() == (SIGNATURES, ["tile"] * 2000, NAMES, [])


@pytest.mark.skipif(sys.platform != "linux", reason="stops a process")
def test_a_helper_that_hangs_is_given_up(helpers, monkeypatch):
    from signal import SIGSTOP

    monkeypatch.setattr(naming, "_HELPER_SECONDS", 0.1)
    with closing(Naming()) as work:
        work.expect(SYMBOLS[:1000])
        helpers[0].send_signal(SIGSTOP)
        work.ask(SYMBOLS)
        assert work.answer().name == NAMES


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_leaves_no_helper_and_no_descriptor(helpers, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ProfileTable, "_add_layouts", interrupted)
    before = len(os.listdir("/proc/self/fd"))
    with pytest.raises(KeyboardInterrupt):
        ks.load(assembly(*({"symbol": f"{symbol}.kd"} for symbol in SYMBOLS)))
    assert [helper.returncode is not None for helper in helpers] == [True]
    assert len(os.listdir("/proc/self/fd")) == before


def test_plain_symbols_are_named_where_no_helper_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    assert names_of(SYMBOLS).name == NAMES


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGPIPE")
def test_a_program_outlives_its_helper_though_sigpipe_is_fatal():
    program = """if True:
        import signal, sys
        from kernscope.analysis.naming import names_of
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        print(names_of(sys.stdin.read().split()).name[-1])
    """
    symbols = " ".join([DOUBLING, *SYMBOLS])
    assert run(sys.executable, "-c", program, input=symbols).stdout.strip() == NAMES[-1]


def test_a_thread_names_symbols_after_the_main_one_has_ended():
    program = """if True:
        import sys, threading
        from kernscope.analysis.naming import names_of
        def work():
            threading.main_thread().join()
            print(names_of(sys.stdin.read().split()).name[-1])
        threading.Thread(target=work).start()
    """
    assert run(sys.executable, "-c", program, input=" ".join(SYMBOLS)).stdout.strip() == NAMES[-1]
