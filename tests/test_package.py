"""The package as it ships: the wheel, and the examples in its docstrings."""

import doctest
import importlib
import os
import pkgutil
import sys
import zipfile

import kernscope
from tests.support import ROOT
from tests.support.llvm import run

MAIN_JOB = """
import kernscope as ks
lib = ks.example("gemm")
lib.explore(), lib.kernel(0).explore()
print(ks.__file__, len(lib), len(ks.example("gemm", compiler="clang-19")))
"""


def test_the_wheel_has_every_file_and_works_outside_the_checkout(tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    own = [path for path in (ROOT / "kernscope").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert {path.relative_to(ROOT).as_posix() for path in own} <= packed
    done = run(sys.executable, "-c", MAIN_JOB, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert done.stdout.startswith(f"{tmp_path / 'site' / 'kernscope' / '__init__.py'} 35 ")


def test_the_examples_in_docstrings_hold():
    names = [found.name for found in pkgutil.walk_packages(kernscope.__path__, "kernscope.")]
    modules = [importlib.import_module(name) for name in ("kernscope", *names) if not name.endswith("__main__")]
    failed, attempted = map(sum, zip(*map(doctest.testmod, modules), strict=True))
    assert (failed, attempted > 30) == (0, True)
