"""Turn names from a binary into identifiers that are valid, and harmless, in C, C++ and Python."""

import keyword
import re
from collections.abc import Sequence

_LONGEST = 63
_C = """
    alignas alignof and_eq asm auto bitand bitor bool case catch char co_await co_return co_yield compl concept
    const const_cast consteval constexpr constinit contract_assert decltype default delete do double dynamic_cast
    enum explicit export extern false float friend goto inline int long mutable namespace new noexcept not_eq
    nullptr operator or_eq private protected public register reinterpret_cast requires restrict short signed sizeof
    static static_assert static_cast struct switch template this thread_local throw true typedef typeid typename
    typeof typeof_unqual union unsigned using virtual void volatile xor xor_eq
"""
_MACROS = "NULL EOF errno stdin stdout stderr offsetof unreachable linux unix i386"
_CTYPES = "from_address from_buffer from_buffer_copy from_param in_dll mro"
_RESERVED = {*_C.split(), *_MACROS.split(), *_CTYPES.split(), *keyword.kwlist}
# What <stdint.h> and <stddef.h> define, or may.
_FROM_HEADERS = re.compile(
    r"(u?int\w*|size|ptrdiff|wchar|char\d+|nullptr|max_align)_t"
    r"|(U?INT\w*|SIZE|PTRDIFF|SIG_ATOMIC|WCHAR|WINT)_(MAX|MIN|C|WIDTH)"
)


def identifier(name: str, otherwise: str) -> str:
    """Keep ASCII letters, digits and single underscores. None leads, so such names are free for padding."""
    word = re.sub(r"[^A-Za-z0-9]+", "_", name).lstrip("_")[:_LONGEST]
    if word.endswith("_") and not name.endswith("_"):
        word = word[:-1]
    if not word:
        return otherwise
    if word[0].isdigit():
        return f"n{word}"
    return f"{word}_" if word in _RESERVED or _FROM_HEADERS.fullmatch(word) else word


def distinct(names: Sequence[str | None], placeholders: Sequence[str]) -> list[str]:
    """Return a different identifier for each name. Those that need no change keep theirs; repeats get _2, _3."""
    words = [identifier(name or "", placeholder) for name, placeholder in zip(names, placeholders, strict=True)]
    owner: dict[str, int] = {}
    for index in sorted(range(len(words)), key=lambda index: words[index] != names[index]):
        owner.setdefault(words[index], index)
    repeats = dict.fromkeys(words, 1)
    for index, word in enumerate(words):
        while owner.setdefault(words[index], index) != index:
            repeats[word] += 1
            words[index] = f"{word.rstrip('_')}_{repeats[word]}"
    return words


def comment(text: str) -> str:
    """Keep only characters that cannot end a C comment, continue its line, or form a trigraph."""
    return re.sub(r"[^A-Za-z0-9_ :<>,*&()\[\].'|+-]", "_", text)
