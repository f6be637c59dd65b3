"""Hold kernels against limits and a baseline. Exit with 1 if the check fails."""

import argparse
import re
from typing import Any

from kernscope.cli import common

_LAST_LIMIT = re.compile(r"[:,] *(?:--)?([a-z][\w-]*)=([^:,]*)$")


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    parser.add_argument("--max-scratch-bytes", type=int, metavar="N", help="per work-item")
    parser.add_argument("--max-spills", type=int, metavar="N", help="VGPRs and SGPRs together")
    parser.add_argument("--min-occupancy", type=_number, metavar="N", help="waves per SIMD")
    parser.add_argument(
        "--baseline", metavar="FILE", help="a build or a saved table: more spills or scratch, or fewer waves, fail"
    )
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        type=_exception,
        metavar="PATTERN[:LIMIT=N,...]",
        help="an exception, such as 'gemm*:max-spills=5'; may be repeated",
    )
    parser.add_argument(
        "--allow-problem", action="append", metavar="PATTERN", help="let a problem with this file or message pass"
    )
    common.add_selection(parser)
    common.add_launch(parser)
    common.add_worst(parser, 20)
    common.add_format(parser)


def _number(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _exception(text: str) -> tuple[str, dict[str, float | None] | None]:
    """Take limits off the end, since a pattern may hold colons and commas itself."""
    limits: dict[str, float | None] = {}
    while found := _LAST_LIMIT.search(text):
        limits[found[1].replace("-", "_")] = None if found[2].lower() == "none" else _number(found[2])
        text = text[: found.start()]
    return text, limits or None


def run(options: argparse.Namespace) -> int:
    from kernscope import comparing
    from kernscope.analysis import gate

    allow: dict[str, Any] = {}
    for pattern, limits in options.allow:
        allow[pattern] = allow.pop(pattern, {}) | (limits or dict.fromkeys(gate.LIMITS))
    outcome = comparing.judge(
        _open(options.files, options),
        {name: getattr(options, name) for name in gate.LIMITS},
        None if options.baseline is None else _open(options.baseline, options, is_baseline=True),
        allow,
        options.allow_problem,
        options.worst,
    )
    options.status = common.FINE if outcome.passed else common.FINDING
    common.write(options.format, outcome.report, outcome.failures)
    return options.status


def _open(source: Any, options: argparse.Namespace, is_baseline: bool = False) -> Any:
    """A query leaves the baseline whole, or a kernel that has just begun to match it would have no partner."""
    from kernscope import comparing
    from kernscope.analysis import launches, selection
    from kernscope.library import Library

    build = comparing.open_build(source, options.arch)
    if launch := common.launch_of(options):
        build = build.launch(**launch) if isinstance(build, Library) else launches.launch(build, **launch)
    if options.query and not is_baseline:
        build = build[
            selection.by_expression(build.kernels if isinstance(build, Library) else build, options.query, {})
        ]
    return build
