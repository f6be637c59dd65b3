import random
import re

import pytest

from kernscope.binary.span import CHUNK, SMALL, Span

NEEDLES = [b"CCOB", b"__CLANG_OFFLOAD_BUNDLE__"]


@pytest.mark.parametrize("before", [0, 1, 12, 23, 24, 26, 29])
def test_a_search_finds_what_lies_across_two_chunks_once(before):
    data = b"CxOx" + bytes(CHUNK - 4 - before) + b"__CLANG_OFFLOAD_BUNDLE__CCCOB_CCOB"
    assert list(Span.of(data).find(NEEDLES)) == [found.start() for found in re.finditer(b"|".join(NEEDLES), data)]


@pytest.mark.parametrize("data", [b"", b"C", b"CCO", b"__CLANG_OFFLOAD_"])
def test_a_search_in_less_than_a_needle_finds_nothing(data):
    assert not list(Span.of(data).find(NEEDLES))


@pytest.mark.parametrize("size", [999, 1000, SMALL + 1000, SMALL + 1001])
def test_a_search_finds_needles_at_any_offset_up_to_both_ends(size):
    pieces = [*NEEDLES, b"CCO", b"__CLANG_OFF", b"C", b"_", b"COB"]
    data = b"CCOB" + b"".join(random.Random(size).choices(pieces, k=size))[: size - 8] + b"CCOB"
    expected = [found.start() for found in re.finditer(b"(?=%b)" % b"|".join(NEEDLES), data)]
    assert list(Span.of(data).find(NEEDLES)) == expected
