"""Helpers that tests share."""

import warnings
from pathlib import Path

import kernscope as ks

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests" / "samples"


def load_quietly(source, **options):
    """Load input that is expected to have problems."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ks.KernscopeWarning)
        return ks.load(source, **options)


def sample(name, **options):
    return load_quietly(SAMPLES / name, **options)
