"""GPUs by the names that they are sold under. Compute units are from AMD's published specifications."""

import re
from typing import NamedTuple


class Product(NamedTuple):
    name: str
    processor: str
    compute_units: int  # of one device as the runtime sees it: an MI250 is two. RDNA has half as many WGPs
    aliases: tuple[str, ...] = ()


PRODUCTS = (
    Product("MI6", "gfx803", 36),
    Product("MI8", "gfx803", 64),
    Product("MI25", "gfx900", 64),
    Product("MI50", "gfx906", 60),
    Product("MI60", "gfx906", 64),
    Product("MI100", "gfx908", 120),
    Product("MI210", "gfx90a", 104),
    Product("MI250", "gfx90a", 104),
    Product("MI250X", "gfx90a", 110),
    Product("MI300A", "gfx942", 228),
    Product("MI300X", "gfx942", 304),
    Product("MI325X", "gfx942", 304),
    Product("MI350X", "gfx950", 256),
    Product("MI355X", "gfx950", 256),
    Product("Radeon VII", "gfx906", 60),
    Product("PRO W5500", "gfx1012", 22),
    Product("RX 6800", "gfx1030", 60),
    Product("RX 6800 XT", "gfx1030", 72),
    Product("RX 6900 XT", "gfx1030", 80),
    Product("RX 6950 XT", "gfx1030", 80),
    Product("PRO W6800", "gfx1030", 60),
    Product("PRO V620", "gfx1030", 72),
    Product("RX 6700", "gfx1031", 36),
    Product("RX 6700 XT", "gfx1031", 40),
    Product("RX 6750 XT", "gfx1031", 40),
    Product("RX 6600", "gfx1032", 28),
    Product("RX 6600 XT", "gfx1032", 32),
    Product("RX 6650 XT", "gfx1032", 32),
    Product("PRO W6600", "gfx1032", 28),
    Product("RX 7900 GRE", "gfx1100", 80),
    Product("RX 7900 XT", "gfx1100", 84),
    Product("RX 7900 XTX", "gfx1100", 96),
    Product("PRO W7800", "gfx1100", 70),
    Product("PRO W7900", "gfx1100", 96),
    Product("RX 7700", "gfx1101", 40),
    Product("RX 7700 XT", "gfx1101", 54),
    Product("RX 7800 XT", "gfx1101", 60),
    Product("PRO W7700", "gfx1101", 48),
    Product("PRO V710", "gfx1101", 54),
    Product("RX 7600", "gfx1102", 32),
    Product("Radeon 780M", "gfx1103", 12),
    Product("Radeon 890M", "gfx1150", 16, ("Strix Point",)),
    Product("Radeon 8060S", "gfx1151", 40, ("Strix Halo",)),
    Product("Radeon 860M", "gfx1152", 8),
    Product("RX 9060", "gfx1200", 28),
    Product("RX 9060 XT", "gfx1200", 32),
    Product("RX 9070 GRE", "gfx1201", 48),
    Product("RX 9070", "gfx1201", 56),
    Product("RX 9070 XT", "gfx1201", 64),
    Product("AI PRO R9600D", "gfx1201", 48),
    Product("AI PRO R9700", "gfx1201", 64),
)


def _key(name: str) -> str:
    return re.sub(r"amd|instinct|radeon|graphics|rx|ai|pro|[^a-z0-9]", "", name.lower())


_BY_KEY = {_key(name): product for product in PRODUCTS for name in (product.name, *product.aliases)}


def find_product(name: str) -> Product | None:
    """Return the product of that name, however it is spaced and with or without "AMD Radeon" and the like."""
    return _BY_KEY.get(_key(name))
