"""llvm-mc must assemble `directives()` back to the descriptor's own bytes."""

import re
from collections import defaultdict

import pytest
from elftools.elf.elffile import ELFFile

import kernscope as ks
from tests.support import SAMPLES, load_quietly, sample
from tests.support.llvm import device, run
from tests.support.real import real_files

pytestmark = pytest.mark.llvm


def descriptors_in(path):
    """Read with pyelftools, less the code's address and the SGPR field that is reserved from gfx10 on."""
    with path.open("rb") as file:
        image, found = ELFFile(file), {}
        is_rdna = re.search(r"gfx1\d\d\d|gfx1\d-", run("llvm-readelf-22", "-h", path).stdout)
        for symbol in (image.get_section_by_name(".symtab") or image.get_section_by_name(".dynsym")).iter_symbols():
            if symbol.name.endswith(".kd"):
                section = image.get_section(symbol["st_shndx"])
                data = bytearray(section.data()[symbol["st_value"] - section["sh_addr"] :][:64])
                data[16:24] = bytes(8)
                if is_rdna:
                    data[48:50] = (int.from_bytes(data[48:50], "little") & ~0x3C0).to_bytes(2, "little")
                found[symbol.name] = data.hex(" ", 4)
        return found


def check_round_trip(lib, folder):
    kernels = defaultdict(list)
    for kernel in lib:
        kernels[kernel.code_object].append(kernel)
    for (label, code), path in zip(lib.code_objects.iterrows(), lib.extract(folder), strict=True):
        arch, *features = code["target"].split(":")
        text = "".join(f'.text\n"{k.symbol}": s_endpgm\n.rodata\n.p2align 6\n{k.directives()}' for k in kernels[label])
        attributes = [f"-mattr={feature[-1]}{feature[:-1]}" for feature in features]
        if kernels[label][0].wave_size == 64 and arch.startswith("gfx1"):
            attributes.append("-mattr=+wavefrontsize64")
        command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", *attributes, "-filetype=obj"]
        run(*command, "-o", folder / "again.o", input=text)
        again, original = descriptors_in(folder / "again.o"), descriptors_in(path)
        assert len(again) == len(kernels[label])
        assert again == {name: original[name] for name in again}


@pytest.mark.parametrize(
    "path",
    sorted(p for p in SAMPLES.glob("[ht]*/**/*") if re.fullmatch(r"(?!v2|v5_no_s|v6_functions).*\.(hsaco|o)", p.name)),
    ids=lambda path: path.name,
)
def test_samples(path, tmp_path):
    check_round_trip(ks.load(path), tmp_path)


@pytest.mark.parametrize("arch", ["gfx700", "gfx801:xnack+", "gfx802", "gfx900:xnack-", "gfx908:xnack+", "gfx1010"])
def test_other_processors(arch, tmp_path):
    device("pressure.hip", arch, tmp_path / "k.hsaco")
    check_round_trip(ks.load(tmp_path / "k.hsaco"), tmp_path)


@pytest.mark.real
@pytest.mark.parametrize("name", ["rocrand", "jax", "aiter"])
def test_real_libraries(name, tmp_path):
    lib = load_quietly(real_files(name)[:: 60 if name == "aiter" else 1])
    lib = lib[~lib.kernels["arch"].isin(["gfx940", "gfx941"]) & lib.kernels["occupancy"].notna()]  # LLVM 22 has neither
    check_round_trip(lib[lib.kernels["code_object"] % (5 if name == "jax" else 1) == 0], tmp_path)


def test_what_has_no_descriptor_says_so():
    for name in ("hsa/v2_hip_gfx906.hsaco", "text/readelf_v5_gfx942.txt"):
        with pytest.raises(ks.NotRecordedError, match="saxpy"):
            sample(name).kernel("saxpy").directives()
