"""Print docs/columns.md from the definitions in the package: `python tools/write_columns.py > docs/columns.md`."""

from kernscope import columns
from kernscope.analysis import instructions

INTRODUCTION = """# Columns

<!-- Written by tools/write_columns.py from kernscope/columns.py. -->

A figure that the file does not state is NA, never 0. Columns marked † are present only if some row has a value.
`lib.descriptors` has a column for each field of the descriptor: `k.descriptor()` says what each one means."""
TABLES = {
    "`lib.kernels`": (
        columns.KERNELS,
        "One row per kernel or shader per code object. Row labels count from 0, and a selection keeps them. "
        "No name is a key: a library may hold one symbol in many code objects.",
    ),
    "`lib.args`": (columns.ARGS, "One row per argument. Names from DWARF are in `k.layout()`, not here."),
    "`lib.code_objects`": (columns.CODE_OBJECTS, "One row per code object, or per module of a text."),
    "`lib.functions`": (columns.FUNCTIONS, "One row per function that is not a kernel."),
    "`lib.lds_symbols`": (columns.LDS_SYMBOLS, "LDS that the linker has yet to place."),
    "`lib.problems`": (columns.PROBLEMS, "One row for everything that was skipped or is suspect."),
    "`lib.runs_on()`": (columns.RUNS_ON, "One row per bundle, or per code object outside one."),
    "`lib.join_trace()`": (columns.TRACE, "One row per kernel and launch shape. It has the columns of `kernels` too."),
    "`k.disassemble()`": (instructions.COLUMNS, "One row per instruction."),
}

print(INTRODUCTION)
for title, (table, about) in TABLES.items():
    print(f"\n## {title}\n\n{about}\n\n| Column | Type | Unit | Meaning |\n|---|---|---|---|")
    for column in table.values():
        print(f"| `{column.name}`{' †' * column.optional} | {column.dtype} | {column.unit} | {column.meaning} |")
