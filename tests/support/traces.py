"""Write traces as the profilers do. No GPU made these: the columns follow the profilers' source and manuals."""

import csv
import json
import sqlite3
from contextlib import closing
from typing import NamedTuple

EPOCH = 1_700_000_000_000_000_001  # beyond what a float holds exactly


class Call(NamedTuple):
    name: str
    ns: int = 1000
    workgroup: tuple = (256, 1, 1)
    grid: tuple = (256_000, 1, 1)  # threads
    static_lds: int = 0
    dynamic_lds: int = 0
    vgprs: int = 0
    agprs: int = 0
    symbol: str = ""
    agent: int = 1


def call_of(kernel, **changes):
    """Return a call of a `Kernel`, as a profiler would see it."""
    size = (kernel.workgroup_size, 1, 1)
    figures = {"static_lds": kernel.static_lds_bytes, "vgprs": kernel.allocated_vgprs, "symbol": kernel.symbol}
    return Call(kernel.signature, workgroup=size, **figures)._replace(**changes)


def block(lds):
    return (lds + 511) & ~511


def flat(sizes):
    return sizes[0] * sizes[1] * sizes[2]


def _write(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows(rows)
    return path


def _timed(calls):
    return ((number, call, EPOCH + number * 10**6) for number, call in enumerate(calls, 1))


SIZES = "Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"
IDS = "Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id Start_Timestamp End_Timestamp"
REGISTERS = "VGPR_Count Accum_VGPR_Count SGPR_Count"


# fmt: off
def v3_csv(path, calls):
    """rocprofv3 --kernel-trace --output-format csv: LDS is the static part, rounded up."""
    return _write(path, f"Kind Agent_Id Queue_Id Stream_Id {IDS} LDS_Block_Size Scratch_Size {REGISTERS} {SIZES}", (
        ["KERNEL_DISPATCH", f"Agent {c.agent}", 1, 0, 69, n, 16, c.name, n, at, at + c.ns, block(c.static_lds), 0,
         c.vgprs, c.agprs, 32, *c.workgroup, *c.grid] for n, c, at in _timed(calls)))


def early_v3_csv(path, calls):
    """The first rocprofv3: the launch's LDS, and no registers."""
    return _write(path, f"Kind Agent_Id Queue_Id {IDS} Private_Segment_Size Group_Segment_Size {SIZES}", (
        ["KERNEL_DISPATCH", c.agent, 1, 69, n, 16, c.name, n, at, at + c.ns, 0, c.static_lds + c.dynamic_lds,
         *c.workgroup, *c.grid] for n, c, at in _timed(calls)))


def converted_csv(path, calls):
    """rocpd convert: the launch's LDS."""
    header = f"Guid Kind Agent_Id Queue_Id Stream_Id {IDS} Duration Lds_Block_Size Scratch_Size {REGISTERS.title()}"
    return _write(path, f"{header} {SIZES}", (
        ["0-a", "KERNEL_DISPATCH", f"Agent {c.agent}", 1, 0, 69, n, 16, c.name, n, at, at + c.ns, c.ns,
         c.static_lds + c.dynamic_lds, 0, c.vgprs, c.agprs, 32, *c.workgroup, *c.grid] for n, c, at in _timed(calls)))


def rocprof_csv(path, calls, timestamps=True):
    """rocprof's results.csv: flat sizes, the launch's LDS rounded up, and the descriptor's name."""
    header = "Index KernelName gpu-id queue-id queue-index pid tid grd wgr lds scr arch_vgpr accum_vgpr sgpr wave_size"
    return _write(path, f"{header} sig obj" + " DispatchNs BeginNs EndNs CompleteNs" * timestamps, (
        [n, c.name + (" [clone .kd]" if "(" in c.name else ".kd"), c.agent, 0, n, 68, 69, flat(c.grid),
         flat(c.workgroup), block(c.static_lds + c.dynamic_lds), 0, c.vgprs, c.agprs, 32, 64, "0x0", "0x7f00",
         *[at - 900, at, at + c.ns, at + c.ns + 700] * timestamps] for n, c, at in _timed(calls)))


def rocprofv2_csv(path, calls):
    header = "Dispatch_ID GPU_ID Queue_ID PID TID Grid_Size Workgroup_Size LDS_Per_Workgroup Scratch_Per_Workitem"
    return _write(path, f"{header} Arch_VGPR Accum_VGPR SGPR Wave_Size Kernel_Name Start_Timestamp End_Timestamp", (
        [n, c.agent, 1, 68, 69, flat(c.grid), flat(c.workgroup), block(c.static_lds + c.dynamic_lds), 0, c.vgprs,
         c.agprs, 32, 64, c.name, at, at + c.ns] for n, c, at in _timed(calls)))


def agent_info(path, gpus):
    """The columns of agent_info.csv that matter. Agent 0 is the CPU; each GPU is (processor, product, CUs)."""
    rows = [[n, n, "GPU", units, arch, product] for n, (arch, product, units) in enumerate(gpus, 1)]
    return _write(path, "Node_Id Logical_Node_Id Agent_Type Cu_Count Name Product_Name", [
        [0, 0, "CPU", 64, "AMD EPYC", "AMD EPYC"], *rows])


_TABLES = {
    "rocpd_info_agent": "id INTEGER PRIMARY KEY, guid, type, name, product_name, extdata",
    "rocpd_info_kernel_symbol": "id INTEGER PRIMARY KEY, guid, kernel_name, display_name, group_segment_size, "
    "arch_vgpr_count, accum_vgpr_count",
    "rocpd_kernel_dispatch": 'id INTEGER PRIMARY KEY, guid, agent_id, kernel_id, "start", "end", group_segment_size, '
    "workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z",
}
_GUID = "00000000-0000-7000-8000-000000000001"


def database(path, calls, gpus=(("gfx942", "AMD Instinct MI300X", 304),)):
    """rocprofv3's SQLite: tables with the run's id in their names, and views without it."""
    symbols = {}
    with closing(sqlite3.connect(path)) as db, db:
        for table, columns in _TABLES.items():
            db.execute(f"CREATE TABLE {table}_run ({columns})")
            db.execute(f"CREATE VIEW {table} AS SELECT * FROM {table}_run")
        db.executemany("INSERT INTO rocpd_info_agent_run VALUES (?, ?, 'GPU', ?, ?, ?)", [
            (n, _GUID, arch, product, json.dumps({"cu_count": units} if units else {}))
            for n, (arch, product, units) in enumerate(gpus, 1)])
        db.executemany(f"INSERT INTO rocpd_kernel_dispatch_run VALUES ({', '.join('?' * 13)})", (
            (n, _GUID, c.agent,
             symbols.setdefault((f"{c.symbol or c.name}.kd", c.name, c.static_lds, c.vgprs, c.agprs), len(symbols)),
             at, at + c.ns, c.static_lds + c.dynamic_lds, *c.workgroup, *c.grid) for n, c, at in _timed(calls)))
        db.executemany("INSERT INTO rocpd_info_kernel_symbol_run VALUES (?, ?, ?, ?, ?, ?, ?)", [
            (n, _GUID, *symbol) for symbol, n in symbols.items()])
    return path


def view_only_database(path, calls):
    """Only what the manual promises, the `kernels` view, in a schema without register counts."""
    columns = "name, duration, workgroup_x, workgroup_y, workgroup_z, grid_x, grid_y, grid_z, lds_size, static_lds_size"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE calls ({columns})")
        db.execute("CREATE VIEW kernels AS SELECT * FROM calls")
        db.executemany(f"INSERT INTO calls VALUES ({', '.join('?' * 10)})", (
            (c.name, c.ns, *c.workgroup, *c.grid, c.static_lds + c.dynamic_lds, c.static_lds) for c in calls))
    return path
# fmt: on


WRITERS = [v3_csv, early_v3_csv, converted_csv, rocprof_csv, rocprofv2_csv, database, view_only_database]
