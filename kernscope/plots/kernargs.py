"""A byte map of a kernarg segment, or of two with their differences marked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from kernscope.analysis import hidden_args, layout_diff, pahole
from kernscope.analysis.kernargs import LINE_BYTES, Kernargs, Part
from kernscope.analysis.layout_diff import Pair
from kernscope.plots import labels, style
from kernscope.text import clip, count, listing, printable

# Fills are light in both themes, and those that hold no argument are hatched, so colour is never the only cue.
LOOKS: dict[str, dict[str, Any]] = {
    "pointer": {"facecolor": "#9fd3f2"},
    "value": {"facecolor": "#f5cf7a"},
    "hidden": {"facecolor": "#d9d2e0"},
    "padding": {"facecolor": "none", "edgecolor": style.VERMILION, "hatch": "////"},
    "reserved": {"facecolor": "none", "edgecolor": style.GREY, "hatch": ".."},
}
MARKS: dict[str, dict[str, Any]] = {
    "changed": {"edgecolor": "#d6308c", "linewidth": 2},
    "only here": {"edgecolor": "#d6308c", "linewidth": 2, "linestyle": (0, (1.2, 1.2))},
}
_STRUCT: dict[str, Any] = {"facecolor": "#8c8c8c40", "edgecolor": style.BLUE, "linewidth": 1.2}
_LINE: dict[str, Any] = {"color": style.GREY, "linewidth": 0.9, "linestyle": (0, (4, 2))}
_PRELOADED: dict[str, Any] = {"facecolor": style.GREEN, "linewidth": 0}
# Shapes: the top and the height within a row, and the inset from each side as a share of the row's width.
_WHOLE, _INSET, _UNDERLINE = (0.07, 0.86, 0.0014), (0.13, 0.74, 0.0035), (0.88, 0.1, 0.0014)
_ROW_INCHES = 0.42
_HEADING_ROWS = 0.9
_MOST_MEMBERS = 300  # with more, structs are drawn whole unless members are asked for
_FOLDED = "folded"  # the kind of the part that stands for the whole hidden block


def plot_kernargs(
    kernargs: Kernargs,
    other: Kernargs | None = None,
    *,
    ax: Axes | Figure | None = None,
    title: bool = True,
    members: bool | None = None,
    fold: bool | None = None,
) -> Axes:
    """Draw a segment in rows. See `Kernel.plot_kernargs`."""
    if other is None and (kernargs.args is None or not kernargs.size):
        ax = style.axes(ax, _ROW_INCHES, left=0.55, top=0.45 if title else 0.1, bottom=0.1)
        style.title(ax, clip(kernargs.title, 95) if title else "")
        is_empty = kernargs.args is not None
        return style.notice(ax, "It takes no arguments." if is_empty else "The file does not record its arguments.")

    shown = [kernargs] if other is None else [kernargs, other]
    members = _shows_members(shown, members)
    if fold is None:
        fold = all(map(_is_dwarfed, shown)) and len({_hidden_shape(each) for each in shown}) == 1
    maps = [_Map(each, members, fold) for each in shown]
    pairs = [] if other is None else layout_diff.pair_up(kernargs.parts(members), other.parts(members))
    per_row = _bytes_per_row(maps)
    heading, bottom = _HEADING_ROWS * (other is not None), 0.0
    for each in maps:
        bottom = each.place(per_row, bottom + heading)
    ax = style.axes(ax, bottom * _ROW_INCHES, left=0.6, top=0.85 if title else 0.55, bottom=0.35, right=0.2)
    ax.set(xlim=(0, per_row), ylim=(bottom, 0))
    if other is None:
        style.title(
            ax, clip(kernargs.title, 95) if title else "", f"Kernarg segment: {_totals(kernargs, members)}", above=20
        )
    else:
        style.title(ax, "Two kernarg segments" if title else "", _differences(pairs), above=20)
    for side, each in enumerate(maps):
        each.draw(ax, pairs, side)
        if other is not None:
            version = (
                f", V{each.kernargs.version}" if kernargs.version != other.version and each.kernargs.version else ""
            )
            words = f"{clip(each.kernargs.title, 50)}{version}: {_totals(each.kernargs, members)}"
            ax.text(0, each.top - 0.08, style.plain(words), fontsize=style.SMALL, fontweight="bold", va="bottom")
    _finish(ax, maps, per_row)
    return ax


class _Map:
    """One segment's rows. Those that lie wholly inside one long part are drawn once."""

    def __init__(self, kernargs: Kernargs, members: bool, fold: bool) -> None:
        self.kernargs, self.parts = kernargs, kernargs.parts(members)
        self.structs = {part.position: part for part in kernargs.parts() if members and part.inside()}
        self.folded = _hidden_block(kernargs) if fold else []
        if self.folded:
            start = self.folded[0].offset
            block = Part(start, kernargs.size - start, "hidden", "hidden block", kind=_FOLDED)
            self.parts = [*self.parts[: -len(self.folded)], block]
        self.keys: dict[str, Any] = {}  # of the legend

    def rows_for(self, per_row: int) -> list[int]:
        marked = set()
        for part in self.parts:
            first, last = part.offset // per_row, (part.end - 1) // per_row
            if part.kind == _FOLDED:  # one row of it is enough, if that has room for the label
                marked |= {first, min((part.offset + per_row // 2 - 1) // per_row, last)}
            else:
                marked |= {first, last} if part.type is None else {first, last, min(first + 1, last)}
        return sorted(marked)

    def place(self, per_row: int, top: float) -> float:
        """Settle the rows, and return where they end."""
        self.per_row, self.top, self.rows = per_row, top, self.rows_for(per_row)
        return top + max(len(self.rows), 0.2)

    def ticks(self) -> Iterator[tuple[float, str]]:
        ends = -(-self.kernargs.size // self.per_row)
        for index, (row, after) in enumerate(pairwise([*self.rows, ends])):
            yield self.top + index + 0.5, f"{row * self.per_row}{' ⋮' if after - row > 1 else ''}"

    def draw(self, ax: Axes, pairs: Sequence[Pair], side: int) -> None:
        for struct in self.structs.values():
            self._boxes(ax, struct.offset, struct.end, _WHOLE, _STRUCT, self._tip(struct))
            self.keys["struct"] = Patch(**_STRUCT)
        changes = {
            pair[side]: ("only here" if None in pair else "changed", _change(pair, side))
            for pair in pairs
            if pair.change != "same"
        }
        if any(part in changes for part in self.folded):
            changes[self.parts[-1]] = ("changed", "its arguments are not where the other kernel has them")
        for part in self.parts:
            self._draw_part(ax, part, *changes.get(part, ("", "")))
        if preloaded := self.kernargs.preloaded:
            self._boxes(ax, preloaded.start, preloaded.stop, _UNDERLINE, _PRELOADED, pahole.preload_words(preloaded))
            self.keys["preloaded into SGPRs"] = Patch(**_PRELOADED)
        for index, row in enumerate(self.rows):
            if row and row * self.per_row % LINE_BYTES == 0:
                y = self.top + index
                ax.add_artist(Line2D([-0.05 * self.per_row, self.per_row], [y, y], clip_on=False, zorder=0, **_LINE))
                self.keys[f"{LINE_BYTES}-byte line"] = Line2D([], [], **_LINE)

    def _draw_part(self, ax: Axes, part: Part, mark: str, change: str) -> None:
        look = part.role
        if look == "explicit":
            look = "pointer" if part.type and part.type.form == "pointer" else "value"
        if look not in self.keys:
            self.keys[look] = Patch(linewidth=0, **LOOKS[look])
        if mark:
            self.keys[mark] = Patch(facecolor="none", **MARKS[mark])
        paint = {"linewidth": 0, **LOOKS[look], **MARKS.get(mark, {})}
        shape = _INSET if mark or part.position in self.structs else _WHOLE
        boxes = self._boxes(ax, part.offset, part.end, shape, paint, f"{self._tip(part)}\n{change}".rstrip())
        if part.role in ("padding", "reserved"):
            return
        name, details = self._label(part)
        widest = max(boxes, key=Rectangle.get_width)
        for box in boxes:
            room = box.get_width() / self.per_row * ax.bbox.width / ax.figure.dpi * 72 - 3
            lines, points = labels.fit(name, details if box is widest else ["(part)"], room)
            x, y = box.get_center()
            font = {"fontsize": points, "fontstyle": "normal" if box is widest else "italic", "color": style.ON_FILL}
            ax.text(x, y, "\n".join(map(style.plain, lines)), font, ha="center", va="center", linespacing=1.15)

    def _label(self, part: Part) -> tuple[str, list[str]]:
        """Return a name, and what may go below it, from the fullest to the shortest."""
        size = f"{part.size:,} B"
        if part.kind == _FOLDED:
            return part.name, [f"{count(sum(each.role == 'hidden' for each in self.folded), 'argument')} in {size}"]
        if part.role == "hidden":
            return part.name.removeprefix("hidden_").replace("_", " "), [size]
        spelled = printable(part.type_name or "")
        return part.name, [f"{spelled}, {size}", spelled, size] if spelled else [size]

    def _boxes(
        self, ax: Axes, start: int, end: int, shape: tuple[float, float, float], paint: dict[str, Any], tip: str
    ) -> list[Rectangle]:
        """Draw a range of bytes, with a box in each row that it touches."""
        top, height, inset = shape[0], shape[1], shape[2] * self.per_row
        boxes = []
        for index, row in enumerate(self.rows):
            left, right = max(start - row * self.per_row, 0), min(end - row * self.per_row, self.per_row)
            if left < right:
                box = Rectangle((left + inset, self.top + index + top), right - left - 2 * inset, height, **paint)
                box.set_clip_on(False)
                style.hover(ax.add_artist(box), tip)
                boxes.append(box)
        return boxes

    def _tip(self, part: Part) -> str:
        lines = [part.name, part.type_name, part.kind if part.role == "explicit" else None]
        if (struct := self.structs.get(part.position)) and struct != part:
            lines[2] = f"byte {part.offset - struct.offset} of {struct.name}"
        lines.append(f"offset {part.offset}, {count(part.size, 'byte')}")
        if part.kind == _FOLDED:
            names = [each.name.removeprefix("hidden_") for each in self.folded if each.role == "hidden"]
            lines += [hidden_args.BLOCK, f"It holds {listing(names, 24)}.", "plot_kernargs(fold=False) draws them."]
        elif part.role != "explicit":
            notes = {"hidden": hidden_args.meaning(part.name), "reserved": hidden_args.RESERVED}
            lines.append(notes.get(part.role))
        if part.offset < self.kernargs.preloaded.stop and part.end > self.kernargs.preloaded.start and part.type:
            lines.append("preloaded into SGPRs" if part.end <= self.kernargs.preloaded.stop else "partly preloaded")
        return "\n".join(clip(printable(line), 400) for line in lines if line)


def _shows_members(shown: Sequence[Kernargs], members: bool | None) -> bool:
    if members:
        for each in shown:
            each.require_members()
    elif members is None:
        members = all(len(each.parts(True)) - len(each.parts()) <= _MOST_MEMBERS for each in shown)
    return members and (len(shown) == 1 or layout_diff.can_open(*shown))


def _hidden_block(kernargs: Kernargs) -> list[Part]:
    """Return the hidden and reserved parts that end the segment."""
    parts = kernargs.parts()
    last = max((index for index, part in enumerate(parts) if part.role in ("explicit", "padding")), default=-1)
    return parts[last + 1 :]


def _hidden_shape(kernargs: Kernargs) -> tuple[Any, ...]:
    return tuple((part.name, part.size) for part in _hidden_block(kernargs))


def _is_dwarfed(kernargs: Kernargs) -> bool:
    """Tell whether the hidden block is over twice the rest, and more than a line, and has nothing preloaded."""
    size = sum(part.size for part in _hidden_block(kernargs))
    rest = kernargs.size - size
    return size > max(2 * rest, LINE_BYTES) and kernargs.preloaded.stop <= rest


def _bytes_per_row(maps: Sequence[_Map]) -> int:
    """Take the fewest bytes that keep the picture short. Narrow arguments are worth some more rows."""
    is_narrow = any(part.size <= 2 and part.role == "explicit" for each in maps for part in each.parts)
    for per_row, most in ((8, 2), (16, 12 if is_narrow else 6), (32, 40)):
        if all(len(each.rows_for(per_row)) <= most for each in maps):
            return per_row
    return LINE_BYTES


def _totals(kernargs: Kernargs, members: bool) -> str:
    sizes: Counter[str] = Counter()
    for part in kernargs.parts(members):
        sizes["padding in structs" if part.type is None and part.position is not None else part.role] += part.size
    shares = ", ".join(f"{size:,} {role}" for role, size in sizes.items())
    return count(kernargs.size, "byte") + (f" ({shares})" if len(sizes) > 1 else "")


def _differences(pairs: Sequence[Pair]) -> str:
    changes = Counter(word for pair in pairs if pair.change != "same" for word in pair.change.split(", "))
    words = ", ".join(f"{number:,} {word}" for word, number in changes.items())
    return f"Arguments, from the upper to the lower: {words}" if words else "The arguments are the same"


def _change(pair: Pair, side: int) -> str:
    other, where = pair[1 - side], ("lower", "upper")[side]
    if other is None:
        return f"not in the {where} kernel"
    described = clip(printable(" ".join(filter(None, [other.type_name, other.name]))), 200)
    return f"{pair.change}: the {where} kernel has {described} at offset {other.offset}, {count(other.size, 'byte')}"


def _finish(ax: Axes, maps: Sequence[_Map], per_row: int) -> None:
    columns = range(0, per_row, per_row // 8)
    ax.set_xticks(columns, [f"+{column}" for column in columns])
    ticks = [tick for each in maps for tick in each.ticks()]
    ax.set_yticks([y for y, _ in ticks], [text for _, text in ticks])
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.tick_params(
        top=True, labeltop=True, bottom=False, labelbottom=False, left=False, color=style.GREY, labelsize=style.SMALL
    )
    keys = {name: key for each in maps for name, key in each.keys.items()}
    for name, key in keys.items():
        key.set_label(name)
    style.legend(ax, [keys[name] for name in dict.fromkeys([*LOOKS, *MARKS, *keys]) if name in keys], below=6)
