"""What `load()` takes, and what a Library promises afterwards."""

import io
import os
import pickle
import shutil
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pandas as pd
import pytest

import kernscope as ks
from kernscope import formats
from kernscope.loading.progress import Progress
from tests.support import SAMPLES, load_quietly
from tests.support.builders import OBJECT, bundle
from tests.support.llvm import device, run

TABLES = ("kernels", "args", "code_objects", "descriptors", "functions", "lds_symbols", "problems")
OTHER = (SAMPLES / "hsa/v6_pressure_gfx1100.hsaco").read_bytes()


def assert_same(one, other):
    for table in TABLES:
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "k[1].hsaco").write_bytes(OBJECT)
    return tmp_path / "k[1].hsaco"


def test_every_kind_of_source(path):
    folder = path.parent
    for source in (
        path,
        str(path),
        folder,
        f"{folder}/*.hsaco",
        f"{folder}/**/*",
        [path, path],
        OBJECT,
        io.BytesIO(OBJECT),
    ):
        assert ks.load(source).kernels["vgprs"].tolist() == [6, 6, 2, 8]


def test_arch_skips_the_rest_and_says_what_there_is():
    library = SAMPLES / "containers/libtwo_bundles.so"
    assert ks.load(library, arch="rx 7900 xtx").kernels["arch"].tolist() == ["gfx1100"] * 2
    with pytest.raises(ks.NoCodeError, match="no code for gfx942, only for gfx1100 and gfx90a"):
        ks.load(library, arch="MI300X")


def test_errors_name_the_file_and_the_cause(path):
    with pytest.raises(ks.NoCodeError, match=r"k1.hsaco: no such file.*Did you mean k\[1\].hsaco"):
        ks.load(path.with_name("k1.hsaco"))
    path.write_bytes(OBJECT[:3000])
    with pytest.raises(ks.NoCodeError, match=r"k\[1\].hsaco: cut short"):
        ks.load(path)
    path.write_text("hello")
    path.rename(path.with_suffix(".txt"))
    with pytest.raises(ks.NoCodeError, match=r"no AMD GPU code in 1 file \(.txt\)"):
        ks.load(path.parent)
    with pytest.raises(ks.UsageError, match="not int"):
        ks.load(3)


def test_loops_fifos_and_dangling_links_in_a_folder(path):
    folder = path.parent
    os.mkfifo(folder / "pipe")
    for name, target in {"up": "..", "self": ".", "a": "b", "b": "a", "gone": "nothing", "alias": path.name}.items():
        (folder / name).symlink_to(target)
    for source in (folder, f"{folder}/**/*.hsaco"):
        assert ks.load(source).code_objects["file"].tolist() == [str(path)]
    with pytest.raises(ks.NoCodeError, match="pipe: is a pipe"):
        ks.load(folder / "pipe")


def test_what_is_named_like_a_code_object_but_is_none_is_a_problem(path):
    (path.parent / "empty.hsaco").touch()
    (path.parent / "empty.txt").touch()
    (path.parent / "gone.co").symlink_to("nothing")
    for source in (path.parent, f"{path.parent}/*"):
        assert [os.path.basename(file) for file in load_quietly(source).problems["file"]] == ["empty.hsaco", "gone.co"]


def test_an_unreadable_file_is_a_problem(path, monkeypatch):
    shutil.copy(path, path.with_name("secret"))
    real_open = os.open

    def refusing(name, *rest, **options):  # permissions do not stop root
        if str(name).endswith("secret"):
            raise PermissionError(13, "Permission denied")
        return real_open(name, *rest, **options)

    monkeypatch.setattr(os, "open", refusing)
    lib = load_quietly(path.parent)
    assert len(lib) == 4
    assert lib.problems["message"].tolist() == ["cannot be read: Permission denied"]


def test_progress_bar_only_when_asked_or_slow(path, capsys):
    ks.load(path)
    assert capsys.readouterr().err == ""
    ks.load(path, progress=True)
    assert "Reading" in capsys.readouterr().err


def test_progress_bar_never_runs_backwards():
    bar = Progress(1, wanted=True)
    for done in (0, 0.75, 0.1):
        bar.report(done)
    assert bar._bar.n == 0.75
    bar.close()


def test_ctrl_c_stops_a_load(path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(formats, "read", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ks.load(path)


@pytest.mark.parametrize("change", ["rebuilt", "cut short", "deleted"])
def test_tables_outlive_their_file_and_rereading_says_to_reload(change, path, tmp_path):
    lib, fresh = ks.load(path), ks.load(OBJECT)
    if change == "deleted":
        path.unlink()
    else:
        path.write_bytes(OTHER if change == "rebuilt" else OBJECT[:100])
    assert lib.args.equals(fresh.args)
    assert lib.kernel("saxpy").directives() == fresh.kernel("saxpy").directives()
    with pytest.raises(ks.FileChangedError, match="load it again"):
        lib.extract(tmp_path / "out")


def test_a_file_rewritten_during_the_load_gives_no_rows(path, monkeypatch):
    path.write_bytes(bundle(*[OBJECT] * 20))  # too large to be read in one go
    read = formats.read

    def read_then_rebuild(*arguments):
        found = read(*arguments)
        path.write_bytes(bundle(*[OTHER] * 20))
        return found

    monkeypatch.setattr(formats, "read", read_then_rebuild)
    with pytest.raises(ks.NoCodeError, match="changed while it was being read"):
        ks.load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_descriptor_stays_open(tmp_path):
    before = os.listdir("/proc/self/fd")
    lib = load_quietly(SAMPLES)
    lib.query("arch == 'gfx90a'").extract(tmp_path)
    assert len(os.listdir("/proc/self/fd")) == len(before)


def test_threads_may_read_one_file_again_at_once(path, tmp_path):
    lib, start = ks.load(path), threading.Barrier(4)

    def extract(number):
        start.wait()
        return [lib.extract(tmp_path / str(number))[0].read_bytes() for _ in range(50)]

    with ThreadPoolExecutor(4) as pool:
        assert {data for datas in pool.map(extract, range(4)) for data in datas} == {OBJECT}


def test_changing_a_table_does_not_change_the_library():
    lib, fresh = load_quietly(SAMPLES), load_quietly(SAMPLES)
    for name in ("kernels", *TABLES, "kernels"):  # before the Library has its own `kernels`, and after
        table = getattr(lib, name)
        for _, column in table.items():
            if isinstance(column.dtype, pd.api.extensions.ExtensionDtype):
                column.array[0] = column.array[-1]
        table.iloc[0] = table.iloc[-1]
        del table[table.columns[0]]
    assert_same(lib, fresh)


def test_a_library_pickles(tmp_path):
    lib = load_quietly(SAMPLES).query("vgprs > 4").assign(mine=1)
    again = pickle.loads(pickle.dumps(lib))
    assert_same(again, lib)
    assert len(again.extract(tmp_path)) == len(lib.extract(tmp_path))


@pytest.mark.parametrize("kind", ["threads", "processes", "dask"])
def test_executors_give_the_serial_tables(kind):
    serial = load_quietly(SAMPLES)
    if kind == "dask":
        from distributed import Client, LocalCluster

        with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
            assert_same(load_quietly(SAMPLES, executor=client.get_executor()), serial)
        return
    with ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert_same(load_quietly(SAMPLES, executor=executor), serial)


def test_imports_stay_light():
    code = "import sys, kernscope as ks; a = set(sys.modules); repr(ks.example()); print('pandas' in a, *sys.modules)"
    had_pandas, *modules = run(sys.executable, "-c", code).stdout.split()
    assert had_pandas == "False"
    assert not {"matplotlib", "ipywidgets", "elftools", "tqdm"} & set(modules)


@pytest.mark.llvm
def test_large_and_small_objects_in_a_bundle_read_as_they_do_alone(tmp_path):
    """The large ones have the same symbols. The first two have the same arguments as well."""
    large = []
    for kind in ("int", "double"):
        lines = (f'extern "C" __attribute__((global)) void k{n}({kind} a, int* b) {{ b[{n}] = a; }}' for n in range(40))
        (tmp_path / "many.hip").write_text("\n".join(lines))
        device(tmp_path / "many.hip", "gfx942", tmp_path / "many.hsaco")
        large.append((tmp_path / "many.hsaco").read_bytes())
    images = [OBJECT, large[0], large[0], large[1], OBJECT, large[0], OBJECT]
    bundled, alone = ks.load(bundle(*images)), ks.load(images)
    assert bundled.args.query("position == 0 and kind == 'by_value'")["size"].eq(8).sum() == 40
    for table in ("kernels", "args", "descriptors"):
        pd.testing.assert_frame_equal(
            *(getattr(lib, table).drop(columns="file", errors="ignore") for lib in (bundled, alone))
        )


def test_many_named_files_of_one_folder_among_links_folders_and_gaps(tmp_path):
    files = [tmp_path / f"{number:02}.co" for number in range(20)] + [tmp_path / "more" / "below.co"]
    (tmp_path / "more").mkdir()
    for file in files:
        file.write_bytes(OBJECT)
    (tmp_path / "link.co").symlink_to(files[0])
    lib = load_quietly([*files[:-1], tmp_path / "link.co", tmp_path / "more", tmp_path / "gone.co"])
    assert lib.code_objects["file"].tolist() == list(map(str, files))
    assert lib.problems["file"].tolist() == [str(tmp_path / "gone.co")]
