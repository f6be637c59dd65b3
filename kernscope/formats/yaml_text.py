"""YAML as LLVM reads and writes it: no aliases, and scalars that stay text until a schema says what they are."""

import re
from typing import Any

import yaml

from kernscope import limits
from kernscope.errors import FormatError

_HEX = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_MARKER = re.compile(r"^[ \t]*(?:---|\.\.\.)[ \t]*$", re.MULTILINE)  # llvm-readelf indents the first
# Nearly all of a long document is lists of arguments, and most of those repeat.
_ARGS = re.compile(r"(?<=[ -] \.args:)\n(?:      [- ] \..*\n)++(?=    \.)")


def parse(text: str, line: int = 1) -> Any:
    """Return one document as dicts, lists and strings. `line` is where it starts in its file."""
    lists: dict[str, int] = {}

    def set_aside(found: re.Match[str]) -> str:
        return f" !args {lists.setdefault(found[0], len(lists))}" + "\n" * found[0].count("\n")

    rest = _ARGS.sub(set_aside, _MARKER.sub("", text))
    try:
        return _build(rest, {str(number): _build(block, {}) for block, number in lists.items()})
    except yaml.YAMLError as error:
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise FormatError(f"damaged YAML in the metadata from line {line:,} on: {cause}") from None


def _build(text: str, lists: dict[str, Any]) -> Any:
    """Work from events: PyYAML's own builder recurses in C, and deep nesting would crash the interpreter."""
    stack: list[list[Any]] = [[]]
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            if event.tag == "!args":
                stack[-1].append(lists.get(value))
            else:
                stack[-1].append(str(int(value, 16)) if value[:1] == "0" and _HEX.fullmatch(value) else value)
        elif isinstance(event, yaml.CollectionStartEvent):
            limits.enforce(len(stack), limits.TEXT_DEPTH, "levels of YAML")
            stack.append([])
        elif isinstance(event, yaml.SequenceEndEvent):
            items = stack.pop()
            stack[-1].append(items)
        elif isinstance(event, yaml.MappingEndEvent):
            items = stack.pop()
            stack[-1].append({k: v for k, v in zip(items[::2], items[1::2], strict=True) if isinstance(k, str)})
        elif isinstance(event, yaml.AliasEvent):
            raise FormatError("the metadata has a YAML alias, which LLVM does not take")
    return stack[0][0] if stack[0] else {}
