"""Take demangled C++ signatures apart: scope, name, template arguments, parameters."""

import re
from typing import NamedTuple

_DEEPEST = 48


def _balanced() -> str:
    """Return a pattern for text in which brackets pair up. It never backtracks."""
    pattern = r"[^<>()]*+"
    for _ in range(_DEEPEST):
        pattern = rf"[^<>()]*+(?:[<(]{pattern}[>)][^<>()]*+)*+"
    return pattern


_BALANCED = _balanced()
_OPENING = re.compile("[<(]")
_NAME = re.compile(r"[^<>()]++<")
# These two are slow to compile, and often not needed.
_HEAD = rf"(?:([^<>()]++)(?:<({_BALANCED})>)?)+"
_GROUP = rf"([<(])({_BALANCED})[>)]"
# An item of a list; or, from a bracket that has no partner, all the rest.
_ITEM = re.compile(rf" *((?:[^<>(),]++|[<(]{_BALANCED}[>)])++|[<>()].*)", re.DOTALL)
_OPERATOR = re.compile(r" (?:<<|>>|<=|>=|<|>) |->|operator(?:\(\)|<<|>>|<|>)")
_DISGUISE = str.maketrans("<>()", "‹›⁽⁾")
_REVEAL = tuple(zip("‹›⁽⁾\xa0", "<>() ", strict=True))
ANONYMOUS = "⁽anonymous\xa0namespace⁾"


class Parts(NamedTuple):
    scope: str  # with the return type before it
    base_name: str
    template_args: list[str]
    rest: str  # the parameters in their brackets, and whatever follows


def parse(signature: str) -> Parts:
    """Split a signature. Operators in it may come back disguised, so that brackets pair up: see `reveal`."""
    if "(" not in signature and "<" not in signature:
        scope, colons, base_name = signature.rpartition("::")
        return (
            Parts(scope + colons, base_name, [], "")
            if base_name and signature[0] != "&"
            else Parts("", signature, [], "")
        )
    if "(anon" in signature:
        signature = signature.replace("(anonymous namespace)", ANONYMOUS)
    parts = _split(signature)
    is_regular = parts.rest.startswith("(") and "operator" not in parts.scope + parts.base_name
    return parts if is_regular and not signature.startswith("decltype") else _split(_disguised(signature))


def _disguised(text: str) -> str:
    return _OPERATOR.sub(lambda found: found[0].translate(_DISGUISE), text)


def _split(signature: str) -> Parts:
    if signature.startswith("decltype(") and (returned := re.compile(_GROUP).match(signature, 8)):
        signature = signature[returned.end() :]
    if name := _NAME.match(signature):  # the usual case, in one pass
        *arguments, rest = _ITEM.findall(signature, name.end()) or [""]
        if rest.startswith(">("):
            return _parts(signature[: name.end() - 1], arguments, rest[1:])
    head = re.match(_HEAD, signature)
    if head is None:
        return Parts("", signature, [], "")
    arguments = split_list(head[2]) if head.end(2) > head.end(1) else []
    return _parts(signature[: head.end(1)], arguments, signature[head.end() :])


def _parts(qualified: str, template_args: list[str], rest: str) -> Parts:
    base_name = qualified.rpartition("::")[2].rpartition(" ")[2].rpartition(">")[2]
    return Parts(qualified.removesuffix(base_name), base_name, template_args, rest)


def reveal(text: str) -> str:
    """Undo the disguise of `parse`."""
    return text if text.isascii() else reveal_all([text])[0]


def reveal_all(texts: list[str]) -> list[str]:
    """Return a new list, with each text revealed."""
    joined, texts = "".join(texts), list(texts)
    for disguised, plain in _REVEAL:
        if disguised in joined:
            texts = [text.replace(disguised, plain) for text in texts]
    return texts


def split_list(text: str) -> list[str]:
    """Split at the commas that are in no bracket."""
    if "<" not in text and "(" not in text:
        return text.split(", ") if text else []
    return _ITEM.findall(text)


def split_groups(text: str) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Return the text around the outermost brackets (the brackets included), and the lists within them."""
    around, lists = [], []
    while opening := _OPENING.search(text):
        *items, rest = _ITEM.findall(text, opening.end()) or [""]
        if not rest.startswith((">", ")")):
            break
        around.append(text[: opening.end()])
        lists.append(tuple(items))
        text = rest
    return (*around, text), lists


def parameters(signature: str) -> list[str] | None:
    """Return the types of the parameters, or None if the signature shows none."""
    group = re.match(_GROUP, _disguised(parse(signature).rest))
    return [reveal(item) for item in split_list(group[2])] if group and group[1] == "(" else None
