"""Triton's caches: where they are, and the side file that says how a kernel is launched."""

import getpass
import os
import re
import tempfile
from pathlib import Path

import msgspec

from kernscope.binary.span import Span
from kernscope.errors import NoCodeError

SUFFIXES = (".hsaco", ".amdgcn")
_LARGEST_SIDE_FILE = 1 << 20


class Launch(msgspec.Struct):
    """The part of Triton's metadata that the code object leaves out."""

    shared: int  # bytes of dynamic LDS
    num_warps: int
    name: str | None = None


def read_side_file(span: Span) -> Launch | None:
    """Return what a side file says, or None if the file is some other JSON."""
    data = span.peek(0, _LARGEST_SIDE_FILE)
    text = data.decode("utf-8-sig", errors="replace")
    return msgspec.json.decode(text, type=Launch) if '"num_warps"' in text or not text.strip() else None


def cache_folders() -> list[Path]:
    """Return the Triton and PyTorch Inductor cache folders that exist."""
    if chosen := os.environ.get("TRITON_CACHE_DIR"):  # Inductor then uses it too
        places = [Path(chosen)]
    else:
        home = Path(os.environ.get("TRITON_HOME") or Path.home())
        inductor = os.environ.get("TORCHINDUCTOR_CACHE_DIR") or Path(tempfile.gettempdir(), f"torchinductor_{_user()}")
        places = [home / ".triton" / "cache", Path(inductor, "triton")]
    if found := [place for place in places if place.is_dir()]:
        return found
    raise NoCodeError(f"There is no Triton cache in {' or '.join(map(str, places))}.")


def _user() -> str:
    """Spell the user's name as Inductor does."""
    try:
        return re.sub(r'[\\/:*?"<>|]', "_", getpass.getuser())
    except (KeyError, OSError):  # a container's user often has no name
        return f"uid_{os.getuid()}"
