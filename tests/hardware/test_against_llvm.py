"""The occupancy model and the processor table, against what LLVM 22 itself says."""

import re
import struct
import subprocess
import sys

import pandas as pd
import pytest

import kernscope as ks
from kernscope.hardware import targets
from kernscope.hardware.processors import PROCESSORS
from tests.support import ROOT

pytestmark = pytest.mark.llvm
RETIRED = {"gfx940", "gfx941"}
IN_LLVM = sorted(PROCESSORS.keys() - RETIRED)


def llc(*options, triple="amdgcn-amd-amdhsa"):
    done = subprocess.run(["llc-22", f"-mtriple={triple}", *options], input=b"", capture_output=True, check=True)
    return done.stdout or done.stderr


def flags_of(arch, *options):
    return struct.unpack_from("<I", llc(f"-mcpu={arch}", "-filetype=obj", *options), 48)[0]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_compiler_occupancy_is_llcs(seed, tmp_path):
    command = [sys.executable, ROOT / "tools/make_grid.py", f"--seed={seed}", f"--out={tmp_path}"]
    subprocess.run(command, check=True, capture_output=True)
    expected = pd.read_csv(tmp_path / "expected.csv").set_index(["file", "kernel"])
    kernels = ks.load(sorted(tmp_path.glob("*.o"))).kernels
    ours = kernels.set_index([kernels.file.map(lambda path: path.rpartition("/")[2]).astype(str), "symbol"])
    ours = ours.loc[expected.index]
    assert (len(kernels), sorted(set(ours.arch))) == (2000, IN_LLVM)
    for name, theirs in [
        ("compiler_occupancy", "Occupancy"),
        ("vgprs", "TotalNumVgprs"),
        ("sgprs", "TotalNumSgprs"),
        ("lds_bytes", "LDSByteSize"),
        ("wave_size", "wave_size"),
    ]:
        assert expected.index[ours[name].to_numpy(int) != expected[theirs]].tolist() == [], name
    fixed = ours[ours.required_workgroup_size.notna()]
    assert (fixed.occupancy <= fixed.compiler_occupancy)[~fixed.arch.str.startswith("gfx60")].all()


def test_the_table_has_every_processor_that_llc_has():
    assert sorted(set(re.findall(r"^ +(gfx\S+) +- Select the", llc("-mcpu=help").decode(), re.M))) == IN_LLVM


def test_e_flags_name_the_processor_and_its_pinned_features():
    for arch in IN_LLVM:
        assert targets.from_flags(flags_of(arch), 6) == (arch, ())
    for features in ("+sramecc,-xnack", "-sramecc,+xnack"):
        pinned = tuple(name[1:] + name[0] for name in features.split(","))
        assert targets.from_flags(flags_of("gfx90a", f"-mattr={features}"), 6) == ("gfx90a", pinned)


def test_e_flags_of_r600():
    for number, arch in targets.MACHINES.items():
        if not arch.startswith("gfx"):
            assert struct.unpack_from("<I", llc(f"-mcpu={arch}", "-filetype=obj", triple="r600"), 36) == (number,)


@pytest.mark.parametrize("feature", ["sramecc", "xnack"])
def test_features_are_those_that_clang_lets_a_target_id_set(feature):
    def accepts(arch):
        command = ["clang-22", "-###", "-xcl", "-nogpulib", "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}:{feature}+"]
        return subprocess.run([*command, "-c", "-"], input=b"", capture_output=True).returncode == 0

    assert list(filter(accepts, IN_LLVM)) == [arch for arch in IN_LLVM if feature in PROCESSORS[arch].features]
