import pandas as pd
import pytest

import kernscope as ks
from tests.support import SAMPLES, sample, traces
from tests.support.traces import Call, call_of


@pytest.fixture(scope="module")
def lib():
    return ks.example("gemm")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "7_kernel_trace.csv"


def naive(lib, **changes):
    return call_of(lib.kernel("gemm_naive", arch="gfx942"), **changes)


@pytest.mark.parametrize("write", traces.WRITERS)
def test_totals_by_kernel_and_shape_longest_first(write, lib, path):
    tiled = call_of(lib.kernel("gemm_register_tiled<8>", arch="gfx942"), workgroup=(16, 16, 1), grid=(608, 768, 1))
    calls = [
        naive(lib, ns=100),
        tiled._replace(ns=2000),
        naive(lib, ns=201),
        naive(lib, ns=500, workgroup=(320, 1, 1), grid=(1000, 1, 1)),
        tiled._replace(ns=1001),
        naive(lib, ns=7, grid=(256, 1, 1)),
        Call("void other<float>(float*)", ns=50),
    ]
    table = lib.join_trace(write(path, calls), gpu="MI300X")
    wanted = ["name", "calls", "total_ns", "match", "workgroup_size", "workgroups", "occupancy", "rounds"]
    assert table[wanted].to_numpy(object, na_value=None).tolist() == [
        ["gemm_register_tiled<8>", 2, 3001, "one", 256, 38 * 48, 4, 2],
        ["gemm_naive", 1, 500, "one", 320, 4, 7.5, 1],
        ["gemm_naive", 2, 301, "one", 256, 1000, 8, 1],
        ["other", 1, 50, "none", 256, 1000, None, None],
        ["gemm_naive", 1, 7, "one", 256, 1, 8, 1],
    ]
    assert (table.last_round_fill[0], table.mean_ns[0], table.share[0]) == (0.5, 1500.5, 3001 / 3859)
    assert lib.kernel(table.kernel[0]).vgprs == table.vgprs[0] == 102
    assert table.vgprs[3] is pd.NA


@pytest.mark.parametrize("write", [write for write in traces.WRITERS if write is not traces.v3_csv])
def test_dynamic_lds_is_the_launchs_less_the_static(write, lib, path):
    call = call_of(lib.kernel("gemm_lds_tiled<16>", arch="gfx942"))
    table = lib.join_trace(write(path, [call._replace(dynamic_lds=30_720, ns=9), call._replace(ns=1)]), gpu="gfx942")
    assert table[["dynamic_lds_bytes", "lds_bytes", "occupancy"]].values.tolist() == [[30_720, 32_768, 2], [0, 2048, 8]]


def test_direct_csv_does_not_record_dynamic_lds_so_the_librarys_stands(path):
    lib = ks.example("kernargs", arch="gfx942")
    traces.v3_csv(path, [call_of(lib.kernel("sum_dynamic_lds"), dynamic_lds=32_768)])
    assert lib.join_trace(path).dynamic_lds_bytes[0] is pd.NA
    assert lib.launch(dynamic_lds_bytes=32_768).join_trace(path).occupancy[0] == 2


@pytest.mark.parametrize("write", [traces.v3_csv, traces.rocprof_csv])
def test_rounding_is_not_taken_for_dynamic_lds(write, path):
    lib = ks.example("limiters", arch="gfx942")
    row = lib.join_trace(write(path, [call_of(lib.kernel("transpose"))])).iloc[0]
    assert (row.lds_bytes, row.match) == (16_640, "one")


def test_without_a_gpu_several_processors_are_not_guessed_between(lib, path):
    row = lib.join_trace(traces.v3_csv(path, [naive(lib)])).iloc[0]
    assert (row["name"], row.match, row.occupancy, row.kernel) == ("gemm_naive", "several", pd.NA, pd.NA)
    assert "gpu=" in row.note
    row = lib.query("arch == 'gfx942'").join_trace(path).iloc[0]
    assert (row.match, row.occupancy, row.rounds) == ("one", 8, pd.NA)


def test_a_kernel_built_only_for_other_gpus_is_no_match(lib, path):
    row = lib.join_trace(traces.v3_csv(path, [naive(lib)]), gpu="MI100").iloc[0]
    assert row.match == "none"
    assert "not for MI100" in row.note


def test_the_gpu_comes_from_the_database_or_from_agent_info(lib, path):
    gpus = [("gfx942", "AMD Instinct MI300X", 38), ("gfx1100", "Radeon RX 7900 XTX", 96), ("gfx942", "", 38)]
    calls = [naive(lib, agent=1, ns=5), naive(lib, agent=2, ns=3), naive(lib, agent=3, ns=5)]
    traces.agent_info(path.with_name("7_agent_info.csv"), gpus)
    for write in (traces.v3_csv, traces.early_v3_csv, lambda path, calls: traces.database(f"{path}.db", calls, gpus)):
        for gpu in (None, "MI300X"):
            table = lib.join_trace(write(path, calls), gpu=gpu)
            wanted = [["gfx942", 2, 38, 4], ["gfx1100", 1, 96, 3]]
            assert table[["arch", "calls", "compute_units", "rounds"]].values.tolist() == wanted
            path.with_suffix(".csv.db").unlink(missing_ok=True)


def test_a_product_name_gives_the_compute_units_that_a_database_lacks(lib, path):
    traces.database(path, [naive(lib)], [("gfx942", "AMD Instinct MI300A", None)])
    assert lib.join_trace(path).compute_units[0] == 228


def test_naming_another_gpu_than_the_recorded_one_is_an_error(lib, path):
    with pytest.raises(ks.UsageError, match="recorded on gfx942, not on MI210"):
        lib.join_trace(traces.database(path, [naive(lib)]), gpu="MI210")


def test_generic_code_is_taken_only_where_there_is_no_exact_code(path):
    lib = ks.load([SAMPLES / "hsa/v6_hip_gfx11-generic.hsaco", SAMPLES / "hsa/v6_wave64_cu_gfx1100.hsaco"])
    traces.early_v3_csv(path, [call_of(lib.kernel(0))])
    assert lib.join_trace(path, gpu="gfx1100").target[0] == "gfx1100"
    assert lib.join_trace(path, gpu="gfx1151")[["arch", "target"]].values.tolist() == [["gfx1151", "gfx11-generic"]]


def test_code_for_an_unusual_setting_is_found_unless_the_setting_is_stated(path):
    lib = sample("hsa/v4_hip_gfx90a_xnack.hsaco")
    traces.v3_csv(path, [call_of(lib.kernel(0))])
    assert lib.join_trace(path, gpu="MI210").match[0] == "one"
    assert lib.join_trace(path, gpu="MI210:xnack-").match[0] == "none"


def test_truncated_names_are_told_apart_by_figures_or_not_at_all(lib, path):
    call = call_of(lib.kernel("gemm_register_tiled<4>", arch="gfx942"), name="gemm_register_tiled")
    assert lib.join_trace(traces.v3_csv(path, [call]), gpu="gfx942").name[0] == "gemm_register_tiled<4>"
    row = lib.join_trace(traces.early_v3_csv(path, [call]), gpu="gfx942").iloc[0]  # 2 KiB might be dynamic
    assert (row["name"], row.match, row.occupancy) == ("gemm_register_tiled", "several", pd.NA)
    assert row.note.startswith("2 different kernels")


def test_equal_copies_are_one_kernel_and_different_builds_are_several(lib, path):
    old = ks.example("gemm", compiler="clang-19", arch="gfx942").kernel("gemm_register_tiled<12>")
    folder = SAMPLES.parents[1] / "kernscope/data/examples"
    traces.early_v3_csv(path, [call_of(old)])
    image = (folder / "gemm.hipfb").read_bytes()
    assert ks.load(image + bytes(-len(image) % 4096) + image).join_trace(path, gpu="gfx942").match[0] == "one"
    both = ks.load([folder / "gemm.hipfb", folder / "clang-19/gemm.hipfb"])
    assert both.join_trace(path, gpu="gfx942").match[0] == "several"
    assert both.join_trace(traces.v3_csv(path, [call_of(old)]), gpu="gfx942").vgprs[0] == old.vgprs == 208


def test_triton_keeps_its_side_files_lds(path):
    lib = sample("triton").query("name == 'matmul'")
    k = lib.kernel(arch="gfx942")
    assert k.dynamic_lds_bytes > 0
    for write in (traces.v3_csv, traces.rocprof_csv):
        row = lib.join_trace(write(path, [call_of(k, dynamic_lds=k.dynamic_lds_bytes)]), gpu="MI300X").iloc[0]
        assert (row.kernel, row.lds_bytes, row.occupancy) == (k.label, k.lds_bytes, k.occupancy)


@pytest.mark.parametrize(
    ("change", "what"), [({"static_lds": 1024}, "LDS"), ({"workgroup": (512, 1, 1)}, "workgroup size")]
)
def test_a_trace_of_another_build_is_marked(lib, path, change, what):
    row = lib.join_trace(traces.database(path, [call_of(lib.kernel("tiled<16>", arch="gfx942"), **change)])).iloc[0]
    assert (row.match, row.note) == ("differs", f"The trace's {what} cannot be this build's.")


def test_own_columns_come_along_and_the_library_is_untouched(lib, path):
    before = lib.kernels
    table = lib.assign(owner="x", calls=9).join_trace(traces.database(path, [naive(lib, dynamic_lds=512)]))
    assert (table.owner[0], table.calls[0]) == ("x", 1)
    table.loc[0, "vgprs"] = 0
    pd.testing.assert_frame_equal(lib.kernels, before)


@pytest.mark.parametrize("write", traces.WRITERS)
def test_an_empty_trace_or_library_gives_the_same_columns(write, lib, tmp_path):
    full = lib.join_trace(write(tmp_path / "full", [naive(lib)]), gpu="MI300X")
    empty = lib.join_trace(write(tmp_path / "empty", []), gpu="MI300X")
    unmatched = lib.query("vgprs < 0").join_trace(tmp_path / "full")
    assert (len(empty), unmatched.match.tolist()) == (0, ["none"])
    assert empty.dtypes.astype(str).equals(full.dtypes.astype(str))
    assert unmatched.dtypes.astype(str).equals(full.dtypes.astype(str))


def test_every_samples_kernels_are_found_again(path):
    everything = sample("")
    for number in everything.kernels.code_object.unique():
        lib = everything[everything.kernels.code_object == number]
        kernels = lib.kernels.drop_duplicates("symbol", keep=False).fillna(
            {"static_lds_bytes": 0, "workgroup_size": 64}
        )
        calls = [
            Call(row.signature, ns=1000 - n, workgroup=(row.workgroup_size, 1, 1), static_lds=row.static_lds_bytes)
            for n, row in enumerate(kernels.itertuples())
        ]
        table = lib.join_trace(traces.v3_csv(path, calls))
        assert table.kernel.tolist() == kernels.index.tolist(), kernels.file.iloc[0]
        assert table.occupancy.tolist() == kernels.occupancy.tolist(), kernels.file.iloc[0]
