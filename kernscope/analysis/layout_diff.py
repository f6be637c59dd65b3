"""Pair up the arguments of two kernels, and say how each pair differs."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pandas as pd

from kernscope.analysis.kernargs import Kernargs, Part


class Pair(NamedTuple):
    first: Part | None
    second: Part | None

    @property
    def change(self) -> str:
        """Return "same", "added", "removed", or those of "moved", "resized", "retyped" and "renamed" that apply."""
        first, second = self
        if first is None or second is None:
            return "added" if first is None else "removed"
        both_typed = first.type_name and second.type_name
        changes = {
            "moved": first.offset != second.offset,
            "resized": first.size != second.size,
            "retyped": first.kind != second.kind or (both_typed and first.type_name != second.type_name),
            "renamed": first.is_named and second.is_named and first.name != second.name,
        }
        return ", ".join(word for word, applies in changes.items() if applies) or "same"


def can_open(first: Kernargs, second: Kernargs) -> bool:
    """Tell whether members can be compared: not if only one of the two was built with DWARF."""
    opened = [any(part.inside() for part in kernargs.parts()) for kernargs in (first, second)]
    opaque = [any(part.type and part.type.form == "opaque" for part in k.parts()) for k in (first, second)]
    return not ((opened[0] and opaque[1] and not opened[1]) or (opened[1] and opaque[0] and not opened[0]))


def pair_up(first: Sequence[Part], second: Sequence[Part]) -> list[Pair]:
    """Pair by name where both have names and else by position; what is left, by its bytes."""
    sides = [[part for part in parts if part.type] for parts in (first, second)]
    by_name = all(part.is_named for parts in sides for part in parts)
    ours, theirs = (_keyed(parts, by_name) for parts in sides)
    left_over = {part[:3]: key for key, part in theirs.items() if key not in ours and part.role == "explicit"}
    pairs = [
        Pair(part, theirs.pop(key if key in theirs else left_over.get(part[:3]), None)) for key, part in ours.items()
    ]
    return pairs + [Pair(None, part) for part in theirs.values()]


def _keyed(parts: Sequence[Part], by_name: bool) -> dict[Hashable, Part]:
    seen: Counter[Hashable] = Counter()
    keyed: dict[Hashable, Part] = {}
    for part in parts:
        name = (part.role, part.name) if by_name or part.role == "hidden" else part.position
        keyed[name, seen[name]] = part
        seen[name] += 1
    return keyed


def table(first: Kernargs, second: Kernargs, members: bool) -> pd.DataFrame:
    """Return a row for each argument of either kernel."""
    if members:
        first.require_members()
        second.require_members()
    members = members and can_open(first, second)
    pairs = pair_up(first.parts(members), second.parts(members))
    present = [max(filter(None, pair), key=lambda part: part.is_named) for pair in pairs]
    data = {
        "name": pd.Series([part.name for part in present], dtype=object),
        "role": pd.Series([part.role for part in present], dtype=object),
        "change": pd.Series([pair.change for pair in pairs], dtype=object),
    }
    for column, figure, dtype in (
        ("offset", "offset", "Int64"),
        ("size", "size", "Int64"),
        ("type", "type_name", object),
    ):
        for side, prefix in enumerate(("", "other_")):
            data[prefix + column] = pd.Series([getattr(pair[side], figure, None) for pair in pairs], dtype=dtype)
    return pd.DataFrame(data)
