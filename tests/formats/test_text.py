"""Build logs, pasted llvm-readelf output, and text as people save it."""

import itertools
import textwrap

import pandas as pd
import pytest

import kernscope as ks
from tests.support import SAMPLES, load_quietly, sample
from tests.support.llvm import SOURCES, device, run

TEXTS = {path.name: path.read_text() for path in sorted((SAMPLES / "text").iterdir())}
TWO_ARCHS = SAMPLES / "text/remarks_llvm22_colour_two_archs.txt"


def prefixed(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True)).encode()


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "indented": lambda text: textwrap.indent(text, "    ").encode(),
    "in a report": lambda text: f"Caf\xe9 build: see\n```\n{text}```\nThanks\n".encode("cp1252"),
    "github": prefixed("2026-03-04T05:06:07.1234567Z "),
    "gh run view": prefixed("build (gfx942)\tCompile\t2026-03-04T05:06:07.1234567Z "),
    "gitlab": prefixed("2026-03-04T05:06:07.123456Z 01O "),
    "jenkins": prefixed("[2026-03-04T05:06:07.123Z] "),
    "syslog": prefixed("Mar  4 05:06:07 "),
    "jenkins console": prefixed("05:06:07  "),
    "docker": prefixed("#12 34.56 "),
}


def figures(lib):
    return lib.kernels.drop(columns="file")


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it_gives_the_same_result(way):
    saved, clean = ks.load([SAVED[way](text) for text in TEXTS.values()]), sample("text")
    pd.testing.assert_frame_equal(figures(saved), figures(clean))
    pd.testing.assert_frame_equal(saved.args, clean.args)


def test_arch_supplies_a_logs_processor():
    log = SAMPLES / "text/remarks_llvm15.txt"
    assert ks.load(log, arch="gfx90a").kernels["vgprs"].tolist() == [36, 51]  # as in v6_agpr_gfx90a.hsaco
    assert ks.load(log, arch="gfx908").kernels["vgprs"].tolist() == [32, 41]
    assert ks.load(log, arch="MI250X").kernels["occupancy"].tolist() == [8, 8]
    assert ks.load(log).kernels[["arch", "occupancy"]].isna().all().all()


def test_two_processors_are_told_apart_by_their_agprs_line():
    both = ks.load(TWO_ARCHS, arch=["gfx90a", "gfx1100"]).kernels.query("name == 'saxpy'")
    assert both[["arch", "sgprs"]].to_numpy().tolist() == [["gfx1100", 18], ["gfx90a", 16]]
    assert ks.load(TWO_ARCHS, arch="gfx90a").kernels["sgprs"].tolist() == [16, 15, 10, 10]
    with pytest.raises(ks.NoCodeError, match="only for a processor without AGPRs"):
        sample("text/remarks_llvm19.txt", arch="gfx942")


def test_a_log_has_no_wave_size_until_it_is_given():
    lib = ks.load(TWO_ARCHS, arch="gfx1100")
    assert lib.kernels["occupancy"].isna().all()
    assert lib.launch(wave_size=32).kernels["occupancy"].tolist() == lib.kernels["reported_occupancy"].tolist()


def test_processors_that_a_log_cannot_tell_apart_are_not_guessed():
    lib = sample("text/remarks_llvm22.txt", arch=["gfx90a", "gfx942"])
    assert lib.kernels["arch"].isna().all()
    assert "does not say which" in lib.problems["message"][0]


def interleaved(*texts):
    lines = itertools.zip_longest(*(text.splitlines(keepends=True) for text in texts), fillvalue="")
    return "".join(itertools.chain.from_iterable(lines))


def test_lines_of_a_parallel_build_go_to_their_own_kernels():
    texts = [TEXTS[name] for name in ("remarks_llvm15.txt", "remarks_llvm22.txt", TWO_ARCHS.name)]
    mixed, apart = (figures(ks.load(text)) for text in (interleaved(*texts), "".join(texts)))
    pd.testing.assert_frame_equal(*(t.sort_values(["symbol", "sgprs"], ignore_index=True) for t in (mixed, apart)))


def test_interleaved_lines_from_one_source_line_are_not_guessed():
    lib = load_quietly(
        interleaved(TEXTS["remarks_llvm22.txt"], TEXTS["remarks_llvm22.txt"].replace("VGPRs: 34", "VGPRs: 99"))
    )
    assert lib.kernels["vgprs"].tolist() == [pd.NA, pd.NA, 1, 1, 4, 4, 43, 43]
    assert lib.kernels["sgprs"].tolist() == [8, 8, 22, 22, 12, 12, 46, 46]
    assert "interleaved" in lib.problems["message"][0]


def test_a_log_cut_down_with_grep():
    kept = [line for line in TEXTS["remarks_llvm22.txt"].splitlines() if "Name:" in line or "VGPRs Spill" in line]
    kernels = ks.load("\n".join(kept), arch="gfx942").kernels
    assert kernels["vgpr_spills"].tolist() == [0] * 4 and kernels["vgprs"].isna().all()


@pytest.mark.llvm
def test_logs_from_clang_and_llc_agree_with_the_object(tmp_path):
    columns = ["symbol", "vgprs", "agprs", "sgprs", "scratch_bytes", "lds_bytes", "vgpr_spills"]
    by_clang = device("matrix.hip", "gfx942", tmp_path / "k.hsaco", "-Rpass-analysis=kernel-resource-usage").stderr
    device("matrix.hip", "gfx942", tmp_path / "k.ll", "-S", "-emit-llvm")
    by_llc = run(
        "llc-22",
        "-mcpu=gfx942",
        "-pass-remarks-analysis=kernel-resource-usage",
        tmp_path / "k.ll",
        "-o",
        tmp_path / "k.s",
    ).stderr
    for log, built in ((by_clang, "k.hsaco"), (by_llc, "k.s")):
        assert ks.load(log, arch="gfx942").kernels[columns].equals(ks.load(tmp_path / built).kernels[columns])


@pytest.mark.llvm
def test_readelf_output_for_several_files_agrees_with_them():
    paths = sorted(SAMPLES.glob("hsa/v[2-6]_[ahop]*"))
    columns = ["symbol", "target", "vgprs", "sgprs", "lds_bytes", "kernarg_bytes", "layout_id", "workgroup_size"]
    text, binary = ks.load(run("llvm-readelf-22", "-h", "--notes", *paths).stdout), ks.load(paths)
    pd.testing.assert_frame_equal(text.kernels[columns], binary.kernels[columns])
    pd.testing.assert_frame_equal(text.args, binary.args)


def test_a_note_without_its_end_says_so():
    text = TEXTS["readelf_v5_gfx942.txt"]
    lib = load_quietly(text[: text.index("    .vgpr_count")])
    assert lib.kernel().vgprs is pd.NA
    assert "cut short" in lib.problems["message"][0]


def test_source_code_that_only_mentions_the_formats_is_not_ours():
    with pytest.raises(ks.NoCodeError, match="it is a text file"):
        ks.load(SOURCES / "answers.py")
