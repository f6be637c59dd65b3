"""Each column, once: dtype, unit and meaning. The tables, axis labels and docs/columns.md all come from here."""

from typing import NamedTuple

INT, FLOAT, BOOL, TEXT = "Int64", "Float64", "boolean", "category"


class Column(NamedTuple):
    name: str
    dtype: str
    label: str  # for axes and headings
    meaning: str
    unit: str = ""
    optional: bool = False  # present only if some row has a value


def _table(*columns: Column) -> dict[str, Column]:
    return {column.name: column for column in columns}


# fmt: off
_NAME = Column("name", TEXT, "Kernel", "For display: short, yet different for different symbols, so it depends on what else was loaded")
_SIGNATURE = Column("signature", TEXT, "Signature", "The symbol, fully demangled")
_SYMBOL = Column("symbol", TEXT, "Symbol", "As stored, without `.kd`")
_ARCH = Column("arch", TEXT, "Processor", "The processor, such as `gfx90a`")
_TARGET = Column("target", TEXT, "Target", "The processor with its features, such as `gfx90a:xnack-`")
_FILE = Column("file", TEXT, "File", "The file that it came from")
_PLACE = Column("place", TEXT, "Place", "Where in the file: section, bundle, member")
_CODE_OBJECT = Column("code_object", "int64", "Code object", "Its row label in `code_objects`")
_MEMORY_BOUND = Column("memory_bound", BOOL, "Memory bound", "LLVM's guess, from an assembly file's comments")

KERNELS = _table(
    _NAME,
    _ARCH,
    Column("occupancy", FLOAT, "Occupancy", "What the hardware holds, in whole workgroups of `workgroup_size`; 0 if the kernel cannot launch", "waves per SIMD"),
    Column("limiter", TEXT, "Limiter", "What binds: `none`, `workgroup_size`, `lds`, `vgpr` or `sgpr`"),
    Column("vgprs", INT, "VGPRs", "Vector registers used, AGPRs included"),
    Column("sgprs", INT, "SGPRs", "Scalar registers used, VCC and the like included"),
    Column("lds_bytes", INT, "LDS", "All the LDS that is known: static plus dynamic", "bytes per workgroup"),
    Column("scratch_bytes", INT, "Scratch", "Private memory, for spills, arrays and the stack", "bytes per work-item"),
    Column("vgpr_spills", INT, "VGPR spills", "VGPRs spilled"),
    Column("sgpr_spills", INT, "SGPR spills", "SGPRs spilled, usually into lanes of a VGPR"),
    Column("dynamic_stack", BOOL, "Dynamic stack", "Recursion or indirect calls: the stack may outgrow `scratch_bytes`"),
    Column("arch_vgprs", INT, "Arch VGPRs", "VGPRs without AGPRs. Where AGPRs follow them, metadata gives this only rounded up to 4"),
    Column("agprs", INT, "AGPRs", "Accumulation registers used"),
    Column("allocated_vgprs", INT, "VGPRs allocated", "What the descriptor asks for: `vgprs` rounded up, and sometimes padded far beyond"),
    Column("allocated_sgprs", INT, "SGPRs allocated", "The same for SGPRs; NA from gfx10 on, where every wave gets all"),
    Column("static_lds_bytes", INT, "Static LDS", "LDS that the code object declares", "bytes per workgroup"),
    Column("dynamic_lds_bytes", INT, "Dynamic LDS", "LDS added at launch, from a side file or `launch()`. Where NA, occupancy assumes none", "bytes per workgroup"),
    Column("uses_dynamic_lds", BOOL, "Uses dynamic LDS", "True where the file shows that LDS is added at launch. No format can rule it out"),
    Column("kernarg_bytes", INT, "Kernarg", "Size of the argument segment", "bytes"),
    Column("kernarg_align", INT, "Kernarg alignment", "Alignment of the argument segment", "bytes"),
    Column("explicit_args", INT, "Arguments", "Arguments that are not hidden"),
    Column("hidden_bytes", INT, "Hidden", "The hidden block: hidden arguments and the reserved bytes among and after them", "bytes"),
    Column("padding_bytes", INT, "Padding", "Gaps between and after the explicit arguments; not holes inside structs", "bytes"),
    Column("layout_id", TEXT, "Layout", "A digest of the arguments' offsets, sizes and kinds: equal for equal layouts, in any release"),
    Column("code_bytes", INT, "Code", "Size of the code, with the 256-byte header of a V2 kernel or of one that preloads arguments. Assembly has only LLVM's estimate", "bytes"),
    Column("wave_size", INT, "Wave size", "Lanes in a wave"),
    Column("wgp_mode", BOOL, "WGP mode", "On RDNA: a workgroup may spread over a pair of CUs. Where NA, occupancy assumes so"),
    Column("max_workgroup_size", INT, "Largest workgroup", "The launch bound", "threads"),
    Column("required_workgroup_size", INT, "Required workgroup", "The only size allowed, if the kernel fixes one", "threads"),
    Column("workgroup_size", INT, "Workgroup size", "The size that `occupancy` is worked out for", "threads"),
    Column("workgroup_size_source", TEXT, "Size from", "Why that size: `launch`, `required`, `maximum` or `assumed`"),
    Column("max_occupancy", INT, "Wave slots", "The most that the processor holds", "waves per SIMD"),
    Column("next_occupancy", FLOAT, "Next step", "Occupancy after the least cuts that admit another workgroup; NA if no cut can", "waves per SIMD"),
    Column("vgprs_to_cut", INT, "VGPRs to cut", "What the next step costs in VGPRs"),
    Column("sgprs_to_cut", INT, "SGPRs to cut", "What it costs in SGPRs"),
    Column("lds_bytes_to_cut", INT, "LDS to cut", "What it costs in LDS. If all three are 0, only the compiler's padding is in the way", "bytes"),
    Column("compiler_occupancy", INT, "LLVM 22's occupancy", "The figure that LLVM 22 would print: a best case over the allowed sizes. NA where a log shows that it rests on a bound that is not recorded", "waves per SIMD"),
    Column("reported_occupancy", INT, "Reported occupancy", "The figure that the file itself states, in assembly or a build log", "waves per SIMD"),
    _MEMORY_BOUND,
    Column("stage", TEXT, "Stage", "For a shader: `ls`, `hs`, `es`, `gs`, `vs`, `ps` or `cs`"),
    Column("vgpr_blocks", INT, "VGPR blocks", "For a shader of unknown wave size: blocks of 8 VGPRs in wave32, of 4 in wave64", "", True),
    Column("allocated_lds_bytes", INT, "LDS allocated", "LDS from a shader's registers, or from a descriptor that contradicts the metadata. Occupancy uses it", "bytes per workgroup", True),
    Column("allocated_scratch_bytes", INT, "Scratch allocated", "Scratch from a Mesa shader's registers, rounded up", "bytes per wave", True),
    Column("pixel_input_enable", INT, "Pixel inputs enabled", "SPI_PS_INPUT_ENA", "", True),
    Column("pixel_input_address", INT, "Pixel inputs addressed", "SPI_PS_INPUT_ADDR", "", True),
    Column("required_workgroup_shape", TEXT, "Required shape", "The required size along x, y and z, as in `16x16x1`", "", True),
    Column("workgroup_shape", TEXT, "Workgroup shape", "The shape that `launch()` gave, where kernels require one", "", True),
    Column("gprs", INT, "GPRs", "R600: four-component registers", "", True),
    Column("stack_entries", INT, "Stack entries", "R600: size of the control-flow stack", "", True),
    Column("workgroups", INT, "Workgroups", "The grid's size, from `launch()` or a trace", "", True),
    Column("compute_units", INT, "Compute units", "Of the GPU given to `launch()`; NA for kernels that are built for another", "", True),
    Column("resident_workgroups", INT, "Workgroups at once", "How many that whole GPU holds", "", True),
    Column("rounds", INT, "Rounds", "`workgroups` over `resident_workgroups`, rounded up", "", True),
    Column("last_round_fill", FLOAT, "Last round's fill", "How full the last round is: above 0, up to 1", "", True),
    Column("kills_pixels", BOOL, "Kills pixels", "R600: the pixel shader may discard", "", True),
    _TARGET,
    Column("base_name", TEXT, "Function", "The bare function name: no namespace, template arguments or parameters"),
    _SIGNATURE,
    _SYMBOL,
    _FILE,
    _CODE_OBJECT,
)

ARGS = _table(
    Column("kernel", "int64", "Kernel", "Its row label in `kernels`"),
    Column("position", INT, "Position", "Counts from 0, in the metadata's order"),
    Column("name", TEXT, "Name", "From the metadata; for a hidden argument, its kind"),
    Column("type", TEXT, "Type", "From the metadata, or from the signature where its parameters line up with the arguments"),
    Column("offset", INT, "Offset", "From the start of the segment", "bytes"),
    Column("size", INT, "Size", "A struct is one argument", "bytes"),
    Column("kind", TEXT, "Kind", "LLVM's `.value_kind`, such as `global_buffer` or `by_value`"),
    Column("hidden", BOOL, "Hidden", "Filled in by the runtime, not by the caller"),
    Column("address_space", TEXT, "Address space", "Of a pointer's target"),
    Column("access", TEXT, "Access", "As declared, or else as the compiler found it"),
    Column("pointee_align", INT, "Pointee alignment", "Of dynamic LDS", "bytes"),
    Column("is_const", BOOL, "const", "OpenCL's qualifier"),
    Column("is_restrict", BOOL, "restrict", "OpenCL's qualifier"),
    Column("is_volatile", BOOL, "volatile", "OpenCL's qualifier"),
)

CODE_OBJECTS = _table(
    _FILE,
    _PLACE,
    _ARCH,
    _TARGET,
    Column("kernels", INT, "Kernels", "How many it holds"),
    Column("format", TEXT, "Format", "`linked`, `relocatable`, `assembly`, `remarks`, `readelf`, `bitcode` or `spirv`"),
    Column("abi", TEXT, "ABI", "`hsa`, `pal`, `mesa` or `r600`"),
    Column("version", INT, "Version", "The HSA code object version"),
    Column("generic_version", INT, "Generic version", "The version of a generic target"),
    Column("xnack", TEXT, "XNACK", "`on`, `off` or `any`; NA if the processor offers no choice"),
    Column("sramecc", TEXT, "SRAM ECC", "The same for SRAM ECC"),
    Column("bundle", INT, "Bundle", "The same number for alternatives of which the runtime loads one; NA outside a bundle"),
    Column("offset", INT, "Offset", "Where it starts in the file; NA if it is compressed", "bytes"),
    Column("size_bytes", INT, "Unpacked", "Its own size", "bytes"),
    Column("stored_bytes", INT, "Stored", "What it takes in the file. Of a compressed bundle, a share in proportion to its size", "bytes"),
)

FUNCTIONS = _table(
    _NAME._replace(label="Function"),
    _ARCH,
    Column("vgprs", INT, "VGPRs", "Vector registers used, without AGPRs, its callees' included"),
    *(KERNELS[name] for name in ("agprs", "sgprs", "scratch_bytes", "lds_bytes")),
    Column("code_bytes", INT, "Code", "Size of the code", "bytes"),
    Column("recursive", BOOL, "Recursive", "It may call itself"),
    _MEMORY_BOUND,
    _SIGNATURE,
    _SYMBOL,
    _FILE,
    _CODE_OBJECT,
)

LDS_SYMBOLS = _table(
    _SYMBOL,
    Column("size", INT, "Size", "Not part of any kernel's `lds_bytes`", "bytes"),
    Column("align", INT, "Alignment", "What the linker must respect", "bytes"),
    _CODE_OBJECT,
)

RUNS_ON = _table(
    _FILE,
    _PLACE,
    Column("loads", BOOL, "Loads", "NA where the input cannot tell: text, code that is not linked yet, a part that is damaged"),
    Column("target", TEXT, "Target", "The target of the code object that the runtime takes"),
    Column("reason", TEXT, "Reason", "Why, with what was assumed and the way out"),
    Column("code_object", INT, "Code object", "The chosen one's row label in `code_objects`"),
    Column("kernels", INT, "Kernels", "How many the chosen one holds"),
    Column("version", INT, "Version", "Its code object version"),
    Column("override", TEXT, "Override", "The value of `HSA_OVERRIDE_GFX_VERSION` that would make it load"),
    Column("targets", TEXT, "Targets", "All the targets that are present"),
    Column("bundle", INT, "Bundle", "As in `code_objects`; NA for a bare code object"),
)

# What `join_trace` has besides the columns of `kernels`.
TRACE = _table(
    Column("calls", INT, "Calls", "Dispatches of this kernel with this shape"),
    Column("total_ns", INT, "Total time", "Their durations, added up", "ns"),
    Column("share", FLOAT, "Share", "Of all kernels' time: from 0 to 1"),
    Column("mean_ns", FLOAT, "Mean time", "Of one call", "ns"),
    Column("match", TEXT, "Match", "`one`; `differs` if the trace contradicts that kernel; `several`; or `none`"),
    Column("note", TEXT, "Note", "Why the match is not `one`"),
    Column("kernel", INT, "Kernel", "Its row label in `kernels`"),
    Column("traced_name", TEXT, "Traced name", "As the trace spells it"),
    *(Column(f"{what}_{axis}", INT, f"{what.title()} {axis}", "As launched. rocprof records only x times y times z, which is in x", "threads") for what in ("workgroup", "grid") for axis in "xyz"),
)

PROBLEMS = _table(_FILE, _PLACE, Column("message", "str", "Problem", "What was skipped or is suspect, and why"))
# fmt: on


def axis_label(name: str) -> str:
    """Return a `kernels` column's label with its unit, or the name of a user's own column."""
    column = KERNELS.get(name)
    return name if column is None else f"{column.label} ({column.unit})" if column.unit else column.label
