"""A kernarg segment as text, in the manner of pahole."""

from collections.abc import Iterator, Sequence

from kernscope.analysis.kernargs import LINE_BYTES, Kernargs, Part
from kernscope.text import clip, count, printable

_INDENT = "    "
_LONGEST_TYPE = 44


def listing(kernargs: Kernargs, members: bool, remarks: Sequence[str] = ()) -> str:
    """Return each argument with its offset and size, the holes between them, and the totals."""
    lines: list[tuple[str, str, Part | None]] = []  # type or comment, name, and the part whose figures follow
    line, in_hidden = 0, False
    for depth, part, event in _walk(kernargs.parts(), members, 1):
        indent = _INDENT * depth
        if event == "close":
            lines.append((f"{indent}}}", _last_name(part, depth), part))
            continue
        if part.type and part.offset // LINE_BYTES > line:
            line, ago = divmod(part.offset, LINE_BYTES)
            since = f" was {count(ago, 'byte')} ago" if ago else ""
            lines.append((f"{indent}/* --- line {line} boundary ({line * LINE_BYTES} bytes){since} --- */", "", None))
        if part.role == "hidden" and not in_hidden:
            lines.append((f"{indent}/* --- hidden arguments, filled in by the runtime --- */", "", None))
        in_hidden = part.role in ("hidden", "reserved")
        if part.type is None:
            words = "XXX {} hole" if part.role == "padding" else "{} reserved"
            lines.append((f"{indent}/* {words.format(count(part.size, 'byte'))} */", "", None))
        elif event == "open":
            lines.append((f"{indent}{_type(part)} {{", "", None))
        else:
            lines.append((indent + _type(part), _last_name(part, depth), part))
    types = max((len(text) for text, _, part in lines if part), default=0)
    names = max((len(name) for _, name, _ in lines), default=0) + 1
    body = [
        f"{text:{types}} {name + ';':{names}} /* {part.offset:5} {part.size:5} */" if part else text
        for text, name, part in lines
    ]
    footer = [f"{_INDENT}/* {printable(remark)} */" for remark in (*totals(kernargs, members), *remarks)]
    return "\n".join([f"kernarg {printable(kernargs.title)} {{", *body, *[""] * bool(body), *footer, "};"])


def totals(kernargs: Kernargs, members: bool) -> list[str]:
    """Return the lines that sum a layout up."""
    parts = kernargs.parts(members)
    explicit = [arg for arg in kernargs.args or () if arg.role == "explicit"]
    holes = [part.size for part in parts if part.role == "padding" and part.position is None]
    inner = [part.size for part in parts if part.role == "padding" and part.position is not None]
    hidden = sum(part.size for part in parts if part.role in ("hidden", "reserved"))
    spanned = -(-kernargs.size // LINE_BYTES)
    lines = [
        f"size: {kernargs.size}, {LINE_BYTES}-byte lines: {spanned}, arguments: {len(explicit)}",
        f"sum arguments: {kernargs.size - sum(holes) - hidden}, holes: {len(holes)}, sum holes: {sum(holes)}",
    ]
    if inner:
        lines.append(f"holes inside structs: {len(inner)}, sum: {sum(inner)}")
    if hidden:
        lines.append(f"hidden block: {hidden}")
    if kernargs.preloaded:
        lines.append(preload_words(kernargs.preloaded))
    return lines


def preload_words(preloaded: range) -> str:
    return f"bytes {preloaded[0]} to {preloaded[-1]} preloaded into {count(len(preloaded) // 4, 'SGPR')}"


def _walk(parts: list[Part], members: bool, depth: int) -> Iterator[tuple[int, Part, str]]:
    for part in parts:
        if members and (inside := part.inside()):
            yield depth, part, "open"
            yield from _walk(inside, members, depth + 1)
            yield depth, part, "close"
        else:
            yield depth, part, "leaf"


def _type(part: Part) -> str:
    """Where no type is recorded, say what is known in brackets, so that it cannot pass for one."""
    is_pointer = part.type is not None and part.type.form == "pointer"
    if part.role == "hidden":
        known = "void*" if is_pointer else f"uint{8 * part.size}_t"
    else:
        known = "<pointer>" if is_pointer else "<value>"
    return clip(printable(part.type_name or known), _LONGEST_TYPE)


def _last_name(part: Part, depth: int) -> str:
    return clip(printable(part.name if depth == 1 else part.name.rpartition(".")[2]), 60)
