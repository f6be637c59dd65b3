"""Display names: the function's name, and just enough of the rest to tell it from its siblings."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import zip_longest

from kernscope.analysis.signatures import ANONYMOUS, Parts, parse, reveal_all, split_groups

GAP = "…"
_ROOMY = 36  # characters: arguments that differ are all shown if they fit in this
_SHORT = 24  # a type this short is shown whole
_NEVER_SHORT = 160  # a type this long is not, even without its namespaces
_LONG = 90
_DEEPEST = 24
_RETURN_TYPE = re.compile(r"^[\w ]+ (?=\w+<)")  # of the function that a lambda belongs to
_SCOPE = re.compile(rf"(?:\b\w++|{ANONYMOUS})::")
_CONSTANT = re.compile(r"(?:\([^()]*\))?(-?\d+)u?l{0,2}")

Shortened = dict[tuple[tuple[str, ...], ...], list[str]]  # by the template arguments of all siblings


def display_names(signatures: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the base name of each signature, and a name for each that differs from all the others."""
    return names_from([parse(signature) for signature in signatures], {})


def names_from(parts: Sequence[Parts], known: Shortened) -> tuple[list[str], list[str]]:
    """Like `display_names`, for signatures that are already taken apart."""
    names, base_names = shorten(parts, known), reveal_all([part.base_name for part in parts])
    for twins in _groups(names):
        for index, name in zip(twins, _tell_twins_apart(names[twins[0]], [parts[i] for i in twins]), strict=True):
            names[index] = name
    names = reveal_all(names)
    while len(set(names)) < len(names):
        for twins in _groups(names):
            for number, index in enumerate(twins, 1):
                names[index] += f" #{number}"
    return base_names, names


def shorten(parts: Sequence[Parts], known: Shortened) -> list[str]:
    """Return each base name with the template arguments that tell it from its siblings, and add those to `known`."""
    names = [part.base_name for part in parts]
    for siblings in _groups(names):
        rows = tuple([tuple(parts[i].template_args) for i in siblings])
        if (shown := known.get(rows)) is None:
            shown = known[rows] = _tightened(_tell_lists_apart(rows, 0))
        for index, arguments in zip(siblings, shown, strict=True):
            if arguments.strip(GAP):
                names[index] += f"<{arguments}>"
    return names


def _groups(keys: Sequence[Hashable], smallest: int = 2) -> list[list[int]]:
    """Return the indexes of equal keys."""
    if smallest > 1 and len(set(keys)) == len(keys):
        return []
    found = defaultdict(list)
    for index, key in enumerate(keys):
        found[key].append(index)
    return [indexes for indexes in found.values() if len(indexes) >= smallest]


def _tightened(lists: list[str]) -> list[str]:
    """Where siblings are still long, drop empty brackets and the commas around gaps, if they can."""
    if max(map(len, lists)) <= _LONG:
        return lists
    tight = [text.replace(f"({GAP})", "").replace(f"{GAP}, ", GAP).replace(f", {GAP}", GAP) for text in lists]
    return tight if len(set(tight)) == len(set(lists)) else lists


def _tell_twins_apart(name: str, twins: list[Parts]) -> list[str]:
    """Tell functions with one name and the same template arguments apart, by scope and then by parameters."""
    scopes = [re.sub(r"^[^<(]*? ", "", twin.scope).removesuffix("::").split("::") for twin in twins]
    if any("<" in twin.scope for twin in twins):
        prefixes = _tell_apart(["::".join(scope) for scope in scopes], 0)
    else:
        distinct = len({tuple(scope) for scope in scopes})
        depth = next(n for n in range(1, max(map(len, scopes)) + 1) if len({tuple(s[-n:]) for s in scopes}) == distinct)
        prefixes = ["::".join(scope[-depth:]) for scope in scopes]
    differ = len(set(prefixes)) > 1
    names = [f"{prefix}::{name}" if differ and prefix else name for prefix in prefixes]
    for overloads in _groups(names):
        rests = [twins[index].rest for index in overloads]
        if len(set(rests)) > 1:
            for index, shown in zip(overloads, _tell_apart(rests, 0), strict=True):
                names[index] += shown
    return names


def _tell_lists_apart(rows: Sequence[Sequence[str]], depth: int) -> list[str]:
    """Shorten lists of arguments: keep the positions that tell them apart, and leave gaps for the others."""
    columns = list(zip_longest(*rows, fillvalue=""))
    kept = _choose_columns(columns, depth)
    shown = [i for i in range(len(columns)) if i in kept or i == 0 or i - 1 in kept]
    cells = [kept[i] if i in kept else [value and GAP for value in columns[i]] for i in shown]
    return [", ".join(filter(None, row)) for row in zip(*cells, strict=True)] or [""] * len(rows)


def _choose_columns(columns: list[tuple[str, ...]], depth: int) -> dict[int, list[str]]:
    """Return the positions to show, with their shortened values."""
    distinct = [set(column) for column in columns]
    widths = {i: max(map(len, values)) for i, values in enumerate(distinct) if len(values) > 1}
    chosen = list(widths)
    if sum(widths.values()) > _ROOMY and len(chosen) > 1:
        chosen, seen, goal = [], 1, len(set(zip(*(columns[i] for i in widths), strict=True)))
        for position in sorted(widths, key=lambda i: widths[i] // 16):  # the shortest first, then from the left
            trial = len(set(zip(*(columns[i] for i in [*chosen, position]), strict=True)))
            if trial > seen:
                chosen, seen = [*chosen, position], trial
            if seen == goal:
                break
        for position in chosen[-2::-1]:  # a later choice can make a long, earlier one needless
            others = [i for i in chosen if i != position]
            if widths[position] > 8 and len(set(zip(*(columns[i] for i in others), strict=True))) == goal:
                chosen = others
    return {position: _tell_apart(columns[position], depth + 1) for position in chosen}


def _tell_apart(values: Sequence[str], depth: int) -> list[str]:
    """Shorten types or constants so that different ones stay different."""
    distinct = list(dict.fromkeys(values))
    goes_on = depth < _DEEPEST
    bare = [value if goes_on and len(value) > _NEVER_SHORT else _bare(value) for value in distinct]
    if max(map(len, bare)) > _SHORT and goes_on:
        bare = _shorten_within(distinct, bare, depth)
    for clash in _groups(bare):
        for index in clash:
            bare[index] = distinct[index]
    return list(map(dict(zip(distinct, bare, strict=True)).__getitem__, values))


def _bare(value: str) -> str:
    """Drop namespaces, and the casts and suffixes of constants."""
    if constant := _CONSTANT.fullmatch(value):
        return constant[1]
    return _SCOPE.sub("", value) if "::" in value else value


def _without_scopes(piece: str) -> str:
    return _RETURN_TYPE.sub("", _SCOPE.sub("", piece))


def _shorten_within(values: list[str], bare: list[str], depth: int) -> list[str]:
    """Among types of one shape, such as `pair<…>::type`, shorten what is in the brackets."""
    split = [split_groups(value) for value in values]
    shape_of = {around: tuple(map(_without_scopes, around)) for around in {around for around, _ in split}}
    shapes = [shape_of[around] for around, _ in split]
    shown = list(bare)
    for alike in _groups(shapes, smallest=1):
        if max(len(bare[index]) for index in alike) <= _SHORT:
            continue
        *openings, ending = shapes[alike[0]]
        built, told = [""] * len(alike), 1
        for number, opening in enumerate(openings):
            lists = [split[index][1][number] for index in alike]
            adds = told < len(alike) and len(set(zip(built, lists, strict=True))) > told
            inner = _tell_lists_apart(lists, depth) if adds else [GAP if items else "" for items in lists]
            built = [before + opening + text for before, text in zip(built, inner, strict=True)]
            told = len(set(built))
        for index, text in zip(alike, built, strict=True):
            shown[index] = text + ending
    return shown
