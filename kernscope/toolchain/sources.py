"""A source to compile: its text, its language, and the macros that it is given."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kernscope.errors import UsageError, suggestion
from kernscope.text import listing

# The first ending of each is the one that source without a file gets.
LANGUAGES = {"hip": (".hip", ".cu", ".cpp"), "opencl": (".cl",), "llvm": (".ll",), "asm": (".s", ".amdgcn", ".asm")}
_SIGNS = {
    "llvm": r"^\s*(define\b[^\n]*@|target triple\s*=)",
    "asm": r"^\s*(\.amdhsa_kernel|\.amdgcn_target|s_endpgm)\b",
    "hip": r"\b__global__\b|<hip/",
    "opencl": r"\b(__kernel|kernel\s+(void|__attribute__))\b",
}
_OWN_TARGET = r'^\s*\.amdgcn_target\s+"[^"\n]*?(gfx[^"\n]+)"|^attributes .*"target-cpu"="(gfx[^"\n]+)"'


class Code(NamedTuple):
    """Source text, as it was when it was read."""

    text: str
    name: str  # of the file, for diagnostics
    language: str

    @classmethod
    def of(cls, source: str | os.PathLike[str], language: str | None = None, stem: str = "source") -> "Code":
        """Take text or a path. Without a `language`, the text tells which it is, or else the file's name."""
        if not isinstance(source, str | os.PathLike):
            raise UsageError(f"Give the source as a string or a path, not {type(source).__name__}.")
        if language is not None and language not in LANGUAGES:
            known = list(LANGUAGES)
            raise UsageError(f"Unknown language {language!r}.{suggestion(language, known)} There are {listing(known)}.")
        if isinstance(source, str) and re.search(r"[\n{;]|^\s*$", source):
            text, name = re.sub("\r\n?", "\n", source.removeprefix("\ufeff")), ""
        else:
            name = os.path.expanduser(source)
            try:
                text = Path(name).read_text(encoding="utf-8-sig", errors="replace")
            except (OSError, ValueError) as error:
                raise UsageError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None
        language = language or _language_of(text, name)
        return cls(text, name or stem + LANGUAGES[language][0], language)

    @property
    def own_target(self) -> str | None:
        """The target that assembly or LLVM IR says it is for."""
        found = re.search(_OWN_TARGET, self.text, re.M) if self.language in ("asm", "llvm") else None
        return found and (found[1] or found[2])

    def mentions(self, macro: str) -> bool:
        """Tell whether a macro could matter: the text names it, or includes a header that is no standard one."""
        own_header = r"^\s*#\s*include\s*(?!\s|<hip/|<\w+(\.h)?>)"
        return bool(re.search(rf"\b{macro}\b|{own_header}", self.text, re.M))

    def yielding_to(self, macros: Mapping[str, str]) -> str:
        """Return the text without its own `#define` of these macros, which would win. Every line keeps its number."""
        if not macros:
            return self.text
        definition = rf"^[ \t]*#[ \t]*define[ \t]+({'|'.join(macros)})(?![\w(])(\\\n|/\*(?s:.*?)\*/|//.*|.)*"
        return re.sub(definition, lambda found: "\n" * found[0].count("\n"), self.text, flags=re.M)


def spell_macros(values: Mapping[str, Any]) -> dict[str, str]:
    """Return each macro's value as source text. True and False are 1 and 0."""
    spelled = {}
    for name, value in values.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII):
            raise UsageError(f"{name!r} cannot be the name of a macro.")
        if not isinstance(value, str | int | float | np.number | np.bool_) or "\n" in str(value):
            raise UsageError(f"The macro {name} must be a number or one line of text, not {value!r}.")
        spelled[name] = str(int(value) if isinstance(value, bool | np.bool_) else value)
    return spelled


def _language_of(text: str, name: str) -> str:
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", text)
    by_text = (language for language, sign in _SIGNS.items() if re.search(sign, code, re.M))
    by_name = (language for language, endings in LANGUAGES.items() if name.lower().endswith(endings))
    return next(by_text, None) or next(by_name, "hip")
