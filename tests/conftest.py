"""Tests that need LLVM, a browser or real libraries skip where those are missing, unless KERNSCOPE_REQUIRE is set."""

import os
import shutil

import matplotlib
import pytest

from tests.support.lab import find_browser, running_lab
from tests.support.real import REAL_INPUTS

matplotlib.use("Agg")

NEEDS = {
    "llvm": (lambda: shutil.which("llc-22") and shutil.which("clang-22"), "needs Debian's LLVM 22 and clang 22"),
    "clang19": (lambda: shutil.which("clang-19"), "needs Debian's clang 19"),
    "browser": (find_browser, "needs Chromium"),
    "real": (lambda: (REAL_INPUTS / "aiter").is_dir(), "needs the libraries from tools/get_real_inputs.sh"),
    "triton": (
        lambda: os.environ.get("KERNSCOPE_TRITON_PYTHON"),
        "needs KERNSCOPE_TRITON_PYTHON, a Python with Triton",
    ),
}


def pytest_configure(config):
    for name, (_, reason) in NEEDS.items():
        config.addinivalue_line("markers", f"{name}: {reason}")


def pytest_runtest_setup(item):
    for marker in item.iter_markers():
        if marker.name in NEEDS and not NEEDS[marker.name][0]():
            pytest.skip(NEEDS[marker.name][1])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("KERNSCOPE_REQUIRE"):
        report.outcome, report.longrepr = "failed", f"skipped, but KERNSCOPE_REQUIRE is set: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running
