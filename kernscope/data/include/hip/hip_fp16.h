// Half precision: __half, __half2, conversions and basic arithmetic.
#pragma once
#pragma clang system_header

#include "detail/language.h"
#include "detail/math.h"
#include "detail/vectors.h"

struct __half {
  _Float16 value;

  __half() = default;
  template <class T, class = __ks::promoted<T>> KS_ANYWHERE constexpr __half(T number) : value(number) {}
  KS_ANYWHERE constexpr operator float() const { return value; }
};
struct alignas(4) __half2 { __half x, y; };
typedef __half half;
typedef __half2 half2;

namespace __ks {

// Arithmetic on this type becomes packed instructions.
typedef _Float16 packed_halves __attribute__((ext_vector_type(2)));
KS_ANYWHERE packed_halves pack(__half2 h) { return {h.x.value, h.y.value}; }
KS_ANYWHERE __half2 unpack(packed_halves p) { return {_Float16(p.x), _Float16(p.y)}; }

// Operators take two halves exactly; mixed with another type, a half converts to float.
template <class T> using if_half = typename only_if<__is_same(T, __half), __half>::type;

} // namespace __ks

#define KS_HALF_ARITHMETIC(op, name)                                                                        \
  KS_ANYWHERE __half name(__half a, __half b) { return a.value op b.value; }                                \
  KS_ANYWHERE __half2 name##2(__half2 a, __half2 b) { return __ks::unpack(__ks::pack(a) op __ks::pack(b)); } \
  template <class H> KS_ANYWHERE __ks::if_half<H> operator op(H a, H b) { return name(a, b); }              \
  KS_ANYWHERE __half2 operator op(__half2 a, __half2 b) { return name##2(a, b); }                           \
  KS_ANYWHERE __half &operator op##=(__half &a, __half b) { return a = name(a, b); }                        \
  KS_ANYWHERE __half2 &operator op##=(__half2 &a, __half2 b) { return a = name##2(a, b); }
KS_HALF_ARITHMETIC(+, __hadd)
KS_HALF_ARITHMETIC(-, __hsub)
KS_HALF_ARITHMETIC(*, __hmul)
KS_HALF_ARITHMETIC(/, __hdiv)

KS_ANYWHERE __half __hneg(__half a) { return -a.value; }
KS_ANYWHERE __half operator-(__half a) { return __hneg(a); }
KS_ANYWHERE bool __heq(__half a, __half b) { return a.value == b.value; }
KS_ANYWHERE bool __hne(__half a, __half b) { return a.value < b.value || a.value > b.value; }
KS_ANYWHERE bool __hlt(__half a, __half b) { return a.value < b.value; }
KS_ANYWHERE bool __hle(__half a, __half b) { return a.value <= b.value; }
KS_ANYWHERE bool __hgt(__half a, __half b) { return a.value > b.value; }
KS_ANYWHERE bool __hge(__half a, __half b) { return a.value >= b.value; }

KS_DEVICE __half __habs(__half a) { return __builtin_fabsf16(a.value); }
KS_DEVICE __half __hmin(__half a, __half b) { return __builtin_fminf16(a.value, b.value); }
KS_DEVICE __half __hmax(__half a, __half b) { return __builtin_fmaxf16(a.value, b.value); }
KS_DEVICE __half __hfma(__half a, __half b, __half c) { return __builtin_fmaf16(a.value, b.value, c.value); }
KS_DEVICE __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
  return __ks::unpack(__builtin_elementwise_fma(__ks::pack(a), __ks::pack(b), __ks::pack(c)));
}
KS_DEVICE __half2 __h2div(__half2 a, __half2 b) { return a / b; }
KS_DEVICE __half hsqrt(__half a) { return __builtin_sqrtf16(a.value); }
KS_DEVICE __half hrsqrt(__half a) { return rsqrtf(a); }
KS_DEVICE __half hexp(__half a) { return __expf(a); }
KS_DEVICE __half hlog(__half a) { return __logf(a); }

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
KS_ANYWHERE float __low2float(__half2 h) { return h.x; }
KS_ANYWHERE float __high2float(__half2 h) { return h.y; }
