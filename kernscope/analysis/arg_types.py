"""The types of arguments without DWARF: from the metadata's type names, and from demangled signatures."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from kernscope.analysis import signatures
from kernscope.formats import c_types
from kernscope.formats.c_types import Type
from kernscope.formats.records import Arg

POINTER_KINDS = ("global_buffer", "dynamic_shared_pointer")
# C++ as LLVM demangles it, and OpenCL. `long` and `wchar_t` follow the host, so they are narrower for Windows.
_SPELLINGS: dict[tuple[Any, ...], str] = {
    ("bool", 1): "bool",
    ("signed", 1): "char, signed char",
    ("signed", 2): "short",
    ("signed", 4): "int",
    ("signed", 8, 4): "long",
    ("signed", 8): "long long",
    ("signed", 4, 2): "wchar_t",
    ("unsigned", 1): "unsigned char, uchar, char8_t",
    ("unsigned", 2): "unsigned short, ushort, char16_t",
    ("unsigned", 4): "unsigned int, uint, char32_t",
    ("unsigned", 8, 4): "unsigned long",
    ("unsigned", 8): "unsigned long long, ulong",
    ("signed", 16): "__int128",
    ("unsigned", 16): "unsigned __int128",
    ("float", 2): "_Float16, half, __half",
    ("float", 4): "float",
    ("float", 8): "double",
    ("bfloat", 2): "__bf16, std::bfloat16_t, __hip_bfloat16, hip_bfloat16",
}
_SCALARS = {name: (form, sizes) for (form, *sizes), names in _SPELLINGS.items() for name in names.split(", ")}
_VECTOR = re.compile(r"([a-z]+)(2|3|4|8|16)|(.+) vector\[(\d{1,4})\]|HIP_vector_type<(.+), (\d)u>|(.+) (complex)")


def parameter_list(signature: str) -> str | None:
    """Return the text between a signature's brackets, or None where it shows none that can be trusted."""
    if ")::" in signature or "const::" in signature:
        # Once a type that is local to a function template is named, such as a lambda, the demangler
        # takes that function's template arguments for the kernel's own, and prints wrong parameters.
        plain = signature.replace("(anonymous namespace)", "")
        if plain.count(">(") > 1 and (")::" in plain or "const::" in plain):
            return None
    head, _, tail = signature.rpartition("(")
    if head[-1:] not in ("", " ") and tail.find(")") == len(tail) - 1 >= 0:  # the usual case, without parsing
        return tail[:-1]
    parameters = signatures.parameters(signature) if head else None
    return None if parameters is None else ", ".join(parameters)


def line_up(parameters: str | None, args: Sequence[Arg]) -> list[str | None]:
    """Return each argument's type. The parameters count only if there is one for each, and none contradicts it."""
    stated = [arg.type for arg in args]
    if not parameters:
        return stated
    explicit = [position for position, arg in enumerate(args) if not arg.hidden]
    names = signatures.split_list(parameters)
    if len(names) != len(explicit):
        return stated
    types = list(stated)
    for name, position in zip(names, explicit, strict=True):
        arg = args[position]
        if not _fits(name, arg.size, arg.kind):
            return stated
        types[position] = arg.type or name
    return types


@lru_cache(maxsize=4096)
def _fits(name: str, size: int, kind: str) -> bool:
    if name in _SCALARS:
        return kind == "by_value" and size in _SCALARS[name][1]
    if name.endswith(("*", "&")) and not name.endswith("::*"):
        return kind in POINTER_KINDS or (size == 4 and " AS" in name)
    return name != "..." and name.count("<") == name.count(">")  # a class that holds one pointer is passed as one


def of_arg(name: str | None, arg: Arg) -> Type:
    """Return what a type's name and the argument's kind say about its bytes."""
    if arg.kind in POINTER_KINDS:
        return c_types.scalar(name, arg.size, "pointer")
    if arg.kind != "by_value":  # images, samplers, pipes and queues are handles
        return c_types.scalar(name, arg.size, "pointer") if arg.size == 8 else Type(name, arg.size)
    if name in _SCALARS and arg.size in _SCALARS[name][1]:
        return c_types.scalar(name, arg.size, _SCALARS[name][0])
    if name and len(name) < 100 and (vector := _VECTOR.fullmatch(name)):
        element, spelled = filter(None, vector.groups())
        count = 2 if spelled == "complex" else int(spelled)
        form, sizes = _SCALARS.get(element, ("opaque", []))
        for size in sizes:
            if arg.size in (size * count, size * (count + (count == 3))):
                return c_types.array(name, c_types.scalar(element, size, form), count, arg.size)
    return Type(name, arg.size)
