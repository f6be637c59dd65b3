"""The assembler's integer expressions, over symbols that may be defined later in the file."""

import operator
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from kernscope import limits
from kernscope.formats.directives import extra_sgprs
from kernscope.hardware import occupancy
from kernscope.hardware.processors import Processor

_TOKEN = re.compile(r'"[^"]*"|[\w.$@]+|<<|>>|[=!<>]=|&&|\|\||\S')
_INT64 = 1 << 63


def _divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _compare(test: Callable[[int, int], bool]) -> Callable[[int, int], int]:
    return lambda left, right: -test(left, right)  # true is -1


# GNU as's precedence, which is not C's: the bitwise operators bind tighter than + and -.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda left, right: int(bool(left or right))),
    "&&": (2, lambda left, right: int(bool(left and right))),
    "==": (3, _compare(operator.eq)),
    "!=": (3, _compare(operator.ne)),
    "<": (3, _compare(operator.lt)),
    "<=": (3, _compare(operator.le)),
    ">": (3, _compare(operator.gt)),
    ">=": (3, _compare(operator.ge)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "|": (5, operator.or_),
    "&": (5, operator.and_),
    "^": (5, operator.xor),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda left, right: left - right * _divide(left, right)),
    "<<": (6, lambda left, right: left << (right & 63)),
    ">>": (6, lambda left, right: left % (2 * _INT64) >> (right & 63)),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}
# An unknown symbol or function, a wrong count of arguments, division by zero, or text that is no expression.
_FAILURES = (LookupError, TypeError, ArithmeticError, ValueError, RecursionError)

Value = int | str  # a number, or an expression that has to wait for the end of the file


class Symbols:
    """The symbols of one file. What cannot be worked out is None, which covers a symbol that refers to itself."""

    def __init__(self, processor: Processor | None) -> None:
        self._known: dict[str, int | None] = {}
        self._waiting: dict[str, str] = {}
        self._depth = 0
        self._functions: dict[str, Callable[..., Any]] = {
            "max": lambda *values: max(values),
            "min": lambda *values: min(values),
            "or": lambda *values: reduce(operator.or_, values),
            "alignto": occupancy.round_up,
        }
        if processor:
            self._functions |= {name: partial(function, processor) for name, function in _OF_PROCESSOR.items()}

    def define(self, name: str, expression: str) -> None:
        value = self.early(expression)
        self._known.pop(name, None)
        if isinstance(value, int):
            self._known[name] = value
        else:
            self._waiting[name] = value

    def early(self, expression: str) -> Value:
        """Evaluate with the symbols so far, as they may be redefined below."""
        value = self._evaluate(expression, self._known.__getitem__)
        return expression if value is None else value

    def final(self, value: Value | None) -> int | None:
        """Evaluate with all the file's symbols."""
        return self._evaluate(value, self._resolve) if isinstance(value, str) else value

    def _resolve(self, name: str) -> int | None:
        if name not in self._known and self._depth < limits.TEXT_DEPTH:
            self._known[name] = None
            self._depth += 1
            self._known[name] = self.final(self._waiting.get(name))
            self._depth -= 1
        return self._known[name]

    def _evaluate(self, expression: str, look_up: Callable[[str], int | None]) -> int | None:
        if len(expression) < 10 and expression.isdecimal() and (expression[0] != "0" or expression == "0"):
            return int(expression)
        tokens = ["", *reversed(_TOKEN.findall(expression))]
        try:
            value = self._binary(tokens, look_up, 1)
        except _FAILURES:
            return None
        return value if tokens == [""] else None

    def _binary(self, tokens: list[str], look_up: Callable[[str], int | None], least: int) -> int:
        value = self._operand(tokens, look_up)
        while tokens[-1] in _BINARY and _BINARY[tokens[-1]][0] >= least:
            precedence, apply = _BINARY[tokens.pop()]
            value = _wrap(apply(value, self._binary(tokens, look_up, precedence + 1)))
        return value

    def _operand(self, tokens: list[str], look_up: Callable[[str], int | None]) -> int:
        token = tokens.pop()
        if token in _UNARY:
            return _wrap(_UNARY[token](self._operand(tokens, look_up)))
        if token == "(":
            (value,) = self._arguments(tokens, look_up)
            return value
        if token[0].isdigit():
            return _wrap(int(token, 8 if token[0] == "0" and token.isdigit() else 0))
        if tokens[-1] == "(":
            tokens.pop()
            return _wrap(self._functions[token](*self._arguments(tokens, look_up)))
        return _wrap(look_up(token.strip('"')))

    def _arguments(self, tokens: list[str], look_up: Callable[[str], int | None]) -> list[int]:
        values = [self._binary(tokens, look_up, 1)]
        while (token := tokens.pop()) == ",":
            values.append(self._binary(tokens, look_up, 1))
        if token != ")":
            raise ValueError(token)
        return values


def _wrap(value: Any) -> int:
    return (int(value) + _INT64) % (2 * _INT64) - _INT64


def _occupancy(processor: Processor, slots: int, granule: int, file: int, generation: int, *rest: int) -> int:
    """LLVM passes the processor's figures, the occupancy that LDS allows, and the registers."""
    start, sgprs, vgprs = rest[-3:]
    if min(slots, granule, file) < 1 or max(slots, granule, file, sgprs, vgprs) >= 1 << 24:
        raise ValueError(slots)
    unit = processor.unit()._replace(slots=slots, vgpr_granule=granule, vgpr_file=file)
    return min(start, int(occupancy.compiler_occupancy(unit, vgprs, sgprs, 0, 1, 1)))


def _total_vgprs(processor: Processor, agprs: int, vgprs: int) -> int:
    return occupancy.total_vgprs(processor, vgprs, agprs)


def _extra_sgprs(processor: Processor, *uses: int) -> int:
    return extra_sgprs(processor, *map(bool, uses))


def _prefetch_size(processor: Processor, size: int) -> int:
    return min(-(-size // 128), 255 if processor.generation >= 12 else 63)


_OF_PROCESSOR: dict[str, Callable[..., int]] = {
    "totalnumvgprs": _total_vgprs,
    "extrasgprs": _extra_sgprs,
    "instprefsize": _prefetch_size,
    "occupancy": _occupancy,
}
