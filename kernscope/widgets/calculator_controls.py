"""What the calculator offers for each GPU, and what it says of the kernel that it began from."""

from typing import Any

from kernscope.analysis import findings, summary
from kernscope.analysis.case import RESOURCES, Case, Row, records_lds, records_sgprs
from kernscope.analysis.what_if import Figures
from kernscope.hardware.processors import MAX_WORKGROUP_SIZE, NAMEABLE_VGPRS, PROCESSORS
from kernscope.hardware.products import PRODUCTS
from kernscope.text import count, listing, printable

_LDS_STEP = 256  # divides every processor's granule, so a slider can stop at each step of occupancy


def choices(figures: Figures) -> dict[str, Any]:
    """Return the menus, and the range of each slider that the GPU has a use for."""
    processor = figures.processor
    ranges = {
        "arch_vgprs": (0, NAMEABLE_VGPRS if processor.agprs else processor.max_vgprs, 1),
        "agprs": (0, NAMEABLE_VGPRS if processor.agprs else 0, 1),
        "sgprs": (0, processor.max_sgprs, 1),
        "lds_bytes": (0, processor.max_lds, _LDS_STEP),
        "dynamic_lds_bytes": (0, processor.max_lds, _LDS_STEP),
        "workgroup_size": (figures.wave_size, MAX_WORKGROUP_SIZE, figures.wave_size),
    }
    return {
        "gpus": _gpus_by_family(),
        "wave_sizes": processor.wave_sizes,
        "has_wgp": processor.has_wgp,
        "sliders": {
            name: {"min": low, "max": high, "step": step} for name, (low, high, step) in ranges.items() if high
        },
    }


def _gpus_by_family() -> dict[str, list[tuple[str, str]]]:
    menu: dict[str, list[tuple[str, str]]] = {}
    for name in summary.in_order(list(PROCESSORS)):
        products = ", ".join(product.name for product in PRODUCTS if product.processor == name)
        menu.setdefault(PROCESSORS[name].family, []).append((name, f"{name}: {products}" if products else name))
    return menu


def describe_origin(row: Row, start: Figures) -> str:
    """Name the kernel, and say where the controls are not the whole truth about it."""
    sentences = [f"Began at {summary.kernel_title(row)}: {findings.occupancy_in_words(row)}."]
    begins = {"vgpr": start.vgprs, "sgpr": start.sgprs}
    padded = {name: share.used for name, share in Case.of(row).shares().items() if share.padding}
    if free := [RESOURCES[name] for name, used in padded.items() if begins[name] == used]:
        sentences.append(f"{listing(free)} start as used, without the compiler's padding.")
    if costly := [f"{RESOURCES[name]} ({used} used)" for name, used in padded.items() if begins[name] != used]:
        sentences.append(f"{listing(costly)} start as padded, because that is what binds.")
    if row["vgpr_spills"]:
        sentences.append(f"It also spills {count(row['vgpr_spills'], 'VGPR')}.")
    if row["uses_dynamic_lds"] and row["dynamic_lds_bytes"] is None:
        sentences.append("It uses dynamic LDS of unknown size: set that below.")
    if not records_lds(row):
        sentences.append("The file does not record its LDS.")
    if not records_sgprs(row):
        sentences.append("The file does not record its SGPRs.")
    return printable(" ".join(sentences))
