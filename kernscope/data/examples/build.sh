#!/usr/bin/env bash
# Builds each NAME.hip here into OUT_DIR/NAME.hipfb, a compressed offload bundle with DWARF.
# Needs clang and the lld of the same version; needs no ROCm and no GPU.
#
#   ./build.sh                            the bundles in this directory
#   CLANG=clang-19 ./build.sh clang-19    the ones in clang-19/
set -euo pipefail

clang=$(command -v "${CLANG:-clang-22}") || {
  echo "build.sh: ${CLANG:-clang-22} not found; set CLANG to a clang that targets AMD GPUs" >&2
  exit 1
}
clang=$(cd "$(dirname "$clang")" && pwd)/$(basename "$clang")
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:-$here}"
out=$(cd "${1:-$here}" && pwd)
cd "$here"

known=$("$clang" --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus 2>&1)
targets=()
for processor in gfx90a gfx942 gfx950 gfx1100 gfx1201; do
  if grep -qw "$processor" <<<"$known"; then
    targets+=("--offload-arch=$processor")
  else
    echo "build.sh: leaving out $processor, which $(basename "$clang") lacks" >&2
  fi
done

# -nostdlibinc, the path options and -cuid keep the output the same on every machine.
# -g is not quite free: it moves the register counts of a few kernels, but not their occupancy.
for source in *.hip; do
  name=${source%.hip}
  "$clang" -x hip -nogpuinc -nogpulib -nostdlibinc -I ../include \
    --cuda-device-only --no-offload-new-driver --offload-compress "${targets[@]}" -O3 -g \
    -fdebug-compilation-dir=. "-ffile-prefix-map=$("$clang" -print-resource-dir)=clang" \
    "-cuid=$name" "$source" -o "$out/$name.hipfb"
done
