"""Assembly from LLVM or from a person: the metadata first, then the directives, then LLVM's comments."""

import re
from collections.abc import Mapping, Sequence

from kernscope.containers.walk import READ_ERRORS, cause
from kernscope.errors import FormatError
from kernscope.formats import config, descriptor, directives, documents, hsa_v2, kernel_code, mesa, pal, r600, yaml_text
from kernscope.formats.expressions import Symbols, Value
from kernscope.formats.records import UNRECORDED_ARGS, UNSTATED, CodeObject, Function, Kernel
from kernscope.formats.statements import Body, Statements
from kernscope.hardware import occupancy, targets
from kernscope.hardware.targets import Target

MARKS = ("amdhsa", "amdpal", ".AMDGPU.", "amd_kernel_code_t")
_SIGN = re.compile(
    r"\n[ \t]*\.(?:amdgpu_metadata|amdgpu_pal_metadata|amdhsa_kernel|amd_kernel_code_t|amdgcn_target"
    r"|section[ \t]+\.AMDGPU\.\w+)\b"
)
_MODULE_START = re.compile(r"(?=\n[ \t]*\.(?:amdgcn_target|hsa_code_object_version)\s)")
METADATA = re.compile(r"\n[ \t]*\.(amdgpu_metadata|amdgpu_pal_metadata|amd_amdgpu_hsa_metadata)\b[^\n]*")
_TARGET = re.compile(r"\n[ \t]*\.(?:amdgcn_target|amd_amdgpu_isa)[ \t]+([^\n]*)")
_ISA = re.compile(r"\n[ \t]*\.hsa_code_object_isa[ \t]+(\d{1,2}), ?(\d), ?(\d{1,2})\b")
_VERSION = re.compile(r"\n[ \t]*\.amdhsa_code_object_version[ \t]+(\d)\b")
_LEGACY_PAL = re.compile(r"\n[ \t]*\.amd_amdgpu_pal_metadata[ \t]+([^\n]*)")


def read(text: str, wanted: Sequence[Target]) -> list[CodeObject]:
    """Return a code object for each module, as several are often pasted or dumped into one file."""
    if not _SIGN.search(text):
        return []
    before, *modules = _MODULE_START.split(text)
    modules[:1] = [before + "".join(modules[:1])]
    found, line = [], 0
    for module in modules:
        found.append(_Module(module, line, wanted).code)
        line += module.count("\n")
    return found


class _Module:
    def __init__(self, text: str, line: int, wanted: Sequence[Target]) -> None:
        version = _VERSION.search(text)
        self.code = code = CodeObject("assembly", None, int(version[1]) if version else None, _target(text))
        text, blocks = self._cut_out_metadata(text, line)
        for block, _ in blocks:
            named = re.search(r"amdhsa\.target:(.*)", block)
            code.target = code.target or (targets.from_text(named[1]) if named else None)
        code.target = code.target or documents.supplied(wanted)
        if wanted and code.target and not any(choice.arch == code.target.arch for choice in wanted):
            return
        self._processor = descriptor.processor_of(code)
        self._symbols = Symbols(self._processor)
        statements = Statements(text, self._symbols)
        self._bodies, code.lds_symbols = statements.bodies, statements.lds_symbols
        for block, start in blocks:
            try:
                documents.add(code, yaml_text.parse(block, start), self._bodies)
            except READ_ERRORS as error:  # the directives and comments still give rows
                code.problems.append(cause(error))
        if legacy := _LEGACY_PAL.search(text):
            code.abi = "pal"
            pal.add_pairs(code, self._pairs(legacy[1].split(",")), self._bodies)
        for kernel in code.kernels:
            kernel.symbol = kernel.symbol.removesuffix(".kd")
        self._add_headers()
        self._add_bodies()
        if statements.config:
            self._add_config(self._pairs(statements.config))
        if code.abi == "hsa" and blocks and code.kernels:
            code.version = code.version or 5  # LLVM has stated the version since before V6
        is_compiled = _MODULE_START.search(text) and any(body.comments for body in self._bodies.values())
        if code.abi == "hsa" and is_compiled and not (blocks or code.problems):
            code.problems.append("cut short: it starts as a compiler's output, but has no metadata at its end")
        documents.pin_features(code)
        if not (code.kernels or code.functions or code.problems or blocks):
            raise FormatError("AMD GPU assembly, but without metadata, kernel directives or LLVM's comments")

    def _cut_out_metadata(self, text: str, line: int) -> tuple[str, list[tuple[str, int]]]:
        """Return the rest of the text, and each document with its first line."""
        blocks: list[tuple[str, int]] = []
        rest, at = [], 0
        while opening := METADATA.search(text, at):
            line += text.count("\n", at, opening.end())
            end = text.find(f".end_{opening[1]}", opening.end())
            rest.append(text[at : opening.start()])
            if end < 0:
                self.code.problems.append(f"cut short: the metadata from line {line:,} on has no end")
                return "".join(rest), blocks
            blocks.append((text[opening.end() : end].rstrip(" \t"), line))
            line, at = line + text.count("\n", opening.end(), end), end
        return "".join([*rest, text[at:]]), blocks

    def _pairs(self, words: Sequence[Value]) -> list[tuple[int, int]]:
        values = [self._symbols.final(word) for word in words]
        pairs = zip(values[::2], values[1::2], strict=False)
        return [(key, value & 0xFFFFFFFF) for key, value in pairs if key is not None and value is not None]

    def _evaluated(self, values: Mapping[str, Value]) -> dict[str, int]:
        """Return the values that can be worked out."""
        return {name: number for name, value in values.items() if (number := self._symbols.final(value)) is not None}

    def _add_headers(self) -> None:
        headers = [
            kernel_code.from_header(name, kernel_code.to_bytes(self._evaluated(body.header)))
            for name, body in self._bodies.items()
            if body.header is not None
        ]
        if headers:
            self.code.abi, self.code.version = "hsa", 2
            hsa_v2.add_headers(self.code, headers)

    def _add_bodies(self) -> None:
        stated = {kernel.symbol: kernel for kernel in self.code.kernels}
        functions = {function.symbol: function for function in self.code.functions}
        for name, body in self._bodies.items():
            comments = {key: value for key, value in self._evaluated(body.comments).items() if 0 <= value < 1 << 32}
            if body.has_inline_assembly:  # LLVM only guesses at its length
                comments.pop("codeLenInByte", None)
            elif "codeLenInByte" in comments and (body.header is not None or body.has_preload_header):
                comments["codeLenInByte"] += kernel_code.SIZE
            comments.setdefault("TotalNumSgprs", comments.get("NumSgprs", UNSTATED))
            if name in stated or body.is_kernel or body.directives is not None:
                kernel = stated.get(name) or Kernel(name, args=UNRECORDED_ARGS)
                self._add_comments(kernel, comments)
                if body.directives is not None:
                    self._add_descriptor(kernel, body, has_metadata=name in stated)
                if name not in stated:
                    self.code.kernels.append(kernel)
            elif body.comments:
                if name not in functions:
                    self.code.functions.append(functions.setdefault(name, Function(name)))
                self._describe_function(functions[name], comments)

    def _add_descriptor(self, kernel: Kernel, body: Body, has_metadata: bool) -> None:
        self.code.abi = "hsa"
        values = self._evaluated(body.directives or {})
        if self._processor and self.code.target and len(values) == len(body.directives or {}):
            blocks = self._symbols.final(body.comments.get("SGPRBlocks"))
            try:
                kernel.descriptor = directives.to_bytes(
                    values, self._processor, self.code.target, kernel.wave_size, blocks
                )
            except FormatError as error:
                self.code.problems.append(f"{kernel.symbol}: {error}")
        if not has_metadata:
            for name, directive in directives.FIGURES.items():
                if 0 <= values.get(directive, UNSTATED) < 1 << 32:
                    setattr(kernel, name, values[directive])
            if kernel.descriptor:
                descriptor.fill_unstated(kernel, self.code)
            if self.code.version is None and not body.comments:  # by hand, for an assembler that writes V5 or later
                kernel.dynamic_stack = bool(values.get("uses_dynamic_stack"))

    def _add_comments(self, kernel: Kernel, comments: dict[str, int]) -> None:
        if not comments.keys() - {"TotalNumSgprs"}:
            return
        extra, processor = kernel.more(), self._processor
        plain, agprs = comments.get("NumVgprs", UNSTATED), comments.get("NumAgprs", UNSTATED)
        if plain >= 0 and not (self.code.abi == "hsa" and processor and processor.agprs == "shared"):
            extra.arch_vgprs = plain  # there, the metadata's rounded figure stands, as it does for the object
        commented = Kernel(
            kernel.symbol,
            vgprs=comments.get("TotalNumVgprs", plain if agprs <= 0 else UNSTATED),
            agprs=agprs,
            sgprs=comments["TotalNumSgprs"],
            scratch_bytes=comments.get("ScratchSize", UNSTATED),
            static_lds_bytes=comments.get("LDSByteSize", UNSTATED),
            wave_size=self._wave_size(comments),
        )
        if self.code.abi == "pal":  # its metadata is padded and rounded; the comments are exact
            for name in ("vgprs", "sgprs", "scratch_bytes"):
                if getattr(commented, name) != UNSTATED:
                    setattr(kernel, name, UNSTATED)
        kernel.fill_from(commented)
        kernel.code_bytes = comments.get("codeLenInByte", UNSTATED)
        if processor and kernel.wave_size in processor.wave_sizes and "NumVGPRsForWavesPerEU" in comments:
            step = processor.unit(kernel.wave_size).vgpr_step
            extra.allocated_vgprs = occupancy.round_up(max(comments["NumVGPRsForWavesPerEU"], 1), step)
        extra.reported_occupancy = comments.get("Occupancy")
        extra.memory_bound = bool(comments["MemoryBound"]) if "MemoryBound" in comments else None

    def _wave_size(self, comments: dict[str, int]) -> int:
        """Return the only wave size in which these VGPRs make this many blocks."""
        if self._processor is None or not comments.keys() >= {"VGPRBlocks", "NumVGPRsForWavesPerEU"}:
            return UNSTATED
        vgprs, blocks = max(comments["NumVGPRsForWavesPerEU"], 1), comments["VGPRBlocks"] + 1
        sizes = [
            size for size in self._processor.wave_sizes if -(-vgprs // self._processor.unit(size).vgpr_step) == blocks
        ]
        return sizes[0] if len(sizes) == 1 else UNSTATED

    def _describe_function(self, function: Function, comments: dict[str, int]) -> None:
        function.vgprs, function.agprs = comments.get("NumVgprs"), comments.get("NumAgprs")
        function.sgprs, function.scratch_bytes = comments["TotalNumSgprs"], comments.get("ScratchSize")
        function.code_bytes = comments.get("codeLenInByte")
        function.memory_bound = bool(comments["MemoryBound"]) if "MemoryBound" in comments else None
        flags = (self._symbols.final(f'"{prefix}{function.symbol}.has_recursion"') for prefix in ("", ".L"))
        function.recursive = next((bool(flag) for flag in flags if flag is not None), None)

    def _add_config(self, pairs: list[tuple[int, int]]) -> None:
        is_r600 = bool(pairs) and pairs[0][0] in r600.STAGE_OF
        self.code.abi, self.code.version = "r600" if is_r600 else "mesa", None
        records = config.split(pairs, r600.STAGE_OF if is_r600 else mesa.STAGE_OF)
        kernels = {kernel.symbol: kernel for kernel in self.code.kernels}
        for name, record in zip(self._bodies, records, strict=False):  # each record comes just before its function
            if is_r600:
                self.code.kernels.append(r600.from_record(name, record))
            elif name in kernels:
                mesa.add_record(kernels[name], record, self._processor)


def _target(text: str) -> Target | None:
    named, numbers = _TARGET.search(text), _ISA.search(text)
    if numbers and (not named or "amdhsa" in named[1]):
        return hsa_v2.target_of(*map(int, numbers.groups()))
    return targets.from_text(named[1]) if named else None
