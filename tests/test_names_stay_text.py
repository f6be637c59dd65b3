"""A kernel's name or a file's path is text wherever it is shown."""

import csv
import io
import re
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import pytest
from markdown_it import MarkdownIt

import kernscope as ks
from kernscope.analysis import runs_on
from kernscope.cli import main
from kernscope.text import printable
from tests.support import load_quietly
from tests.support.builds import AWKWARD_NAMES, assembly

ACTIVE_NAMES = AWKWARD_NAMES[:4]
FILE_NAME = "=<img src=x> [a](b) $\\no$ \x1b[31m.s"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text, self.prose, self._in_code = set(), "", "", False
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._in_code = tag == "code"
        assert not [name for name, _ in attributes if name.startswith("on")]

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self._in_code else data


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """An old and a new build, each with one file that loads and one that does not."""
    made = []
    for figures in ({}, {"vgprs": 200, "vgpr_spills": 3, "args": [8, 8]}):
        made.append(tmp_path_factory.mktemp("build"))
        (made[-1] / FILE_NAME).write_text(assembly(dict.fromkeys(AWKWARD_NAMES, figures)))
        (made[-1] / f"{FILE_NAME}.hipfb").write_bytes(b"CCOB\x02\0")
    return made


@pytest.fixture(scope="module")
def builds(folders):
    return [load_quietly(folder) for folder in folders]


@pytest.fixture(scope="module")
def reports(builds):
    old, new = builds
    with pytest.raises(ks.CheckError) as failed:
        ks.check(new, max_spills=0, baseline=old, allow=[f"{name} unused" for name in AWKWARD_NAMES])
    whole = [new.summary(20), ks.diff(old, new).summary(20), failed.value.report]
    parts = [runs_on.report(new.runs_on("gfx1100"), "gfx1100")]
    return whole, parts + [report for kernel in new for report in (kernel.summary(), kernel.explain())]


def test_in_html(reports):
    whole, parts = reports
    for report in whole + parts:
        assert Page(report.to_html()).tags <= {"div", "b", "table", "thead", "tbody", "tr", "th", "td"}
    for report in whole:
        assert not [name for name in AWKWARD_NAMES if printable(name) not in Page(report.to_html()).text]


def test_in_markdown(reports):
    whole, parts = reports
    render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    for report in whole + parts:
        page = Page(render(report.to_markdown()))
        assert page.tags <= {"h3", "p", "ul", "li", "strong", "code", "table", "thead", "tbody", "tr", "th", "td"}
        assert not re.search(r"[@#$]", page.prose)  # GitHub's mentions, references and mathematics
        assert report not in whole or all(printable(name) in page.text for name in AWKWARD_NAMES)


def test_in_plots(builds):
    old, new = builds
    plots = [new.plot_occupancy, new.plot_sizes]
    for name in ACTIVE_NAMES[2:]:
        kernel = new.kernel(name)
        plots += [kernel.plot_occupancy, kernel.plot_kernargs, kernel.plot_compute_unit, kernel.plot_gpus]
        plots.append(lambda label=kernel.label: ks.diff(old, new[new.kernels.index == label]).plot("vgprs"))
    drawn = []
    for plot in plots:
        plot()
        plt.gcf().canvas.draw()  # as mathematics, the name does not parse
        drawn += [text.get_text() for text in plt.gcf().findobj(plt.Text)]
        plt.close()
    assert sum(r"\$\nosuch{x}\$" in text for text in drawn) >= 5
    assert not any("\x1b" in text for text in drawn)


@pytest.mark.parametrize("kind", ["library", "diff"])
def test_in_every_tab_of_the_explorers(builds, kind):
    explorer = builds[1].explore() if kind == "library" else ks.diff(*builds).explore()
    explorer.search = "img"
    for tab in explorer._choices["tabs"]:
        explorer.tab = tab
        explorer.draw()
        page = Page("".join(explorer._detail.values()) + explorer._overview)
        assert "img" not in page.tags
        assert AWKWARD_NAMES[0] in page.text


def commands(old, new):
    return [[new], ["diff", old, new], ["check", new, "--max-spills=0"], ["runs-on", new, "gfx1100"]]


def test_in_the_terminal(folders, capsys):
    old, new = map(str, folders)
    for words in [*commands(old, new), ["show", new, "red"], ["show", new, "n"], ["show", new, "\x1b[0m"], ["\x1b[0m"]]:
        main(words)
        printed = "".join(capsys.readouterr())
        assert "\\x1b" in printed
        assert printed.replace("\n", "").isprintable()


def test_in_csv(folders, capsys, monkeypatch):
    monkeypatch.chdir(folders[1])
    for words in commands(str(folders[0]), FILE_NAME):
        main([*words, "--format=csv"])
        cells = [cell for row in csv.reader(io.StringIO(capsys.readouterr().out)) for cell in row]
        assert any(cell.startswith("'=") for cell in cells)
        assert not [cell for cell in cells if re.match(r"\s*([=+@]|-(?![\d.]+$))", cell) or not cell.isprintable()]
