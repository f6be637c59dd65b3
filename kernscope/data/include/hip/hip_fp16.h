// Half precision: __half, __half2 and their conversions.
#pragma once
#pragma clang system_header

#include "detail/atomics.h"
#include "detail/narrow.h"

KS_NARROW(__half, __half2, _Float16)
typedef __half half;
typedef __half2 half2;

KS_ANYWHERE __half __float2half(float x) { return x; }
KS_ANYWHERE __half __float2half_rn(float x) { return x; }
KS_ANYWHERE float __half2float(__half h) { return h; }
KS_ANYWHERE unsigned short __half_as_ushort(__half h) { return __builtin_bit_cast(unsigned short, h); }
KS_ANYWHERE __half __ushort_as_half(unsigned short bits) { return __builtin_bit_cast(__half, bits); }

KS_ANYWHERE __half2 make_half2(__half x, __half y) { return {x, y}; }
KS_ANYWHERE __half2 __halves2half2(__half x, __half y) { return {x, y}; }
KS_ANYWHERE __half2 __half2half2(__half both) { return {both, both}; }
KS_ANYWHERE __half2 __float2half2_rn(float both) { return {both, both}; }
KS_ANYWHERE __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
KS_ANYWHERE __half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
KS_ANYWHERE float2 __half22float2(__half2 h) { return {h.x, h.y}; }
KS_ANYWHERE __half __low2half(__half2 h) { return h.x; }
KS_ANYWHERE __half __high2half(__half2 h) { return h.y; }

KS_DEVICE __half atomicAdd(__half *address, __half x) { return atomicAdd(&address->value, x.value); }
