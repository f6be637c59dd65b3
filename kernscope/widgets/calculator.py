"""The occupancy calculator: controls, four step charts, one compute unit, and the working."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import anywidget
import pandas as pd
import traitlets
from matplotlib.figure import Figure

from kernscope import columns
from kernscope.analysis import explain, occupancy, selection, what_if
from kernscope.analysis.case import Case, Row
from kernscope.analysis.what_if import Figures
from kernscope.errors import UsageError
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE, PROCESSORS
from kernscope.hardware.targets import find_processor
from kernscope.plots import style
from kernscope.plots.compute_unit import ComputeUnit
from kernscope.plots.occupancy import START_COLOUR, StepCharts, four_panels
from kernscope.report import Block, Point, Report
from kernscope.text import count, show
from kernscope.widgets import calculator_controls
from kernscope.widgets.markup import static
from kernscope.widgets.moving import MovingPicture

_CONTROLS = [field.name for field in fields(Figures)]
_AMOUNTS = ("arch_vgprs", "agprs", "sgprs", "lds_bytes", "dynamic_lds_bytes", "workgroup_size")


class Calculator(anywidget.AnyWidget):
    """Move a kernel's figures and see its occupancy follow. Every control is an attribute that Python can set.

    Attributes
    ----------
    arch, arch_vgprs, agprs, sgprs, lds_bytes, dynamic_lds_bytes, workgroup_size, wave_size, wgp_mode
        The controls, with the meanings that they have in `kernscope.occupancy`.
    vgprs
        The total of VGPRs and AGPRs.
    occupancy, limiter, compiler_occupancy, table
        The result.
    """

    _esm = static("tooltip.js", "calculator.js")
    _css = static("common.css", "calculator.css")

    arch = traitlets.Unicode().tag(sync=True)
    arch_vgprs = traitlets.Any().tag(sync=True)
    agprs = traitlets.Any().tag(sync=True)
    sgprs = traitlets.Any().tag(sync=True)
    lds_bytes = traitlets.Any().tag(sync=True)
    dynamic_lds_bytes = traitlets.Any().tag(sync=True)
    workgroup_size = traitlets.Any().tag(sync=True)
    wave_size = traitlets.Any().tag(sync=True)
    wgp_mode = traitlets.Bool().tag(sync=True)

    _setup = traitlets.Dict().tag(sync=True)  # what changes with the GPU, wave size or mode
    _view = traitlets.Dict().tag(sync=True)  # what changes with every move

    def __init__(self, start: Figures, origin: Row | None = None) -> None:
        self._start, self._origin, self._figures = start, origin, start
        self._origin_case = Case.of(origin) if origin else None
        self._is_settling = True
        super().__init__(**vars(start))
        self._settle(start)
        self.observe(self._on_change, _CONTROLS)
        self.on_msg(lambda *message: self.reset())

    @property
    def vgprs(self) -> int:
        """What a wave needs of the VGPR file, AGPRs included."""
        return self._figures.vgprs

    @vgprs.setter
    def vgprs(self, total: int) -> None:
        self._settle(self._figures.with_vgprs(_one_number("vgprs", total)))

    @property
    def occupancy(self) -> float:
        """Waves per SIMD that the hardware holds."""
        return self._row["occupancy"]

    @property
    def limiter(self) -> str:
        """What binds: "none", "workgroup_size", "lds", "vgpr" or "sgpr"."""
        return self._row["limiter"]

    @property
    def compiler_occupancy(self) -> int:
        """The figure that LLVM 22 would print."""
        return self._row["compiler_occupancy"]

    @property
    def table(self) -> pd.DataFrame:
        """The present figures and their result, as one row with the columns of `kernels`."""
        known = {name: value for name, value in self._row.items() if value is not None and name in columns.KERNELS}
        return pd.DataFrame(
            {name: pd.array([known[name]], spec.dtype) for name, spec in columns.KERNELS.items() if name in known}
        )

    def explain(self) -> Report:
        """Return the working for the present figures."""
        return Report(f"{explain.verdict(self._row)}, on {self.arch}", self._working())

    def reset(self) -> None:
        """Go back to where it began."""
        self._settle(self._start)

    @traitlets.validate("arch")
    def _check_arch(self, proposal: Any) -> str:
        return find_processor(proposal.value).name

    @traitlets.validate(*_AMOUNTS, "wave_size", "wgp_mode")
    def _check_figure(self, proposal: Any) -> Any:
        name, value = proposal.trait.name, proposal.value
        if self._is_settling:
            return value
        if name != "wgp_mode":
            value = _one_number(name, value)
        replace(self._figures.on(PROCESSORS[self.arch]), **{name: value}).check()
        return value

    def _on_change(self, change: Any) -> None:
        """Take every control that differs at once: the page may send several in one message."""
        if not self._is_settling:
            changed = {name: getattr(self, name) for name in _CONTROLS}
            changed = {name: value for name, value in changed.items() if value != getattr(self._figures, name)}
            if changed:
                self._settle(replace(self._figures.on(PROCESSORS[self.arch]), **changed))

    def _settle(self, figures: Figures) -> None:
        before, self._figures = self._figures, figures
        self._row = self._evaluate()
        case = Case.of(self._row)
        self._is_settling = True
        try:
            with self.hold_sync():
                for name, value in vars(figures).items():
                    setattr(self, name, value)
                pictures = _pictures(figures.hardware, self._origin_case, figures.hardware == self._start.hardware)
                if not self._setup or before.hardware != figures.hardware:
                    self._set_up(pictures)
                self._view = {
                    "verdict": explain.verdict(self._row),
                    "aside": self._aside(),
                    "colour": style.LIMITER_COLOURS[self.limiter],
                    "moved": figures != self._start,
                    "shapes": [picture.shapes(case) for picture in pictures],
                    "working": Report("", self._working()).to_html(),
                }
        finally:
            self._is_settling = False

    def _keeps_bound(self) -> bool:
        """A size that the kernel does not allow stands for a new build, unless it began with that launch."""
        size = self._figures.workgroup_size
        return bool(self._origin_case and (size == self._start.workgroup_size or self._origin_case.allows(size)))

    def _evaluate(self) -> Row:
        """Without a kernel's bound, the compiler's figure is for a build for this size, and any other is open."""
        inputs = self._figures.inputs()
        if self._origin and self._origin["compiler_occupancy"] is not None and self._keeps_bound():
            return what_if.evaluate([inputs | what_if.launch_rules(self._origin)])[0]
        row = what_if.evaluate([inputs | {"required_workgroup_size": self._figures.workgroup_size}])[0]
        del row["required_workgroup_size"]
        return row

    def _working(self) -> list[Block]:
        blocks = explain.reasoning(self._row)
        if self._origin and not self._keeps_bound() and self._figures.workgroup_size <= MAX_WORKGROUP_SIZE:
            size = count(self._figures.workgroup_size, "thread")
            return [Point("This needs a new build:", f"the kernel as it is does not allow {size}."), *blocks]
        return blocks

    def _aside(self) -> str:
        notes = [] if self.compiler_occupancy == self.occupancy else [f"LLVM 22 prints {self.compiler_occupancy}"]
        if self._figures.agprs:
            notes.append(f"a wave takes {count(self.vgprs, 'VGPR')} with its AGPRs")
        if self._origin and self._figures != self._start:
            notes.append(f"began at {show(self._origin['occupancy'])}")
        return "; ".join(notes)

    def _set_up(self, pictures: list[MovingPicture]) -> None:
        self._setup = calculator_controls.choices(self._figures) | {
            "frames": [picture.frame for picture in pictures],
            "start": vars(self._start) if self._origin else None,
            "start_colour": START_COLOUR,
            "origin": calculator_controls.describe_origin(self._origin, self._start) if self._origin else "",
        }

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Where no widget runs, as in an exported notebook, show the working."""
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        report = self.explain()
        return data | {"text/plain": report.to_text(), "text/html": report.to_html()}, metadata


@lru_cache(maxsize=4)
def _pictures(hardware: tuple[str, int, bool], origin: Case | None, is_at_home: bool) -> list[MovingPicture]:
    """Calculators share their figures: ipywidgets keeps every widget alive, and with it all that the widget holds."""
    arch, wave_size, wgp_mode = hardware
    idle = Case(PROCESSORS[arch], wave_size, wgp_mode, 0, 0, 0, 0, 0, wave_size)

    def charts(figure: Figure) -> Callable[[Case], Any]:
        drawn = StepCharts(four_panels(figure, height=1.6, top=0.25), idle)
        if origin:
            drawn.mark_start(origin, with_height=is_at_home)
        return drawn.update

    return [MovingPicture(charts), MovingPicture(lambda figure: ComputeUnit(figure, idle, top=0).update)]


def calculator(
    arch: str = "gfx942",
    vgprs: int | None = None,
    sgprs: int = 32,
    lds_bytes: int = 0,
    workgroup_size: int = occupancy.USUAL_SIZE,
    *,
    arch_vgprs: int | None = None,
    agprs: int | None = None,
    dynamic_lds_bytes: int = 0,
    wave_size: int | None = None,
    wgp_mode: bool = True,
) -> Calculator:
    """Return the occupancy calculator. It needs no file, and starts from figures as `kernscope.occupancy` takes them.

    Examples
    --------
    >>> calc = calculator("MI300X", vgprs=64)
    >>> calc.vgprs += 1
    >>> calc.occupancy, calc.limiter
    (7.0, 'vgpr')
    """
    if vgprs is None and arch_vgprs is None:
        vgprs, arch_vgprs = (32, None) if agprs is None else (None, 32)
    table = occupancy.occupancy(
        arch,
        vgprs,
        sgprs,
        lds_bytes,
        workgroup_size,
        arch_vgprs=arch_vgprs,
        agprs=agprs,
        dynamic_lds_bytes=dynamic_lds_bytes,
        wave_size=wave_size,
        wgp_mode=wgp_mode,
    )
    if len(table) != 1:
        raise UsageError("The calculator takes one value for each figure. kernscope.occupancy() takes arrays.")
    row: Row = {"required_workgroup_size": None, **selection.row_of(table, 0)}
    start = Figures.of(row)
    if arch_vgprs is not None:
        replace(start, arch_vgprs=row["arch_vgprs"], agprs=row["agprs"]).check()
    return Calculator(start)


def calculator_for(row: Row) -> Calculator:
    """Return the calculator, starting from a row of `kernels`. Raises `NotRecordedError` if it has no occupancy."""
    return Calculator(Figures.of(row), row)


def _one_number(name: str, given: Any) -> int:
    values = occupancy.whole_numbers(name, given, least=int(name == "workgroup_size"))
    if values.ndim:
        raise UsageError(f"The calculator's {name} is one number. kernscope.occupancy() takes arrays.")
    return int(values)
