// float4 and its relatives. As in HIP, two and four elements are aligned to the whole vector's
// size; three elements are not padded and are aligned like one.
#pragma once
#pragma clang system_header

#include "language.h"

namespace __ks {

// Describes the vector types, and is empty for any other type.
template <class _Vp> struct vector {};
template <class _Vp> using element = typename vector<_Vp>::element;
template <class _Vp> using if_vector = typename vector<_Vp>::type;

} // namespace __ks

#define KS_VECTOR(V, T, alignment, parameters, constructors, ...)                    \
  struct alignas(alignment * sizeof(T)) V {                                          \
    T __VA_ARGS__;                                                                   \
    V() = default;                                                                   \
    constructors(V, T)                                                               \
  };                                                                                 \
  KS_ANYWHERE constexpr V make_##V parameters { return {__VA_ARGS__}; }              \
  template <> struct __ks::vector<V> {                                               \
    typedef V type;                                                                  \
    typedef T element;                                                               \
  };
// As in HIP, elements convert without narrowing errors, and a single value fills the vector.
#define KS_OF_1(V, T) KS_ANYWHERE constexpr V(T x) : x(x) {}
#define KS_OF_2(V, T)                                                                \
  KS_ANYWHERE constexpr explicit V(T all) : V(all, all) {}                           \
  template <class _Xp, class _Yp> KS_ANYWHERE constexpr V(_Xp x, _Yp y) : x(x), y(y) {}
#define KS_OF_3(V, T)                                                                \
  KS_ANYWHERE constexpr explicit V(T all) : V(all, all, all) {}                      \
  template <class _Xp, class _Yp, class _Zp>                                         \
  KS_ANYWHERE constexpr V(_Xp x, _Yp y, _Zp z) : x(x), y(y), z(z) {}
#define KS_OF_4(V, T)                                                                \
  KS_ANYWHERE constexpr explicit V(T all) : V(all, all, all, all) {}                 \
  template <class _Xp, class _Yp, class _Zp, class _Wp>                              \
  KS_ANYWHERE constexpr V(_Xp x, _Yp y, _Zp z, _Wp w) : x(x), y(y), z(z), w(w) {}
#define KS_VECTORS(name, T)                                    \
  KS_VECTOR(name##1, T, 1, (T x), KS_OF_1, x)                  \
  KS_VECTOR(name##2, T, 2, (T x, T y), KS_OF_2, x, y)          \
  KS_VECTOR(name##3, T, 1, (T x, T y, T z), KS_OF_3, x, y, z)  \
  KS_VECTOR(name##4, T, 4, (T x, T y, T z, T w), KS_OF_4, x, y, z, w)

KS_VECTORS(char, char)
KS_VECTORS(uchar, unsigned char)
KS_VECTORS(short, short)
KS_VECTORS(ushort, unsigned short)
KS_VECTORS(int, int)
KS_VECTORS(uint, unsigned)
KS_VECTORS(long, long)
KS_VECTORS(ulong, unsigned long)
KS_VECTORS(longlong, long long)
KS_VECTORS(ulonglong, unsigned long long)
KS_VECTORS(float, float)
KS_VECTORS(double, double)

namespace __ks {

template <class _Vp> constexpr int length = sizeof(_Vp) / sizeof(element<_Vp>);

// Element i. Past the end it is x again, which lets one expression serve every length.
template <int _Np, class _Vp> KS_ANYWHERE element<_Vp> &at(_Vp &v) {
  if constexpr (_Np == 0 || _Np >= length<_Vp>) return v.x;
  else if constexpr (_Np == 1) return v.y;
  else if constexpr (_Np == 2) return v.z;
  else return v.w;
}

template <class _Vp> KS_ANYWHERE _Vp splat(element<_Vp> value) {
  _Vp v;
  at<0>(v) = at<1>(v) = at<2>(v) = at<3>(v) = value;
  return v;
}

} // namespace __ks

// Templates, so that a program's own operators take precedence.
#define KS_VECTOR_OPERATOR(op)                                                                      \
  template <class _Vp> KS_ANYWHERE __ks::if_vector<_Vp> operator op(_Vp a, _Vp b) {                         \
    _Vp result;                                                                                       \
    __ks::at<0>(result) = __ks::at<0>(a) op __ks::at<0>(b);                                         \
    __ks::at<1>(result) = __ks::at<1>(a) op __ks::at<1>(b);                                         \
    __ks::at<2>(result) = __ks::at<2>(a) op __ks::at<2>(b);                                         \
    __ks::at<3>(result) = __ks::at<3>(a) op __ks::at<3>(b);                                         \
    return result;                                                                                  \
  }                                                                                                 \
  template <class _Vp> KS_ANYWHERE _Vp operator op(_Vp a, __ks::element<_Vp> b) { return a op __ks::splat<_Vp>(b); } \
  template <class _Vp> KS_ANYWHERE _Vp operator op(__ks::element<_Vp> a, _Vp b) { return __ks::splat<_Vp>(a) op b; } \
  template <class _Vp> KS_ANYWHERE _Vp &operator op##=(_Vp &a, __ks::if_vector<_Vp> b) { return a = a op b; } \
  template <class _Vp> KS_ANYWHERE _Vp &operator op##=(_Vp &a, __ks::element<_Vp> b) { return a = a op b; }

KS_VECTOR_OPERATOR(+)
KS_VECTOR_OPERATOR(-)
KS_VECTOR_OPERATOR(*)
KS_VECTOR_OPERATOR(/)
KS_VECTOR_OPERATOR(%)
KS_VECTOR_OPERATOR(&)
KS_VECTOR_OPERATOR(|)
KS_VECTOR_OPERATOR(^)
KS_VECTOR_OPERATOR(<<)
KS_VECTOR_OPERATOR(>>)

template <class _Vp> KS_ANYWHERE __ks::if_vector<_Vp> operator-(_Vp a) { return a * __ks::element<_Vp>(-1); }
template <class _Vp, class = __ks::if_vector<_Vp>> KS_ANYWHERE bool operator==(_Vp a, _Vp b) {
  return __ks::at<0>(a) == __ks::at<0>(b) && __ks::at<1>(a) == __ks::at<1>(b) &&
         __ks::at<2>(a) == __ks::at<2>(b) && __ks::at<3>(a) == __ks::at<3>(b);
}
template <class _Vp, class = __ks::if_vector<_Vp>> KS_ANYWHERE bool operator!=(_Vp a, _Vp b) { return !(a == b); }
