// float4 and its relatives. As in HIP, two and four elements are aligned to the whole vector's
// size; three elements are not padded and are aligned like one.
#pragma once
#pragma clang system_header

#include "language.h"

namespace __ks {

// Describes the vector types, and is empty for any other type.
template <class V> struct vector {};
template <class V> using element = typename vector<V>::element;
template <class V> using if_vector = typename vector<V>::type;

} // namespace __ks

#define KS_VECTOR(V, T, alignment, parameters, ...)                                  \
  struct alignas(alignment * sizeof(T)) V { T __VA_ARGS__; };                        \
  KS_ANYWHERE constexpr V make_##V parameters { return {__VA_ARGS__}; }              \
  template <> struct __ks::vector<V> {                                               \
    typedef V type;                                                                  \
    typedef T element;                                                               \
  };
#define KS_VECTORS(name, T)                               \
  KS_VECTOR(name##1, T, 1, (T x), x)                      \
  KS_VECTOR(name##2, T, 2, (T x, T y), x, y)              \
  KS_VECTOR(name##3, T, 1, (T x, T y, T z), x, y, z)      \
  KS_VECTOR(name##4, T, 4, (T x, T y, T z, T w), x, y, z, w)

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

template <class V> constexpr int length = sizeof(V) / sizeof(element<V>);

// Element i. Past the end it is x again, which lets one expression serve every length.
template <int I, class V> KS_ANYWHERE element<V> &at(V &v) {
  if constexpr (I == 0 || I >= length<V>) return v.x;
  else if constexpr (I == 1) return v.y;
  else if constexpr (I == 2) return v.z;
  else return v.w;
}

template <class V> KS_ANYWHERE V splat(element<V> value) {
  V v;
  at<0>(v) = at<1>(v) = at<2>(v) = at<3>(v) = value;
  return v;
}

} // namespace __ks

// Templates, so that a program's own operators take precedence.
#define KS_VECTOR_OPERATOR(op)                                                                      \
  template <class V> KS_ANYWHERE __ks::if_vector<V> operator op(V a, V b) {                         \
    V result;                                                                                       \
    __ks::at<0>(result) = __ks::at<0>(a) op __ks::at<0>(b);                                         \
    __ks::at<1>(result) = __ks::at<1>(a) op __ks::at<1>(b);                                         \
    __ks::at<2>(result) = __ks::at<2>(a) op __ks::at<2>(b);                                         \
    __ks::at<3>(result) = __ks::at<3>(a) op __ks::at<3>(b);                                         \
    return result;                                                                                  \
  }                                                                                                 \
  template <class V> KS_ANYWHERE V operator op(V a, __ks::element<V> b) { return a op __ks::splat<V>(b); } \
  template <class V> KS_ANYWHERE V operator op(__ks::element<V> a, V b) { return __ks::splat<V>(a) op b; } \
  template <class V> KS_ANYWHERE V &operator op##=(V &a, __ks::if_vector<V> b) { return a = a op b; } \
  template <class V> KS_ANYWHERE V &operator op##=(V &a, __ks::element<V> b) { return a = a op b; }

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

template <class V> KS_ANYWHERE __ks::if_vector<V> operator-(V a) { return a * __ks::element<V>(-1); }
template <class V, class = __ks::if_vector<V>> KS_ANYWHERE bool operator==(V a, V b) {
  return __ks::at<0>(a) == __ks::at<0>(b) && __ks::at<1>(a) == __ks::at<1>(b) &&
         __ks::at<2>(a) == __ks::at<2>(b) && __ks::at<3>(a) == __ks::at<3>(b);
}
template <class V, class = __ks::if_vector<V>> KS_ANYWHERE bool operator!=(V a, V b) { return !(a == b); }
