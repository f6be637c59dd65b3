"""Cut and alter the samples, and see that kernscope answers each with rows, problems or its own error.

`python -m tests.support.fuzzing FIRST_SEED SECONDS` runs a long campaign, and prints what it finds.
"""

import random
import re
import sys
import time
import traceback
from contextlib import suppress

import kernscope as ks
from kernscope.containers.source import Source
from tests.support import SAMPLES, load_quietly
from tests.support.builders import OBJECT, zipped

FOLDERS = ("hsa", "graphics", "text", "containers", "kpack", "triton")
INPUTS = {
    f"{folder}/{path.parent.name[:4]}-{path.name}": path.read_bytes()
    for folder in FOLDERS
    for path in sorted((SAMPLES / folder).rglob("*"))
    if path.is_file() and path.suffix != ".json"
}
INPUTS["wheel"] = zipped({"a/k.co": OBJECT, "a/k.json": "{}", "b/k.co": OBJECT})
INPUTS["handwritten.s"] = (SAMPLES / "src/handwritten.s").read_bytes()
_WORDS = [
    b"\0" * 8,
    b"\xff" * 8,
    b"\xff\xff\xff\x7f",
    b"\0\0\0\x80",
    b"\1\0\0\0",
    b"\xdc\xff\xff",
    b"\xcf" + b"\xff" * 8,
]
_TOKENS = [
    b"-1",
    b"0",
    b"9" * 30,
    b"4294967295",
    b"0x",
    b"1e9",
    b"[",
    b"{}",
    b"*a",
    b"&a",
    b'"',
    b"x",
    b"",
    b"\xff",
    b"1<<63",
]


def mutate(data, rng):
    data = bytearray(data)
    is_text = b"\0" not in data[:64]
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        if not data:
            break
        # In a binary, what matters lies near bytes that are not zero, and much of it at the two ends.
        at = rng.choice(
            [rng.randrange(len(data))] * 3 + [rng.randrange(min(len(data), 128)), -rng.randrange(1024) % len(data)]
        )
        at = found.start() if (found := re.compile(rb"[^\0]").search(data, at)) else at
        action = rng.random()
        if action < 0.06:
            del data[at:]
        elif (
            is_text
            and action < 0.6
            and (token := re.compile(rb"\b\d\w*" if action < 0.45 else rb"[\w.]+").search(data, at))
        ):
            data[token.start() : token.end()] = rng.choice(_TOKENS)
        elif is_text and action < 0.9:
            lines = data.splitlines(keepends=True)
            line = lines.pop(rng.randrange(len(lines)))
            for _ in range(rng.randrange(3)):
                lines.insert(rng.randrange(len(lines) + 1), line)
            data = bytearray().join(lines)
        else:
            word = rng.choice([*_WORDS, *[rng.randbytes(1)] * 8])
            data[at : at + len(word)] = word
    return bytes(data)


def try_case(name, seed):
    """Load one mutant, and ask for its tables and texts. Return whether it loaded."""
    rng = random.Random(f"{name} {seed}")
    try:
        lib = load_quietly(
            Source("mutant", data=mutate(INPUTS[name], rng)), arch=rng.choice([None, None, None, "gfx942"])
        )
    except ks.KernscopeError as error:
        assert "mutant" in str(error)
        return False
    assert set(lib.problems["file"]) <= {"mutant"}
    views = [lambda: repr(lib), lambda: lib.args, lambda: lib.descriptors, lambda: lib.runs_on("gfx942")]
    if len(lib):
        k = lib.kernel(rng.randrange(len(lib)))
        views += [k.summary, k.layout, k.explain, k.descriptor, k.directives, k.c_struct, k.packed_layout]
        views += [k.best_workgroup_sizes, lambda: k.layout(members=True), lambda: repr(ks.diff(lib, lib))]
    for view in rng.sample(views, 2):
        with suppress(ks.KernscopeError):
            view()
    return True


def campaign(seed, seconds):
    end, cases, slowest, seen = time.monotonic() + seconds, 0, 0.0, set()
    while time.monotonic() < end:
        for name in INPUTS:
            start = time.process_time()
            try:
                try_case(name, seed)
            except Exception as error:
                where = traceback.extract_tb(error.__traceback__)[-1][:2]
                if where not in seen:
                    seen.add(where)
                    print(name, seed, traceback.format_exc(limit=-4), flush=True)
            cases, slowest = cases + 1, max(slowest, time.process_time() - start)
        seed += 1
    print(f"{cases:,} cases, {len(seen)} distinct failures, the slowest {slowest:.2f} s")


if __name__ == "__main__":
    campaign(int(sys.argv[1]), float(sys.argv[2]))
