"""A move of the calculator's slider, against drawing its four charts anew."""

import json
from collections.abc import Iterator

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import kernscope as ks
from benchmarks import Result, best_of

_GOAL = 1 / 5
_ROUNDS = 9
# A kernel, the control to drag and its values. The last fills all 64 slots with single waves: the most to draw.
_DRAGS = (
    ("nbody_forces", "gfx942", 256, "arch_vgprs", range(40, 200, 8)),
    ("transpose", "gfx942", 256, "lds_bytes", range(1024, 41984, 2048)),
    ("transpose", "gfx1100", 32, "lds_bytes", range(100, 2100, 100)),
)


def run() -> Iterator[Result]:
    for name, arch, size, control, values in _DRAGS:
        kernel = ks.example("limiters").kernel(name, arch=arch).launch(size)
        move, redraw = _compare(kernel, control, values)
        yield Result(
            f"Calculator: a move of {control}, {name} on {arch} at {size} threads",
            f"{move * 1e3:.1f} ms against {redraw * 1e3:.0f} ms to redraw the four charts: {move / redraw:.2f}",
            f"at most {_GOAL}",
            move / redraw <= _GOAL,
        )


def _compare(kernel: ks.Kernel, control: str, values: range) -> tuple[float, float]:
    """A move is all that Python does: the model, the charts, the compute unit, the sentences and the message."""
    calculator = kernel.explore()

    def drag() -> None:
        for value in values:
            setattr(calculator, control, value)
            json.dumps(calculator.get_state("_view"))

    def redraw() -> None:
        figure = Figure()
        kernel.plot_occupancy(ax=figure, title=False)
        FigureCanvasAgg(figure).draw()

    times = [(best_of(1, drag) / len(values), best_of(1, redraw)) for _ in range(_ROUNDS)]
    return min(move for move, _ in times), min(whole for _, whole in times)
