// Brain floating point: __hip_bfloat16, __hip_bfloat162 and their conversions.
// LLVM chooses how to round, where ROCm's header may do it by hand, so figures can differ a little.
#pragma once
#pragma clang system_header

#include "detail/narrow.h"

KS_NARROW(__hip_bfloat16, __hip_bfloat162, __bf16)

KS_ANYWHERE __hip_bfloat16 __float2bfloat16(float x) { return x; }
KS_ANYWHERE __hip_bfloat16 __double2bfloat16(double x) { return x; }
KS_ANYWHERE float __bfloat162float(__hip_bfloat16 h) { return h; }
KS_ANYWHERE unsigned short __bfloat16_as_ushort(__hip_bfloat16 h) { return __builtin_bit_cast(unsigned short, h); }
KS_ANYWHERE __hip_bfloat16 __ushort_as_bfloat16(unsigned short bits) { return __builtin_bit_cast(__hip_bfloat16, bits); }

KS_ANYWHERE __hip_bfloat162 __halves2bfloat162(__hip_bfloat16 x, __hip_bfloat16 y) { return {x, y}; }
KS_ANYWHERE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 both) { return {both, both}; }
KS_ANYWHERE __hip_bfloat162 __float22bfloat162_rn(float2 v) { return {v.x, v.y}; }
KS_ANYWHERE float2 __bfloat1622float2(__hip_bfloat162 h) { return {h.x, h.y}; }
KS_ANYWHERE __hip_bfloat16 __low2bfloat16(__hip_bfloat162 h) { return h.x; }
KS_ANYWHERE __hip_bfloat16 __high2bfloat16(__hip_bfloat162 h) { return h.y; }
