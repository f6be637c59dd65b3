// What the 16-bit floating-point types share: a scalar, a pair, arithmetic and comparisons.
#pragma once
#pragma clang system_header

#include "language.h"
#include "math.h"
#include "vectors.h"

// Operators take two of the type exactly; mixed with another type, it converts to float.
#define KS_NARROW_ARITHMETIC(One, Two, op, name)                                                      \
  KS_ANYWHERE One name(One a, One b) { return One(a.value op b.value); }                              \
  KS_ANYWHERE Two name##2(Two a, Two b) { return __ks::unpack(__ks::pack(a) op __ks::pack(b)); }      \
  template <class _Hp>                                                                                \
  KS_ANYWHERE typename __ks::only_if<__is_same(_Hp, One), One>::type operator op(_Hp a, _Hp b) {      \
    return name(a, b);                                                                                \
  }                                                                                                   \
  KS_ANYWHERE Two operator op(Two a, Two b) { return name##2(a, b); }                                 \
  KS_ANYWHERE One &operator op##=(One &a, One b) { return a = name(a, b); }                           \
  KS_ANYWHERE Two &operator op##=(Two &a, Two b) { return a = name##2(a, b); }

// Arithmetic on the vector that `pack` returns becomes packed instructions.
#define KS_NARROW(One, Two, Raw)                                                                      \
  struct One {                                                                                        \
    Raw value;                                                                                        \
    One() = default;                                                                                  \
    template <class _Tp, class = __ks::promoted<_Tp>>                                                 \
    KS_ANYWHERE constexpr One(_Tp number) : value(number) {}                                          \
    KS_ANYWHERE constexpr operator float() const { return value; }                                    \
  };                                                                                                  \
  struct alignas(4) Two {                                                                             \
    One x, y;                                                                                         \
    Two() = default;                                                                                  \
    KS_ANYWHERE constexpr Two(One x, One y) : x(x), y(y) {}                                           \
  };                                                                                                  \
  namespace __ks {                                                                                    \
  typedef Raw packed##One __attribute__((ext_vector_type(2)));                                        \
  KS_ANYWHERE packed##One pack(Two h) { return {h.x.value, h.y.value}; }                              \
  KS_ANYWHERE Two unpack(packed##One p) { return {Raw(p.x), Raw(p.y)}; }                              \
  }                                                                                                   \
  KS_NARROW_ARITHMETIC(One, Two, +, __hadd)                                                           \
  KS_NARROW_ARITHMETIC(One, Two, -, __hsub)                                                           \
  KS_NARROW_ARITHMETIC(One, Two, *, __hmul)                                                           \
  KS_NARROW_ARITHMETIC(One, Two, /, __hdiv)                                                           \
  KS_ANYWHERE One __hneg(One a) { return -a.value; }                                                  \
  KS_ANYWHERE Two __hneg2(Two a) { return __ks::unpack(-__ks::pack(a)); }                             \
  KS_ANYWHERE One operator-(One a) { return __hneg(a); }                                              \
  KS_ANYWHERE bool __heq(One a, One b) { return a.value == b.value; }                                 \
  KS_ANYWHERE bool __hne(One a, One b) { return a.value < b.value || a.value > b.value; }             \
  KS_ANYWHERE bool __hlt(One a, One b) { return a.value < b.value; }                                  \
  KS_ANYWHERE bool __hle(One a, One b) { return a.value <= b.value; }                                 \
  KS_ANYWHERE bool __hgt(One a, One b) { return a.value > b.value; }                                  \
  KS_ANYWHERE bool __hge(One a, One b) { return a.value >= b.value; }                                 \
  KS_DEVICE bool __hisnan(One a) { return a.value != a.value; }                                       \
  KS_DEVICE One __habs(One a) { return __builtin_elementwise_abs(a.value); }                          \
  KS_DEVICE One __hmin(One a, One b) { return __builtin_elementwise_min(a.value, b.value); }          \
  KS_DEVICE One __hmax(One a, One b) { return __builtin_elementwise_max(a.value, b.value); }          \
  KS_DEVICE One __hfma(One a, One b, One c) { return __builtin_elementwise_fma(a.value, b.value, c.value); } \
  KS_DEVICE Two __hfma2(Two a, Two b, Two c) {                                                        \
    return __ks::unpack(__builtin_elementwise_fma(__ks::pack(a), __ks::pack(b), __ks::pack(c)));      \
  }                                                                                                   \
  KS_DEVICE Two __h2div(Two a, Two b) { return a / b; }                                               \
  KS_DEVICE One hsqrt(One a) { return __builtin_elementwise_sqrt(a.value); }                          \
  KS_DEVICE One hrsqrt(One a) { return rsqrtf(a); }                                                   \
  KS_DEVICE One hexp(One a) { return __expf(a); }                                                     \
  KS_DEVICE One hlog(One a) { return __logf(a); }                                                     \
  KS_ANYWHERE float __low2float(Two h) { return h.x; }                                                \
  KS_ANYWHERE float __high2float(Two h) { return h.y; }                                               \
  KS_ANYWHERE Two __lowhigh2highlow(Two h) { return {h.y, h.x}; }
