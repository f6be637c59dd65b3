"""Fit a name into a box: break it between words, then shrink it, and only then cut it."""

import re
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from kernscope.text import clip, printable

SIZES = (8, 7, 6)  # points
_WORD = re.compile(r"\.?[^ _.|]+[ _|]*|.")


def fit(name: str, details: list[str], room: float) -> tuple[list[str], float]:
    """Return at most two lines no wider than `room` points, and their font size.

    If the name leaves a line free, the first of the details that fits goes there.
    """
    name = clip(printable(name), 200)
    member = name[name.rfind(".") :] if "." in name[1:] else name
    for size in SIZES:
        for spelled in dict.fromkeys((name, member)):
            if lines := _wrap(spelled, room / size):
                fitting = [text for text in details if _width(text[:200]) <= room / size]
                return [*lines, *fitting][:2], size
    ems = room / SIZES[-1]
    words = _WORD.findall(member)
    half = max(len(words) // 2, 1)
    lines = [_cut("".join(line).strip(), ems) for line in (words[:half], words[half:]) if line]
    return lines, SIZES[-1]


def _wrap(name: str, ems: float) -> list[str]:
    if _width(name) <= ems:
        return [name]
    splits = [[name[: word.start()].strip(), name[word.start() :]] for word in _WORD.finditer(name)]
    best = min(splits, key=lambda lines: max(map(_width, lines)))
    return best if max(map(_width, best)) <= ems else []


def _cut(text: str, ems: float) -> str:
    if _width(text) <= ems:
        return text
    while text and _width(text + "…") > ems:
        text = text[:-1]
    return text + "…"


def _width(text: str) -> float:
    return sum(map(_advance, text))


@lru_cache(maxsize=512)
def _advance(character: str) -> float:
    """Measure in ems of DejaVu Sans, matplotlib's own font, which is wider than those that browsers put in for it."""
    if not character.isascii():
        return 1.0
    font = FontProperties(family="DejaVu Sans", size=100)
    between, without = (text_to_path.get_text_width_height_descent(t, font, False)[0] for t in (f"|{character}|", "||"))
    return (between - without) / 100
