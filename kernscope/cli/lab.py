"""Open JupyterLab on a new notebook that explores a file, or an example."""

import argparse
import glob
import itertools
import json
import os
import sys
from pathlib import Path

from kernscope.errors import NoCodeError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a file, folder or glob; without one, an example")
    parser.add_argument("--port", type=int, help="the port to listen on, on loopback")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(options: argparse.Namespace) -> int:
    for name in options.files:
        if not (os.path.exists(name) or glob.glob(name)):
            raise NoCodeError(f"{name!r}: no such file or folder.")
    notebook = write_notebook(Path.cwd(), [os.path.abspath(name) for name in options.files])
    extra = [f"--port={options.port}"] * bool(options.port) + ["--no-browser"] * options.no_browser
    command = [sys.executable, "-m", "jupyterlab", "--ip=127.0.0.1", "--allow-root", *extra]
    command += [f"--LabApp.default_url=/lab/tree/{notebook.name}", str(notebook.name)]
    os.execv(sys.executable, command)


def write_notebook(folder: Path, files: list[str]) -> Path:
    """Write a one-cell notebook, never over another. The paths go in as literals, so none can become code."""
    load = f"ks.load({files[0] if len(files) == 1 else files!r})" if files else 'ks.example("gemm")'
    source = f"import kernscope as ks\n\nlib = {load}\nexplorer = lib.explore()\nexplorer"
    cell: dict[str, object] = {
        "cell_type": "code",
        "id": "explore",
        "metadata": {},
        "execution_count": None,
        "outputs": [],
        "source": source,
    }
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    text = json.dumps(
        {"cells": [cell], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}, indent=1
    )
    for number in itertools.count():
        path = folder / f"kernscope{f'-{number}' if number else ''}.ipynb"
        if not os.path.lexists(path):
            break
    path.write_text(text, encoding="utf-8")
    return path
