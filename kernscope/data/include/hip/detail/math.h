// Device maths, under the C names (sqrtf, sqrt) and as C++ overloads (sqrt(float), std::sqrt).
//
// Left to LLVM, so figures should be close to ROCm's:
//   sqrt fabs floor ceil trunc rint nearbyint round fmin fmax copysign fma ldexp min max abs,
//   single-precision exp exp2 exp10 log log2 log10, and the fast forms such as __expf.
// APPROXIMATE, so register counts can differ from ROCm's device library:
//   sin cos tan sincos asin acos atan atan2 sinh cosh tanh pow cbrt hypot erf erfc expm1 log1p
//   asinh acosh atanh sinpi cospi normcdf rsqrt fmod, and double-precision exp exp2 exp10 log log2 log10.
//   Expect ROCm's sin, cos, tan and pow in particular to need more registers than these.
#pragma once
#pragma clang system_header

#include "approximations.h"
#include "language.h"

// An always-true enable_if makes a distinct overload that wins ties. That is how these coexist
// with the constexpr functions of <cmath>, which clang also offers to device code.
#define KS_PREFERRED __attribute__((enable_if(true, "")))
#define KS_MATH static KS_DEVICE KS_PREFERRED

namespace __ks {

// double, provided that every argument is a number: the result of a call such as pow(x, 2).
template <class... _Tp> using promoted = typename only_if<(__is_arithmetic(_Tp) && ...), double>::type;

template <class _Ap, class _Bp>
using common = typename only_if<__is_arithmetic(_Ap) && __is_arithmetic(_Bp), decltype(_Ap() + _Bp())>::type;

} // namespace __ks

// The `template <class = void>` declarations let host code parse without <cmath>, and yield to it.
#define KS_MATH_1(name, for_float, for_double)                                         \
  KS_MATH float name##f(float x) { return for_float(x); }                              \
  KS_MATH float name(float x) { return for_float(x); }                                 \
  KS_MATH double name(double x) { return for_double(x); }                              \
  template <class _Tp> KS_MATH __ks::promoted<_Tp> name(_Tp x) { return name(double(x)); }   \
  template <class = void> float name##f(float);                                        \
  template <class = void> double name(double, ...);                                    \
  namespace std { using ::name, ::name##f; }
#define KS_MATH_2(name, for_float, for_double)                                         \
  KS_MATH float name##f(float x, float y) { return for_float(x, y); }                  \
  KS_MATH float name(float x, float y) { return for_float(x, y); }                     \
  KS_MATH double name(double x, double y) { return for_double(x, y); }                 \
  template <class _Ap, class _Bp> KS_MATH __ks::promoted<_Ap, _Bp> name(_Ap x, _Bp y) {            \
    return name(double(x), double(y));                                                 \
  }                                                                                    \
  template <class = void> float name##f(float, float);                                 \
  template <class = void> double name(double, double, ...);                            \
  namespace std { using ::name, ::name##f; }

#define KS_BUILTIN(arity, name) KS_MATH_##arity(name, __builtin_##name##f, __builtin_##name)
#define KS_BUILTIN_IN_FLOAT(name) KS_MATH_1(name, __builtin_##name##f, __ks::approx::name)
#define KS_APPROXIMATE(arity, name) KS_MATH_##arity(name, __ks::approx::name, __ks::approx::name)

KS_BUILTIN(1, sqrt)
KS_BUILTIN(1, fabs)
KS_BUILTIN(1, floor)
KS_BUILTIN(1, ceil)
KS_BUILTIN(1, trunc)
KS_BUILTIN(1, rint)
KS_BUILTIN(1, nearbyint)
KS_BUILTIN(1, round)
KS_BUILTIN(2, fmin)
KS_BUILTIN(2, fmax)
KS_BUILTIN(2, fmod)
KS_BUILTIN(2, copysign)

KS_BUILTIN_IN_FLOAT(exp)
KS_BUILTIN_IN_FLOAT(exp2)
KS_BUILTIN_IN_FLOAT(exp10)
KS_BUILTIN_IN_FLOAT(log)
KS_BUILTIN_IN_FLOAT(log2)
KS_BUILTIN_IN_FLOAT(log10)

KS_APPROXIMATE(1, sin)
KS_APPROXIMATE(1, cos)
KS_APPROXIMATE(1, tan)
KS_APPROXIMATE(1, asin)
KS_APPROXIMATE(1, acos)
KS_APPROXIMATE(1, atan)
KS_APPROXIMATE(1, sinh)
KS_APPROXIMATE(1, cosh)
KS_APPROXIMATE(1, tanh)
KS_APPROXIMATE(1, asinh)
KS_APPROXIMATE(1, acosh)
KS_APPROXIMATE(1, atanh)
KS_APPROXIMATE(1, sinpi)
KS_APPROXIMATE(1, cospi)
KS_APPROXIMATE(1, normcdf)
KS_APPROXIMATE(1, cbrt)
KS_APPROXIMATE(1, erf)
KS_APPROXIMATE(1, erfc)
KS_APPROXIMATE(1, expm1)
KS_APPROXIMATE(1, log1p)
KS_APPROXIMATE(2, atan2)
KS_APPROXIMATE(2, fdim)
KS_APPROXIMATE(2, hypot)
KS_APPROXIMATE(2, pow)
KS_MATH_1(rsqrt, __builtin_amdgcn_rsqf, 1 / __builtin_sqrt)

KS_MATH float pow(float x, int y) { return pow(x, float(y)); }
KS_MATH float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
KS_MATH float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
KS_MATH double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
KS_MATH float ldexpf(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
KS_MATH float ldexp(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
KS_MATH double ldexp(double x, int exponent) { return __builtin_ldexp(x, exponent); }
KS_MATH void sincosf(float x, float *sine, float *cosine) { *sine = sin(x), *cosine = cos(x); }
KS_MATH void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
KS_MATH float frexpf(float x, int *exponent) { return __builtin_frexpf(x, exponent); }
KS_MATH double frexp(double x, int *exponent) { return __builtin_frexp(x, exponent); }
KS_MATH float modff(float x, float *whole) { return x - (*whole = truncf(x)); }
KS_MATH double modf(double x, double *whole) { return x - (*whole = trunc(x)); }
KS_MATH long lrintf(float x) { return rintf(x); }
KS_MATH long lrint(double x) { return rint(x); }
KS_MATH long lroundf(float x) { return roundf(x); }
KS_MATH long lround(double x) { return round(x); }

KS_MATH int abs(int x) { return __builtin_elementwise_abs(x); }
KS_MATH long abs(long x) { return __builtin_elementwise_abs(x); }
KS_MATH long long abs(long long x) { return __builtin_elementwise_abs(x); }
KS_MATH float abs(float x) { return __builtin_fabsf(x); }
KS_MATH double abs(double x) { return __builtin_fabs(x); }
KS_MATH long labs(long x) { return abs(x); }
KS_MATH long long llabs(long long x) { return abs(x); }

#define KS_CLASSIFY(name)                                       \
  KS_MATH bool(name)(float x) { return __builtin_##name(x); }   \
  KS_MATH bool(name)(double x) { return __builtin_##name(x); }  \
  template <class = void> bool(name)(double, ...);
KS_CLASSIFY(isnan)
KS_CLASSIFY(isinf)
KS_CLASSIFY(isfinite)
KS_CLASSIFY(signbit)

// For host code, as above.
template <class _Tp, class = __ks::promoted<_Tp>> _Tp abs(_Tp, ...);
template <class = void> double fma(double, double, double, ...);
template <class = void> float fmaf(float, float, float);

namespace std {
using ::abs, ::fma, ::fmaf, ::isfinite, ::isinf, ::isnan, ::ldexp, ::pow, ::signbit;
}

// Two type parameters accept min(int, unsigned), and yield to std::min under `using namespace std`.
template <class _Ap, class _Bp> KS_ANYWHERE __ks::common<_Ap, _Bp> min(_Ap a, _Bp b) {
  return __builtin_elementwise_min(__ks::common<_Ap, _Bp>(a), __ks::common<_Ap, _Bp>(b));
}
template <class _Ap, class _Bp> KS_ANYWHERE __ks::common<_Ap, _Bp> max(_Ap a, _Bp b) {
  return __builtin_elementwise_max(__ks::common<_Ap, _Bp>(a), __ks::common<_Ap, _Bp>(b));
}

// Fast forms. glibc declares some of these names for the host, hence KS_MATH.
KS_MATH float __expf(float x) { return __builtin_amdgcn_exp2f(x * float(1 / __ks::approx::ln2)); }
KS_MATH float __exp10f(float x) { return __expf(x * float(__ks::approx::ln10)); }
KS_MATH float __log2f(float x) { return __builtin_amdgcn_logf(x); }
KS_MATH float __logf(float x) { return __log2f(x) * float(__ks::approx::ln2); }
KS_MATH float __log10f(float x) { return __log2f(x) * float(__ks::approx::ln2 / __ks::approx::ln10); }
KS_MATH float __powf(float x, float y) { return __builtin_amdgcn_exp2f(y * __log2f(x)); }
KS_MATH float __sinf(float x) { return __builtin_sinf(x); }
KS_MATH float __cosf(float x) { return __builtin_cosf(x); }
KS_MATH float __fdividef(float x, float y) { return x * __builtin_amdgcn_rcpf(y); }
KS_MATH float fdividef(float x, float y) { return x / y; }
KS_MATH float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
KS_MATH void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
KS_MATH float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
KS_MATH float __fadd_rn(float x, float y) { return x + y; }
KS_MATH float __fsub_rn(float x, float y) { return x - y; }
KS_MATH float __fmul_rn(float x, float y) { return x * y; }
KS_MATH float __fdiv_rn(float x, float y) { return x / y; }
KS_MATH float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
KS_MATH float __frcp_rn(float x) { return 1 / x; }
KS_MATH float __fsqrt_rn(float x) { return sqrtf(x); }
KS_MATH float __frsqrt_rn(float x) { return rsqrtf(x); }

KS_DEVICE int __float2int_rn(float x) { return rintf(x); }
KS_DEVICE int __float2int_rz(float x) { return x; }
KS_DEVICE int __float2int_rd(float x) { return floorf(x); }
KS_DEVICE int __float2int_ru(float x) { return ceilf(x); }
KS_DEVICE unsigned __float2uint_rn(float x) { return rintf(x); }
KS_DEVICE unsigned __float2uint_rz(float x) { return x; }
KS_DEVICE float __uint2float_rn(unsigned x) { return x; }
KS_DEVICE float __double2float_rn(double x) { return x; }
KS_DEVICE float __int2float_rn(int x) { return x; }
KS_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
KS_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
KS_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
KS_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
KS_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
KS_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

// <math.h> may define these again, which is harmless in a system header.
#ifndef INFINITY
#define INFINITY (__builtin_inff())
#endif
#ifndef NAN
#define NAN (__builtin_nanf(""))
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#endif
