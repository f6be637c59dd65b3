#!/usr/bin/env python3
"""Compile random AMDGPU kernels and record what the compiler says about each.

For every processor, wave size and CU/WGP mode that llc knows, this writes NAME.o (a
relocatable code object) and NAME.s (the same kernels as assembly). expected.csv holds
one row per kernel, read from the comments in the assembly; nothing in it is computed
here. NumAgprs and TotalNumVgprs are only printed for processors with AGPRs; elsewhere
they are recorded as 0 and NumVgprs.

Each Occupancy follows from the code object alone: a workgroup size is either fixed (and
recorded as reqd_workgroup_size) or ranges from 1 to the recorded maximum, and no kernel
has a waves-per-eu attribute. The kernels are for reading, not for running.
"""

from __future__ import annotations

import argparse
import csv
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TRIPLE = "amdgcn-amd-amdhsa"
KIB = 1024
NAMEABLE_VGPRS = 256  # inline assembly cannot name a higher one, even on gfx1250
COMMENT_COLUMNS = (
    "NumVgprs",
    "NumAgprs",
    "TotalNumVgprs",
    "TotalNumSgprs",
    "LDSByteSize",
    "ScratchSize",
    "Occupancy",
)
COLUMNS = (
    "file",
    "kernel",
    "target",
    "wave_size",
    "mode",
    *COMMENT_COLUMNS,
    "min_workgroup_size",
    "max_workgroup_size",
)
AGPR_TARGETS = {"gfx908", "gfx90a", "gfx940", "gfx941", "gfx942", "gfx950", "gfx9-4-generic"}
COMMON_WORKGROUP_SIZES = (32, 64, 64, 128, 192, 256, 256, 256, 320, 512, 768, 1024)


class GridError(Exception):
    """The compiler is missing, failed, or printed something unexpected."""


@dataclass(frozen=True)
class Config:
    """One compilation: a processor, a wave size and a mode ("cu" or "wgp")."""

    target: str
    wave_size: int
    mode: str
    features: str = ""

    @property
    def name(self) -> str:
        return f"{self.target}_w{self.wave_size}_{self.mode}"

    @property
    def max_vgprs(self) -> int:
        return 1024 if self.target.startswith("gfx125") else 256

    @property
    def max_sgprs(self) -> int:
        """Numbered SGPRs a kernel may name, leaving room for VCC and the like."""
        if self.target in ("gfx802", "gfx805"):
            return 88
        return 106 if major_version(self.target) >= 10 else 102

    @property
    def max_lds(self) -> int:
        if self.target.startswith("gfx125"):
            return 320 * KIB
        if self.target == "gfx950":
            return 160 * KIB
        return 32 * KIB if major_version(self.target) == 6 else 64 * KIB


@dataclass(frozen=True)
class Kernel:
    """What one kernel asks for. The compiler's own counts may differ."""

    name: str
    vgprs: int
    agprs: int
    sgprs: int
    uses_vcc: bool
    lds: int
    scratch: int
    fixed_size: bool
    max_size: int

    @property
    def min_size(self) -> int:
        return self.max_size if self.fixed_size else 1


def major_version(target: str) -> int:
    """Return 9 for gfx90a or gfx9-4-generic, 11 for gfx1100 or gfx11-generic."""
    digits = target.removeprefix("gfx")
    return int(digits.split("-")[0] if "-" in digits else digits[:-2])


def run(command: list[str], stdin: str = "") -> str:
    """Run a command and return everything it printed."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    except OSError as error:
        raise GridError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise GridError(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return done.stdout + done.stderr


def list_configs(llc: str) -> Iterator[Config]:
    """Yield every processor, wave size and mode that this llc supports."""
    listing = run([llc, f"-mtriple={TRIPLE}", "-mcpu=help"])
    targets = set(re.findall(r"^\s+(gfx\S+)\s+- Select the", listing, re.MULTILINE))
    if not targets:
        raise GridError(f"{llc} lists no AMDGPU processors")
    for target in sorted(targets, key=lambda name: (major_version(name), name)):
        if major_version(target) < 10:
            yield Config(target, 64, "cu")
        elif target.startswith("gfx125"):
            yield Config(target, 32, "cu")
        else:
            for wave_size in (32, 64):
                for mode, sign in (("wgp", "-"), ("cu", "+")):
                    features = f"+wavefrontsize{wave_size},{sign}cumode"
                    yield Config(target, wave_size, mode, features)


def pick_registers(rng: random.Random, limit: int) -> int:
    """Pick 1..limit, favouring low counts and both sides of a granule boundary."""
    count = rng.randint(1, rng.choice((32, limit // 2, limit)))
    if rng.random() < 0.5:
        count = count // 4 * 4 + rng.choice((0, 1))
    return min(max(count, 1), limit)


def pick_lds(rng: random.Random, limit: int) -> int:
    """Pick 0..limit bytes, favouring sizes at which one more workgroup just fits."""
    roll = rng.random()
    if roll < 0.4:
        return 0
    if roll < 0.7:
        return rng.randint(1, rng.choice((limit // 16, limit // 4, limit)))
    return min(limit // rng.randint(1, 20) + rng.choice((-256, -1, 0, 0, 1)), limit)


def pick_kernel(rng: random.Random, config: Config, index: int) -> Kernel:
    has_agprs = config.target in AGPR_TARGETS and rng.random() < 0.5
    common_size = rng.random() < 0.7
    return Kernel(
        name=f"k{index}",
        vgprs=pick_registers(rng, config.max_vgprs),
        agprs=pick_registers(rng, 256) if has_agprs else 0,
        sgprs=rng.randint(rng.choice((1, 70)), config.max_sgprs),
        uses_vcc=rng.random() < 0.5,
        lds=pick_lds(rng, config.max_lds),
        scratch=4 * rng.randint(1, 256) if rng.random() < 0.1 else 0,
        fixed_size=rng.random() < 0.6,
        max_size=rng.choice(COMMON_WORKGROUP_SIZES) if common_size else rng.randint(1, 1024),
    )


def live_values_ir(vgprs: int) -> list[str]:
    """Return IR that keeps about this many VGPRs live at once."""
    values = [f"%live{i}" for i in range(vgprs // 4 - 1)]
    loads = [f"  {value} = load volatile <4 x i32>, ptr addrspace(1) null" for value in values]
    stores = [f"  store volatile <4 x i32> {value}, ptr addrspace(1) null" for value in values]
    return loads + stores


def kernel_ir(kernel: Kernel) -> str:
    """Return IR that claims the kernel's resources and does nothing else."""
    clobbers = [f"v{min(kernel.vgprs, NAMEABLE_VGPRS) - 1}", f"s{kernel.sgprs - 1}"]
    if kernel.agprs:
        clobbers.append(f"a{kernel.agprs - 1}")
    if kernel.uses_vcc:
        clobbers.append("vcc")
    constraints = ",".join(f"~{{{register}}}" for register in clobbers)

    header = (
        f"define amdgpu_kernel void @{kernel.name}() "
        f'"amdgpu-flat-work-group-size"="{kernel.min_size},{kernel.max_size}"'
    )
    if kernel.fixed_size:
        header += f" !reqd_work_group_size !{{i32 {kernel.max_size}, i32 1, i32 1}}"

    lines = [header + " {"]
    if kernel.scratch:
        lines.append(f"  %stack = alloca [{kernel.scratch} x i8], align 4, addrspace(5)")
        lines.append("  store volatile i32 0, ptr addrspace(5) %stack")
    if kernel.lds:
        lds = f"@{kernel.name}.lds"
        lines.insert(0, f"{lds} = internal addrspace(3) global [{kernel.lds} x i8] undef")
        lines.append(f"  store volatile i8 0, ptr addrspace(3) {lds}")
    if kernel.vgprs > NAMEABLE_VGPRS:
        lines += live_values_ir(kernel.vgprs)
    lines += [f'  call void asm sideeffect "", "{constraints}"()', "  ret void", "}", ""]
    return "\n".join(lines)


def read_comments(assembly: str) -> dict[str, dict[str, int]]:
    """Map each kernel's name to the figures in the comment block that follows it."""
    figures = {}
    parts = re.split(r"^\s*\.amdhsa_kernel (\S+)$", assembly, flags=re.MULTILINE)
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        pairs = re.findall(r"^; (\w+): (\d+)\b", text, re.MULTILINE)
        found = {key: int(value) for key, value in pairs}
        if "NumSgprs" in found:  # the spelling in older releases
            found.setdefault("TotalNumSgprs", found["NumSgprs"])
        found.setdefault("NumAgprs", 0)
        found.setdefault("TotalNumVgprs", found.get("NumVgprs", 0))
        if missing := [key for key in COMMENT_COLUMNS if key not in found]:
            raise GridError(f"no {', '.join(missing)} comment for kernel {name}")
        figures[name] = {key: found[key] for key in COMMENT_COLUMNS}
    return figures


def build(llc: str, config: Config, kernels: list[Kernel], out: Path) -> list[dict[str, object]]:
    """Compile one configuration and return its rows of expected.csv."""
    source = "\n".join(kernel_ir(kernel) for kernel in kernels)
    code_object, assembly = out / f"{config.name}.o", out / f"{config.name}.s"
    command = [llc, f"-mtriple={TRIPLE}", f"-mcpu={config.target}", f"-mattr={config.features}"]
    if config.target.endswith("-generic"):
        command.append("--amdhsa-code-object-version=6")
    run([*command, "-filetype=obj", "-o", str(code_object)], source)
    run([*command, "-filetype=asm", "-o", str(assembly)], source)
    figures = read_comments(assembly.read_text(encoding="utf-8"))
    return [
        {
            "file": code_object.name,
            "kernel": kernel.name,
            "target": config.target,
            "wave_size": config.wave_size,
            "mode": config.mode,
            **figures[kernel.name],
            "min_workgroup_size": kernel.min_size,
            "max_workgroup_size": kernel.max_size,
        }
        for kernel in kernels
    ]


def make_grid(llc: str, seed: int, total: int, out: Path) -> None:
    """Spread `total` kernels evenly over the configurations, at least one each."""
    configs = list(list_configs(llc))
    share, extra = divmod(max(total, len(configs)), len(configs))
    out.mkdir(parents=True, exist_ok=True)
    rows = []
    for position, config in enumerate(configs):
        rng = random.Random(f"{seed}/{config.name}")
        count = share + (position < extra)
        rows += build(llc, config, [pick_kernel(rng, config, i) for i in range(count)], out)
    with (out / "expected.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(f"{len(rows)} kernels in {len(configs)} code objects under {out}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True, help="same number, same kernels")
    parser.add_argument("--out", type=Path, required=True, help="folder to write into")
    parser.add_argument("--llc", default="llc-22", help="compiler to run (default: %(default)s)")
    parser.add_argument("--kernels", type=int, default=2000, help="kernels in all (default: %(default)s)")
    args = parser.parse_args()
    if args.kernels < 1:
        parser.error("--kernels must be at least 1")
    try:
        make_grid(args.llc, args.seed, args.kernels, args.out)
    except (GridError, OSError) as error:
        print(f"make_grid.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
