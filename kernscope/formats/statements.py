"""One pass over an assembly file that gathers its directives and LLVM's comments, and skips the instructions."""

import re
from dataclasses import dataclass, field

from kernscope.formats.expressions import Symbols, Value
from kernscope.formats.records import LdsSymbol

_NAME = r'("[^"\n]*"|[^\s,;]+)'
_STATEMENT = re.compile(
    r"\n[ \t]*+(?:"
    r"\.(set|equ|type|size|section|text|long|amdhsa_\w+|amdgpu_lds|amdgpu_hsa_kernel|(?:end_)?amd_kernel_code_t"
    r"|end_amdhsa_kernel)\b([^\n]*)"
    r"|; ?(Kernel info|Function info|codeLenInByte|[A-Z]\w+) ?[:=]([^\n]*)"
    r"|([A-Za-z_.][\w.$]*+)[ \t]*=([^\n]*)"
    r"|(s_\w+(?: 2)? ; Kernarg preload header|;;#ASMSTART *\n[ \t]*+(?:;[^;\n]*\n[ \t]*+)*+[^;\s]))"
)
_PAIR = re.compile(rf"{_NAME}\s*,\s*(.*)")
_COMMENT = re.compile(r'^((?:"[^"]*"|[^;/]|/(?![/*]))*+).*')


@dataclass
class Body:
    """What the file says about one function, outside the metadata."""

    is_kernel: bool = False  # by LLVM's comment
    comments: dict[str, Value] = field(default_factory=dict)
    directives: dict[str, Value] | None = None  # of .amdhsa_kernel, without the prefix
    header: dict[str, Value] | None = None  # of .amd_kernel_code_t
    has_inline_assembly: bool = False
    has_preload_header: bool = False  # of the kind that LLVM 18 and 19 leave out of their estimate


class Statements:
    """The functions in the file's order, the words of `.AMDGPU.config`, and the LDS symbols."""

    def __init__(self, text: str, symbols: Symbols) -> None:
        self.bodies: dict[str, Body] = {}
        self.config: list[Value] = []
        self.lds_symbols: list[LdsSymbol] = []
        self._symbols = symbols
        self._name, self._body, self._section = "", Body(), ""
        self._end_label = ""
        self._block: dict[str, Value] | None = None
        self._comments: dict[str, Value] | None = None
        for directive, operands, label, remark, name, expression, sign in _STATEMENT.findall(text):
            if directive:
                self._directive(directive, _without_comment(operands))
            elif label:
                self._comment(label, remark.partition(" bytes")[0].strip())
            elif sign.startswith("s_"):
                self._body.has_preload_header = True
            elif sign:
                self._body.has_inline_assembly = True
            elif self._block is not None and self._block is self._body.header:
                self._block[name] = symbols.early(_without_comment(expression))
            else:
                symbols.define(name, _without_comment(expression))

    def _directive(self, directive: str, operands: str) -> None:
        pair = _PAIR.match(operands)
        name, rest = (pair[1].strip('"'), pair[2]) if pair else (operands.strip('"'), "")
        match directive:
            case "set" | "equ":
                self._symbols.define(name, rest)
            case "type" if rest[1:] == "function":
                self._enter(name)
            case "amdgpu_hsa_kernel":
                self._enter(name)
            case "size" if name == self._name:
                self._end_label = rest.partition("-")[0]
            case "section" | "text":
                self._section, self._comments = name, None
            case "long" if self._section == ".AMDGPU.config":
                self.config += map(self._symbols.early, [operands] if "(" in operands else operands.split(","))
            case "amdgpu_lds":
                size, align, *_ = (self._symbols.early(part.strip()) for part in f"{rest},4".split(","))
                if isinstance(size, int) and isinstance(align, int):
                    self.lds_symbols.append(LdsSymbol(name, size, align))
            case "amdhsa_kernel":
                self._block = self.bodies.setdefault(name, Body()).directives = {}
            case "amd_kernel_code_t":
                self._block = self._body.header = {}
            case "end_amdhsa_kernel" | "end_amd_kernel_code_t":
                self._block = None
            case _ if self._block is not None and directive.startswith("amdhsa_"):
                self._block[directive.removeprefix("amdhsa_")] = self._symbols.early(operands)

    def _enter(self, name: str) -> None:
        self._name, self._body, self._comments = name, self.bodies.setdefault(name, Body()), None

    def _comment(self, label: str, value: str) -> None:
        if label.endswith(" info"):
            self._comments = self._body.comments
            self._body.is_kernel = label == "Kernel info"
        elif self._comments is not None:
            self._comments[label] = self._symbols.early(value)
            if label == "codeLenInByte":  # a directive may subtract the two labels
                self._symbols.define(self._name, "0")
                self._symbols.define(self._end_label, value)


def _without_comment(text: str) -> str:
    return (_COMMENT.sub(r"\1", text) if ";" in text or "/" in text else text).strip()
