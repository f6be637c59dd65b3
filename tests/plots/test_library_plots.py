import shutil

import matplotlib.pyplot as plt
import pytest

import kernscope as ks
from tests.support import SAMPLES, sample


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_overview_counts_every_kernel_at_its_occupancy():
    lib = ks.example("limiters", arch="gfx942")
    drawn = {
        text.get_position()[0]: int(text.get_text()) for text in lib.plot_occupancy().texts if text.get_text().isdigit()
    }
    assert drawn == lib.kernels["occupancy"].astype(int).value_counts().to_dict()


def test_overview_shows_unknown_occupancy_as_such_and_takes_axes():
    ax = plt.subplots()[1]
    assert sample("text/remarks_llvm22.txt").plot_occupancy(ax=ax) is ax
    assert "4 unknown" in texts(ax)


def test_sizes_by_target_and_file_stored_and_unpacked():
    lib = ks.load([SAMPLES / "containers/libtwo_ccobs.so", SAMPLES / "hsa/v5_hip_gfx942.hsaco"])
    ax = lib.plot_sizes()
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert set(labels) == {"gfx942", "gfx90a", "gfx1100", "libtwo_ccobs.so", "v5_hip_gfx942.hsaco"}
    unpacked, stored = ([bar.get_width() for bar in bars] for bars in ax.containers[:2])
    scale = (SAMPLES / "hsa/v5_hip_gfx942.hsaco").stat().st_size / stored[0]
    totals = lib.code_objects[["size_bytes", "stored_bytes"]].sum().tolist()
    assert [sum(unpacked) * scale, sum(stored) * scale] == pytest.approx(totals)


def test_many_files_with_dollars_in_their_names(tmp_path):
    for number in range(30):
        shutil.copy(SAMPLES / "hsa/v5_hip_gfx942.hsaco", tmp_path / f"${number}^{{$.co")
    ax = ks.load(tmp_path).plot_sizes()
    ax.figure.canvas.draw()
    assert ax.get_yticklabels()[-1].get_text() == "19 more files"
