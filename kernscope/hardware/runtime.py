"""Which target the HIP runtime takes from a bundle. docs/runs-on.md states the rules and their sources."""

from collections.abc import Iterable

from kernscope.errors import UsageError
from kernscope.hardware import targets
from kernscope.hardware.processors import PROCESSORS
from kernscope.hardware.targets import SPIRV, Target

USUAL_FEATURES = {"sramecc": "sramecc+", "xnack": "xnack-"}
EXACT, GENERIC, PORTABLE = range(3)


def device(gpu: str) -> Target:
    """Return the target that a GPU reports. Features that are left out take their usual setting."""
    stated = targets.parse(gpu)
    if not stated.arch.startswith("gfx") or stated.arch.endswith("-generic"):
        raise UsageError(f"{stated.arch} is no GPU that ROCm runs on. Name one such as 'gfx942' or 'MI300X'.")
    for feature in stated.features:
        if stated.arch in PROCESSORS and feature[:-1] not in PROCESSORS[stated.arch].features:
            raise UsageError(f"{stated.arch} has no {feature[:-1]} setting: leave {feature} out of {gpu!r}.")
    return _complete(stated)


def _complete(stated: Target) -> Target:
    if stated.arch not in PROCESSORS:
        return stated
    given = {feature[:-1]: feature for feature in stated.features}
    return Target(stated.arch, tuple((USUAL_FEATURES | given)[name] for name in PROCESSORS[stated.arch].features))


def kinship(gpu: Target, code: Target) -> int | None:
    """Return `EXACT`, `GENERIC` or `PORTABLE`, the runtime's order of preference; None for another GPU's code."""
    generic = PROCESSORS[gpu.arch].generic if gpu.arch in PROCESSORS else None
    return {gpu.arch: EXACT, generic: GENERIC, SPIRV: PORTABLE}.get(code.arch)


def unmet(gpu: Target, code: Target) -> list[str]:
    """Return the features that the code pins and the GPU is not set to."""
    return [feature for feature in code.features if feature not in gpu.features]


def choose(gpu: Target, offered: Iterable[Target]) -> Target | None:
    """Return the target that the runtime takes. Of two that are equally akin, the more specific one."""
    fitting = [code for code in offered if kinship(gpu, code) is not None and not unmet(gpu, code)]
    return min(fitting, key=lambda code: (kinship(gpu, code), -len(code.features)), default=None)


def preference(gpu: str, code: Target) -> int | None:
    """Rank code for a GPU that is known to have run some: the runtime's choice first, then what other settings allow.

    None is for code that the GPU cannot run, with the features that `gpu` states.
    """
    usual = device(gpu)
    akin = kinship(usual, code)
    if akin is None or not targets.parse(gpu).admits(code._replace(arch=usual.arch)):
        return None
    return akin + (PORTABLE + 1) * len(unmet(usual, code))


def stand_ins(gpu: Target) -> list[Target]:
    """Return what `HSA_OVERRIDE_GFX_VERSION` could plausibly make a GPU report: its relatives, the likeliest first.

    Relatives are its own family, and older members of its generic target. Code for one with more registers may ask
    for more than there are, so those come last.
    """
    own = PROCESSORS.get(gpu.arch)
    if own is None:
        return []
    older = list(PROCESSORS)[: list(PROCESSORS).index(own.name)]
    relatives = [
        other
        for name, other in PROCESSORS.items()
        if name != own.name
        and not name.endswith("-generic")
        and (other.family == own.family or (name in older and own.generic and other.generic == own.generic))
    ]
    relatives.sort(key=lambda other: (other.unit().vgpr_file > own.unit().vgpr_file, other.family != own.family))
    return [_complete(Target(other.name, gpu.features)) for other in relatives]


def override_value(arch: str) -> str:
    """Return a processor as `HSA_OVERRIDE_GFX_VERSION` spells it.

    Examples
    --------
    >>> override_value("gfx90a")
    '9.0.10'
    """
    return f"{arch[3:-2]}.{int(arch[-2], 16)}.{int(arch[-1], 16)}"
