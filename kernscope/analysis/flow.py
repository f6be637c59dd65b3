"""Which instructions lie in loops. A backward branch does not tell: compilers also use those for cold blocks."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

Graph = Mapping[int, Sequence[int]]


def loop_depths(length: int, jumps: Mapping[int, int], stops: Collection[int]) -> np.ndarray:
    """Return how many loops enclose each instruction.

    Parameters
    ----------
    length
        The number of instructions.
    jumps
        For each branch, the position of its target.
    stops
        The positions after which execution never falls through.

    Examples
    --------
    >>> loop_depths(5, {2: 2, 3: 1}, [4]).tolist()
    [0, 1, 2, 1, 0]
    """
    starts = sorted({0, *jumps.values(), *(at + 1 for at in (*jumps, *stops))} - {length})
    ends = dict(zip(starts, [*starts[1:], length], strict=True))
    graph = {
        start: ([] if end - 1 in stops or end == length else [end]) + ([jumps[end - 1]] if end - 1 in jumps else [])
        for start, end in ends.items()
    }
    depths = np.zeros(length, np.int64)
    pending = [graph]
    while pending:  # a loop's inner loops are the cycles that are left without its header
        graph = pending.pop()
        for header, *body in _cycles(graph):
            inside = set(body)
            for start in (header, *body):
                depths[start : ends[start]] += 1
            pending.append({start: [to for to in graph[start] if to in inside] for start in body})
    return depths


def _cycles(graph: Graph) -> Iterator[list[int]]:
    """Yield each strongly connected component that holds a cycle, its header first (Tarjan's algorithm)."""
    number: dict[int, int] = {}  # a block's place on the stack; past any place, once its component is out
    lowest: dict[int, int] = {}
    stack: list[int] = []
    for root in graph:
        path = [] if root in number else [(root, iter(graph[root]))]
        while path:
            block, successors = path[-1]
            if block not in number:
                number[block] = lowest[block] = len(stack)
                stack.append(block)
            following = next((to for to in successors if to not in number), None)
            if following is not None:
                path.append((following, iter(graph[following])))
                continue
            path.pop()
            lowest[block] = min([lowest[block], *(lowest[to] for to in graph[block])])
            if lowest[block] == number[block]:
                component, stack[number[block] :] = stack[number[block] :], []
                lowest.update(dict.fromkeys(component, len(graph)))
                if len(component) > 1 or block in graph[block]:
                    yield component
