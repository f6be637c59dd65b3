#!/usr/bin/env bash
# Downloads real ROCm libraries into DIR (default: ~/.cache/kernscope-inputs), unpacked, never installed.
# Usage: get_real_inputs.sh [DIR] [NAME...]   NAME is one of the cases below; default: all but the last three,
# which only the benchmarks use.
set -euo pipefail
dir=${1:-$HOME/.cache/kernscope-inputs}
shift || true
mkdir -p "$dir/downloads"
cd "$dir/downloads"

debian() {
  apt-get download "$2" || { apt-get update -qq && apt-get download "$2"; }
  dpkg-deb -x "$2"_*.deb "../$1.part"
}

wheel() {
  python3 -m pip download -q --pre --no-deps --only-binary :all: --python-version "$3" \
    --platform manylinux1_x86_64 --platform manylinux2014_x86_64 --platform manylinux_2_24_x86_64 \
    --platform manylinux_2_27_x86_64 --platform manylinux_2_28_x86_64 --platform manylinux_2_34_x86_64 \
    --platform manylinux_2_35_x86_64 --platform manylinux_2_39_x86_64 -d "$1" "$2"
  python3 -m zipfile -e "$1"/*.whl "../$1.part"
}

[ $# -gt 0 ] || set -- rocrand rocsparse hsa-runtime jax cupy-v3 cupy aiter
for name in "$@"; do
  [ -d "../$name" ] && continue
  case $name in
    rocrand) debian "$name" librocrand1 ;;
    rocsparse) debian "$name" librocsparse0 ;;
    hsa-runtime) debian "$name" libhsa-runtime64-1 ;;
    jax) wheel "$name" jax-rocm7-plugin==0.12.1 3.12 ;;
    cupy-v3) wheel "$name" cupy-rocm-4-0==10.6.0 3.9 ;;
    cupy) wheel "$name" cupy-rocm-7-0==14.2.0 3.10 ;;
    aiter) wheel "$name" amd-aiter==0.1.7.post2.dev18 3.12 ;;
    onnxruntime) wheel "$name" onnxruntime-rocm==1.22.2.post3 3.12 ;;
    xla) wheel "$name" jax-rocm7-pjrt==0.12.0 3.12 ;;
    tensorflow) wheel "$name" tensorflow-rocm==2.14.0.600 3.10 ;;
    *) echo "unknown input: $name" >&2; exit 2 ;;
  esac
  mv "../$name.part" "../$name"
done
echo "$dir"
