"""The exceptions and the warning that kernscope raises."""

import difflib
from collections.abc import Iterable


class KernscopeError(Exception):
    """The base of every error that kernscope raises."""


class FormatError(KernscopeError):
    """Bytes or text that break the rules of their format, or pass one of the limits on input."""


class NoCodeError(KernscopeError):
    """The input holds no AMD GPU machine code that can be read."""


class FileChangedError(KernscopeError):
    """A file is no longer the one that was loaded."""


class NotRecordedError(KernscopeError):
    """The input does not record what was asked for."""


class ToolError(KernscopeError):
    """One of LLVM's programs is missing, or failed."""


class CompileError(ToolError):
    """The compiler rejected the source. The message holds its diagnostics."""


class UsageError(KernscopeError, ValueError):
    """An argument that makes no sense, or names nothing."""


class KernscopeWarning(UserWarning):
    """Part of the input was skipped or is suspect."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return " Did you mean …?" with the nearest known names, or nothing if none is near."""
    spelled = {name.lower(): name for name in known}
    near = difflib.get_close_matches(typed.lower(), spelled, n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(spelled[name] for name in near)}?" if near else ""
