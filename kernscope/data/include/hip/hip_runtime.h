// kernscope's stand-in for the HIP headers: enough to compile ordinary kernels with plain
// clang and no ROCm, so that their registers, scratch and LDS can be inspected.
//
//   clang -x hip -nogpuinc -nogpulib --cuda-device-only --offload-arch=gfx942 -O3 -I THIS/..
//
// It is for inspecting code, not for running it. The host API is only declared, device printf
// prints nothing, and some maths is approximate (detail/math.h says which). Kernels that use
// those can get other figures from ROCm's own headers and device library.
//
// Needs code object V5 or later, which is clang's default. Needs no C or C++ library.
// Template parameters have reserved names, so that a program may be built with -DT=float.
#pragma once

#include "detail/language.h"

#include "detail/atomics.h"
#include "detail/host_api.h"
#include "detail/libc.h"
#include "detail/math.h"
#include "detail/vectors.h"
#include "detail/wave.h"
#include "hip_fp16.h"
