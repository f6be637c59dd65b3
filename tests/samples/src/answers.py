"""Write expected.csv and README.md's answer tables from what LLVM's tools print.

Usage: answers.py SAMPLES_DIR LISTINGS_DIR
This trusts its input and is no model for a real reader.
"""

import csv
import json
import re
import struct
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import msgpack
import yaml

SAMPLES, LISTINGS = map(Path, sys.argv[1:])
CSV_COLUMNS = ["file", "symbol", "arch", "vgprs", "sgprs", "scratch_bytes", "lds_bytes", "kernarg_bytes"]
README_COLUMNS = {
    "file": "file",
    "symbol": "symbol",
    "arch": "arch",
    "vgprs": "VGPRs",
    "agprs": "AGPRs",
    "sgprs": "SGPRs",
    "scratch_bytes": "scratch",
    "lds_bytes": "LDS",
    "kernarg_bytes": "kernarg",
    "vgpr_spills": "V spills",
    "sgpr_spills": "S spills",
    "wave": "wave",
    "more": "more",
}
MARK = "<!-- Everything below is written by build.sh. -->\n"
# column: (V3+ key, V2 key, amd_kernel_code_t field)
HSA_KEYS = {
    "vgprs": (".vgpr_count", "NumVGPRs", "workitem_vgpr_count"),
    "agprs": (".agpr_count", None, None),
    "sgprs": (".sgpr_count", "NumSGPRs", "wavefront_sgpr_count"),
    "scratch_bytes": (".private_segment_fixed_size", "PrivateSegmentFixedSize", "workitem_private_segment_byte_size"),
    "lds_bytes": (".group_segment_fixed_size", "GroupSegmentFixedSize", "workgroup_group_segment_byte_size"),
    "kernarg_bytes": (".kernarg_segment_size", "KernargSegmentSize", "kernarg_segment_byte_size"),
    "vgpr_spills": (".vgpr_spill_count", "NumSpilledVGPRs", None),
    "sgpr_spills": (".sgpr_spill_count", "NumSpilledSGPRs", None),
    "wave": (".wavefront_size", "WavefrontSize", None),
}


def llvm(tool, *args):
    return subprocess.check_output([f"/usr/lib/llvm-22/bin/{tool}", *map(str, args)], text=True)


def find(pattern, text):
    match = re.search(pattern, text, re.M)
    return match and match[1]


def number(label, text):
    value = find(rf"{label}\s+(\d+)(?: |$)", text)
    return value and int(value)


def elf_arch(path):
    return find(r"Flags:\s+0x\w+, ([\w-]+)", llvm("llvm-readelf", "-h", path))


def metadata_rows(text):
    for body in re.findall(r"^\s*---\n(.*?)^\s*\.\.\.$", text, re.M | re.S):
        document = yaml.safe_load(textwrap.dedent(body))
        for kernel in document.get("amdhsa.kernels", []):
            yield {
                "symbol": kernel[".symbol"].removesuffix(".kd"),
                "more": "dynamic stack" if kernel.get(".uses_dynamic_stack") else "",
                **{column: kernel.get(keys[0]) for column, keys in HSA_KEYS.items()},
            }
        for kernel in document.get("Kernels", []):
            yield {
                "symbol": kernel["Name"],
                **{column: kernel["CodeProps"].get(keys[1], 0) for column, keys in HSA_KEYS.items() if keys[1]},
            }
        for pipeline in document.get("amdpal.pipelines", []):
            for stage, shader in pipeline[".hardware_stages"].items():
                yield {
                    "symbol": shader.get(".entry_point_symbol") or shader[".entry_point"],
                    "vgprs": shader[".vgpr_count"],
                    "sgprs": shader[".sgpr_count"],
                    "scratch_bytes": shader[".scratch_memory_size"],
                    "lds_bytes": shader.get(".lds_size"),
                    "more": f"stage {stage[1:]}",
                }


def descriptor_rows(path):
    for symbol in re.findall(r" (\S+)\.kd$", llvm("llvm-nm", path), re.M):
        text = llvm("llvm-objdump", "-D", f"--disassemble-symbols={symbol}.kd", path)
        yield {
            "symbol": symbol,
            "scratch_bytes": number("private_segment_fixed_size", text),
            "lds_bytes": number("group_segment_fixed_size", text),
            "kernarg_bytes": number("kernarg_size", text),
            "more": f"allocates {number('next_free_vgpr', text)} VGPRs, {number('next_free_sgpr', text)} SGPRs",
        }


def object_rows(path):
    rows = list(metadata_rows(llvm("llvm-readelf", "--notes", path))) or descriptor_rows(path)
    return [{**row, "arch": elf_arch(path)} for row in rows]


def functions(listing):
    """Yield (name, config registers, text) for each function of an assembly listing."""
    parts = re.split(r"; -- Begin function (\S+)", listing)
    for before, name, text in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        words = re.findall(r"\.long\s+(\d+)", before.partition(".AMDGPU.config")[2])
        yield name, dict(zip(map(int, words[::2]), map(int, words[1::2]), strict=False)), text


def comment_figures(text):
    return {
        "vgprs": number("; TotalNumVgprs:", text) or number("; NumVgprs:", text),
        "sgprs": number("NumSgprs:", text),
        "scratch_bytes": number("; ScratchSize:", text),
        "lds_bytes": number("; LDSByteSize:", text),
    }


def config_rows(listing, with_comments):
    for name, config, text in functions(listing):
        row = {"symbol": name, "sgpr_spills": config.get(4), "vgpr_spills": config.get(8)}
        if "SQ_PGM_RESOURCES" in text:
            row["more"] = f"{next(iter(config.values())) & 255} GPRs, stack {number('STACK_SIZE =', text)}"
            row["lds_bytes"] = config[0x288E8] * 4 if 0x288E8 in config else None
        elif ".amd_kernel_code_t" in text:
            row.update({column: number(rf"\b{keys[2]} =", text) for column, keys in HSA_KEYS.items() if keys[2]})
        elif with_comments:
            row.update(comment_figures(text))
        else:
            row["more"] = "blocks V={} S={}; listing said {vgprs}/{sgprs}/{scratch_bytes}/{lds_bytes}".format(
                number("; VGPRBlocks:", text), number("; SGPRBlocks:", text), **comment_figures(text)
            )
        yield row


def graphics_rows(path):
    notes = llvm("llvm-readelf", "--notes", path)
    if "NT_AMD_PAL_METADATA" in notes:
        pairs = {int(key): int(value) for key, value in re.findall(r"\[(\d+): (\d+)\]", notes)}
        rows = [
            {
                "symbol": f"_amdgpu_{stage}_main",
                "vgprs": pairs[0x10000021 + i],
                "sgprs": pairs[0x10000028 + i],
                "scratch_bytes": pairs[0x10000044 + i],
                "more": f"stage {stage}",
            }
            for i, stage in enumerate(["ls", "hs", "es", "gs", "vs", "ps", "cs"])
            if 0x10000021 + i in pairs
        ]
    else:
        rows = list(metadata_rows(notes)) or config_rows((LISTINGS / f"{path.stem}.s").read_text(), False)
    return [{**row, "arch": elf_arch(path)} for row in rows]


def remark_rows(text):
    for block in re.sub(r"\x1b\[[\d;]*m", "", text).split("Function Name: ")[1:]:
        vgprs, agprs = number(" VGPRs:", block), number(" AGPRs:", block)
        occupancy = number(r"SIMD\]:", block)
        more = [
            agprs and f"{vgprs} VGPRs before AGPRs",
            occupancy and f"occupancy {occupancy}",
            "Dynamic Stack: True" in block and "dynamic stack",
        ]
        yield {
            "symbol": block.split()[0],
            "vgprs": None if agprs else vgprs,
            "agprs": agprs,
            "sgprs": number("SGPRs:", block),
            "scratch_bytes": number(r"lane\]:", block),
            "lds_bytes": number(r"block\]:", block),
            "vgpr_spills": number("VGPRs Spill:", block),
            "sgpr_spills": number("SGPRs Spill:", block),
            "more": ", ".join(filter(None, more)),
        }


def text_rows(path):
    text = path.read_text()
    if path.name.startswith("remarks"):
        return remark_rows(text)
    hsa = "amdhsa" in text
    rows = list(metadata_rows(text) if hsa else config_rows(text, True))
    for name, _, body in functions(text):
        for row in rows:
            if row["symbol"] == name and number("; Occupancy:", body):
                row["more"] = ", ".join(filter(None, [row.get("more"), f"occupancy {number('; Occupancy:', body)}"]))
                row["agprs"] = number("; NumAgprs:", body)
    return [{**row, "arch": find(r"amdgcn-[\w-]+--(gfx\w+)", text)} for row in rows]


def code_objects(data, scratch):
    """Yield the bytes from the start of each AMDGPU ELF file inside a container."""
    if data.startswith(b"KPAK"):
        table = msgpack.unpackb(data[struct.unpack_from("<Q", data, 8)[0] :])
        if "zstd_offset" in table:
            at, plain = table["zstd_offset"] + 4, b""
            while at < table["zstd_offset"] + table["zstd_size"]:
                size = struct.unpack_from("<I", data, at)[0]
                plain += subprocess.check_output(["zstd", "-dc"], input=data[at + 4 : at + 4 + size])
                at += 4 + size
            data = plain
    start, at = re.compile(rb"CCOB[\x01-\x03]\x00[\x00\x01]\x00|\x7fELF\x02\x01\x01\x40"), 0
    while match := start.search(data, at):
        at = match.start()
        if data[at] == 0x7F:
            yield data[at:]
            at += 4
            continue
        version = data[at + 4]
        size = len(data) - at if version == 1 else struct.unpack_from("<I" if version == 2 else "<Q", data, at + 8)[0]
        (scratch / "bundle").write_bytes(data[at : at + size])
        bundler = ["clang-offload-bundler", "--type=o", f"--input={scratch}/bundle"]
        for target in sorted(llvm(*bundler, "--list").split()):
            if not target.startswith("host"):
                llvm(*bundler, "--unbundle", f"--targets={target}", f"--output={scratch}/entry")
                yield (scratch / "entry").read_bytes()
        at += size


def container_rows(path):
    with tempfile.TemporaryDirectory() as scratch:
        for data in code_objects(path.read_bytes(), Path(scratch)):
            Path(scratch, "object").write_bytes(data)
            yield from object_rows(Path(scratch, "object"))


def triton_rows(path):
    settings = json.loads(path.with_suffix(".json").read_text())
    for row in object_rows(path):
        yield {
            **row,
            "lds_bytes": row["lds_bytes"] + settings["shared"],
            "more": f"static LDS {row['lds_bytes']}, num_warps {settings['num_warps']}",
        }


READERS = {
    "hsa/*": object_rows,
    "graphics/*": graphics_rows,
    "text/*": text_rows,
    "containers/*": container_rows,
    "kpack/*.kpack": container_rows,
    "triton/*/*.hsaco": triton_rows,
}

readme = [(SAMPLES / "README.md").read_text().partition(MARK)[0] + MARK]
with open(SAMPLES / "expected.csv", "w", newline="") as file:
    writer = csv.DictWriter(file, CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for pattern, reader in READERS.items():
        folder, seen = pattern.split("/")[0], {}
        readme += [f"### {folder}/\n", "|" + "|".join(README_COLUMNS.values()) + "|", "|-" * len(README_COLUMNS) + "|"]
        for path in sorted(SAMPLES.glob(pattern)):
            rows = list(reader(path))
            writer.writerows({**row, "file": path.relative_to(SAMPLES).as_posix()} for row in rows)
            name = f"{path.parent.name[:4]}…/{path.name}" if folder == "triton" else path.name
            twin = seen.setdefault(repr(sorted(map(repr, rows))), name)
            if not rows or twin != name:
                rows = [{"symbol": f"*same as {twin}*" if rows else "*no kernels*"}]
            for i, row in enumerate(rows):
                row["file"] = None if i else name
                readme.append("|" + "|".join("" if row.get(c) is None else str(row[c]) for c in README_COLUMNS) + "|")
        readme.append("")
(SAMPLES / "README.md").write_text("\n".join(readme))
