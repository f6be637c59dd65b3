import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import kernscope as ks
from kernscope.cli import COMMANDS, main
from tests.support import SAMPLES
from tests.support.builds import EXAMPLES, assembly, library

OLD, NEW, SPILLS = (str(EXAMPLES / name) for name in ("clang-19/gemm.hipfb", "gemm.hipfb", "spills.hipfb"))
KERNSCOPE = [sys.executable, "-m", "kernscope"]


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")

    def run(*words):
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_a_file_alone_gets_its_summary(run):
    status, out, err = run(SPILLS, "--worst", 2)
    assert (status, err) == (0, "")
    assert out.startswith("25 kernels in spills.hipfb")
    assert len(out.partition("Row ")[2].splitlines()) == 3


@pytest.mark.parametrize("form", ["csv", "json"])
def test_every_kernel_as_data(run, form):
    status, out, _ = run(SPILLS, NEW, "--format", form, "--arch", "MI300X", "--query", "vgprs > 20")
    written = pd.read_csv(io.StringIO(out)) if form == "csv" else pd.DataFrame(json.loads(out))
    expected = ks.load([SPILLS, NEW], arch="gfx942").query("vgprs > 20").kernels
    assert status == 0
    assert list(written.columns) == list(expected.columns)
    for name in ("symbol", "vgprs", "occupancy", "dynamic_stack"):
        assert written[name].tolist() == expected[name].tolist()
    assert written["dynamic_lds_bytes"].isna().all()


def test_a_skipped_file_is_a_finding_and_stays_out_of_the_data(run, tmp_path):
    status, out, err = run(NEW, tmp_path / "missing.so", "--format", "json")
    assert (status, len(json.loads(out))) == (1, 35)
    assert "missing.so: no such file" in err


def test_diff(run):
    status, out, _ = run("diff", OLD, NEW)
    assert status == 1
    assert "gemm_register_tiled<12> on gfx942: Occupancy 2 → 1 (-1); VGPRs 208 → 259 (+51)" in out
    assert run("diff", NEW, NEW)[0] == 0
    assert run("diff", EXAMPLES / "clang-19/spills.hipfb", SPILLS, "--arch", "gfx90a")[0] == 0  # only helped


def test_diff_in_other_formats(run):
    assert run("diff", OLD, NEW, "--format", "markdown")[1] == ks.diff(OLD, NEW).summary().to_markdown()
    rows = json.loads(run("diff", NEW, NEW, "--old-arch", "gfx90a", "--new-arch", "gfx1100", "--format", "json")[1])
    assert [(row["old_target"], row["new_target"]) for row in rows] == [("gfx90a", "gfx1100")] * 7


def test_our_csv_is_a_baseline(run, tmp_path):
    (baseline := tmp_path / "baseline.csv").write_text(run(OLD, "--format", "csv")[1], encoding="utf-8")
    assert run("diff", baseline, NEW) == run("diff", OLD, NEW)
    assert run("check", OLD, "--baseline", baseline, "--workgroup-size", 64)[0] == 0
    status, out, _ = run("check", NEW, "--baseline", baseline, "--format", "markdown")
    assert status == 1
    assert "| `gemm_register_tiled<12>` | gfx942 | 1 | 2 |" in out


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--allow", "a::f<1, 2>"], 0),
        (["--allow", "a::f<1, 2>:max-spills=5"], 1),
        (["--allow", "a::f<1, 2>:max-spills=5,max_scratch_bytes=20"], 0),
        (["--allow", "f:max-spills=4,max-scratch-bytes=none"], 1),
        (["--allow", "f:max-spills=5", "--allow", "f:max-scratch-bytes=none"], 0),
        (["--query", "base_name == 'g'"], 0),
        (["--query", "base_name == 'h'"], 1),
        (["--query", "base_name == 'g'", "--min-occupancy", "7.5"], 0),
        (["--query", "base_name == 'g'", "--min-occupancy", "7.5", "--dynamic-lds-bytes", "32768"], 1),
    ],
)
def test_check(run, tmp_path, options, status):
    (code := tmp_path / "a.s").write_text(
        assembly({"_ZN1a1fILi1ELi2EEEvv": {"vgpr_spills": 5, "scratch_bytes": 20}, "g": {}})
    )
    got, out, err = run("check", code, "--max-spills", 0, "--max-scratch-bytes", 0, *options)
    assert (got, err) == (status, "")
    assert out.startswith("Check failed" if status else "Check passed")


def test_check_lists_idle_exceptions_and_fails_on_a_missing_file(run):
    assert "match nothing: gone*." in run("check", NEW, "--max-spills", 0, "--allow", "gone*:max-spills=1")[1]
    assert run("check", NEW, "missing.so", "--max-spills", 0)[0] == 1
    assert run("check", NEW, "missing.so", "--max-spills", 0, "--allow-problem", "missing.so")[0] == 0


def test_runs_on(run):
    assert run("runs-on", NEW, "MI300X")[0] == 0
    status, out, _ = run("runs-on", SAMPLES / "hsa/v6_wave32_wgp_gfx1030.hsaco", "RX 6600")
    assert status == 1
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in out
    status, out, _ = run("runs-on", NEW, "missing.so", "gfx942", "--format", "json")
    assert (status, {row["loads"] for row in json.loads(out)}) == (1, {True, None})


def test_show(run):
    kernel = ks.example("kernargs").kernel("axpy_padded", arch="gfx942")
    status, out, _ = run("show", EXAMPLES / "kernargs.hipfb", "padded", "--arch", "MI300X")
    assert (status, out) == (0, f"{kernel.explain()}\n\n{kernel.layout()}\n")
    assert run("show", EXAMPLES / "kernargs.hipfb", kernel.label)[1] == out
    status, out, _ = run("show", NEW, "naive", "--arch", "gfx942", "--dynamic-lds-bytes", 70000)
    assert status == 1
    assert "annot launch" in out


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_show_draws_both_pictures(run, tmp_path, ending, start):
    assert run("show", NEW, "naive", "--arch", "gfx942", "--pictures", path := tmp_path / f"k.{ending}")[0] == 0
    assert path.read_bytes().startswith(start)
    assert ending != "svg" or all(words in path.read_text() for words in ("VGPRs per lane", "Kernarg segment"))


@pytest.mark.parametrize("name", ["graphics/r600_cypress.o", "graphics/pal_v3_gfx1100.o", "text/remarks_llvm22.txt"])
def test_show_copes_with_formats_that_record_little(run, tmp_path, name):
    status, out, _ = run("show", SAMPLES / name, 0, "--pictures", tmp_path / "k.svg")
    assert status == 0
    assert "not record" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "required"),
        (["missing.so"], "missing.so: no such file"),
        ([NEW, "--query", "vgpr > 1"], "Did you mean vgprs"),
        (["diff", NEW], "required: NEW"),
        (["diff", NEW, "missing.csv"], "missing.csv: no such file"),
        (["check", NEW], "nothing to check against"),
        (["check", NEW, "--allow", "a:max-spill=1"], "Did you mean max_spills"),
        (["check", NEW, "--allow", "a:max-spills=few"], "'few' is not a number"),
        (["runs-on", NEW, "gfx9999"], "Unknown GPU"),
        (["show", NEW, "naive"], "5 kernels match"),
        (["show", NEW, "0", "--pictures", "k.bmp"], "does not end in"),
        (["show", NEW, "0", "--pictures", "no/such/folder/k.png"], "No such file"),
    ],
)
def test_an_error_is_a_message_and_status_2(run, words, cause):
    status, out, err = run(*words)
    assert (status, out) == (2, "")
    assert err.startswith("kernscope: ")
    assert cause in err
    assert "Traceback" not in err


def test_a_crash_is_not_taken_for_a_finding(run, monkeypatch):
    monkeypatch.setattr(COMMANDS["diff"], "run", lambda options: 1 / 0)
    status, _, err = run("diff", OLD, NEW)
    assert status == 2
    assert "ZeroDivisionError" in err


@pytest.mark.parametrize("width", [80, 100])
def test_output_fits_the_terminal(run, monkeypatch, tmp_path, width):
    old, new = tmp_path / "old.s", tmp_path / "new.s"
    old.write_text(assembly({"long" * 60: {}}))
    new.write_text(assembly({"long" * 60: {"vgpr_spills": 1234}}))
    monkeypatch.setenv("COLUMNS", str(width))
    for words in ([new], ["diff", old, new], ["runs-on", NEW, "gfx1103"], ["show", new, 0], ["show", NEW, 0]):
        assert max(map(len, run(*words)[1].splitlines())) <= width
    lines = run("check", new, "--max-spills", 0)[1].splitlines()
    assert max(map(len, lines)) <= width
    assert any(line.split()[-2:] == ["1,234", "0"] for line in lines)


@pytest.mark.parametrize(("words", "status"), [([NEW, "--format=csv"], 0), (["diff", OLD, NEW], 1)])
def test_a_reader_that_stops_changes_nothing(words, status):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run([*KERNSCOPE, *words], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize(("form", "arrow"), [("text", b"\\u2192"), ("markdown", "→".encode())])
def test_an_ascii_terminal_is_spared_but_documents_are_utf8(form, arrow):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*KERNSCOPE, "diff", OLD, NEW, f"--format={form}"], capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (1, b"")
    assert arrow in done.stdout


def test_help_lists_the_commands_without_importing_pandas():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *KERNSCOPE[1:], "--help"], capture_output=True, text=True
    )
    assert all(name in done.stdout for name in COMMANDS)
    assert "kernscope.cli" in done.stderr
    assert "pandas" not in done.stderr


def test_a_narrow_summary_keeps_the_target_and_the_figure_that_ranks_a_row():
    lib = library({"k" * 200: {"scratch_bytes": 48}, "other": {}}, "gfx90a:sramecc+:xnack-")
    heading, worst, _ = lib.summary().to_text(80).splitlines()[-3:]
    assert heading.split()[-1] == "Scratch"
    assert worst.split()[2:] == ["gfx90a:sramecc+:xnack-", "8", "48"]
