// Short series for the functions that LLVM cannot expand by itself on AMD GPUs.
// They do about the right kind and amount of work, but are not correctly rounded and lose
// accuracy on large arguments. Register counts can differ from ROCm's device library.
#pragma once
#pragma clang system_header

#include "language.h"

namespace __ks::approx {

constexpr double pi = 3.141592653589793, ln2 = 0.6931471805599453, ln10 = 2.302585092994046;

template <class _Tp> constexpr bool is_float = sizeof(_Tp) == 4;

// c0 + c1 x + c2 x^2 + ..., with `_Terms` coefficients worked out at compile time.
template <int _Terms, double _Coefficient(int), int _Np = 0, class _Tp> KS_DEVICE _Tp series(_Tp x) {
  constexpr _Tp c = _Coefficient(_Np);
  if constexpr (_Np + 1 == _Terms) return c;
  else return series<_Terms, _Coefficient, _Np + 1>(x) * x + c;
}
constexpr double exp_term(int i) { return i ? exp_term(i - 1) / i : 1; }
constexpr double expm1_term(int i) { return exp_term(i + 1); }
constexpr double sin_term(int i) { return exp_term(2 * i + 1); }
constexpr double odd_term(int i) { return 1.0 / (2 * i + 1); }
constexpr double erf_term(int i) { return exp_term(i) * odd_term(i); }

KS_DEVICE float root(float x) { return __builtin_sqrtf(x); }
KS_DEVICE double root(double x) { return __builtin_sqrt(x); }
template <class _Tp> KS_DEVICE _Tp magnitude(_Tp x) { return __builtin_elementwise_abs(x); }
template <class _Tp> KS_DEVICE _Tp with_sign(_Tp x, _Tp sign) { return __builtin_elementwise_copysign(x, sign); }

KS_DEVICE float exp(float x) { return __builtin_expf(x); }
KS_DEVICE double exp(double x) {
  x = x < -750 ? -750 : x > 750 ? 750 : x;
  double doublings = __builtin_rint(x * (1 / ln2));
  return __builtin_ldexp(series<13, exp_term>(__builtin_fma(doublings, -ln2, x)), int(doublings));
}

// log((1 + s) / (1 - s)) for |s| < 0.18.
template <class _Tp> KS_DEVICE _Tp log_ratio(_Tp s) { return 2 * s * series<is_float<_Tp> ? 5 : 10, odd_term>(s * s); }

KS_DEVICE float log(float x) { return __builtin_logf(x); }
KS_DEVICE double log(double x) {
  int exponent;
  double fraction = __builtin_frexp(x, &exponent);
  if (fraction < 0.7071) fraction *= 2, exponent--;
  double result = exponent * ln2 + log_ratio((fraction - 1) / (fraction + 1));
  return x == 0 ? -__builtin_inf() : x < 0 ? __builtin_nan("") : x == __builtin_inf() ? x : result;
}

// Single precision uses the hardware's sine and cosine, with no careful range reduction.
KS_DEVICE float sin(float x) { return __builtin_sinf(x); }
KS_DEVICE float cos(float x) { return __builtin_cosf(x); }
KS_DEVICE double sin(double x) {
  double half_turns = __builtin_rint(x * (1 / pi)), rest = __builtin_fma(half_turns, -pi, x);
  double result = rest * series<11, sin_term>(-rest * rest);
  return int(half_turns) & 1 ? -result : result;
}
KS_DEVICE double cos(double x) { return sin(x + pi / 2); }

KS_DEVICE double exp2(double x) { return exp(x * ln2); }
KS_DEVICE double exp10(double x) { return exp(x * ln10); }
KS_DEVICE double log2(double x) { return log(x) * (1 / ln2); }
KS_DEVICE double log10(double x) { return log(x) * (1 / ln10); }

template <class _Tp> KS_DEVICE _Tp expm1(_Tp x) {
  return magnitude(x) < _Tp(0.35) ? x * series<is_float<_Tp> ? 7 : 12, expm1_term>(x) : exp(x) - 1;
}
template <class _Tp> KS_DEVICE _Tp log1p(_Tp x) { return magnitude(x) < _Tp(0.25) ? log_ratio(x / (2 + x)) : log(1 + x); }

template <class _Tp> KS_DEVICE _Tp pow(_Tp x, _Tp y) {
  if (__builtin_constant_p(y) && y == 2) return x * x;
  bool whole = __builtin_elementwise_trunc(y) == y;
  bool odd = whole && __builtin_elementwise_trunc(y / 2) != y / 2;
  _Tp result = exp(y * log(whole ? magnitude(x) : x));
  return y == 0 || x == 1 ? 1 : odd ? with_sign(result, x) : result;
}
template <class _Tp> KS_DEVICE _Tp cbrt(_Tp x) { return with_sign(exp(log(magnitude(x)) / 3), x); }
template <class _Tp> KS_DEVICE _Tp hypot(_Tp x, _Tp y) { return root(x * x + y * y); }

template <class _Tp> KS_DEVICE _Tp tan(_Tp x) { return sin(x) / cos(x); }
template <class _Tp> KS_DEVICE _Tp sinh(_Tp x) { return (expm1(x) - expm1(-x)) / 2; }
template <class _Tp> KS_DEVICE _Tp cosh(_Tp x) { return (exp(x) + exp(-x)) / 2; }
template <class _Tp> KS_DEVICE _Tp tanh(_Tp x) {
  _Tp e = expm1(-2 * magnitude(x));
  return with_sign(e / (e + 2), x);
}

template <class _Tp> KS_DEVICE _Tp asinh(_Tp x) { return with_sign(log(magnitude(x) + root(x * x + 1)), x); }
template <class _Tp> KS_DEVICE _Tp acosh(_Tp x) { return log(x + root(x * x - 1)); }
template <class _Tp> KS_DEVICE _Tp atanh(_Tp x) { return log1p(2 * x / (1 - x)) / 2; }
template <class _Tp> KS_DEVICE _Tp sinpi(_Tp x) { return sin(x * _Tp(pi)); }
template <class _Tp> KS_DEVICE _Tp cospi(_Tp x) { return cos(x * _Tp(pi)); }
template <class _Tp> KS_DEVICE _Tp fdim(_Tp x, _Tp y) { return x <= y ? 0 : x - y; }

template <class _Tp> KS_DEVICE _Tp atan2(_Tp y, _Tp x) {
  bool steep = magnitude(y) > magnitude(x);
  _Tp t = y == 0 ? 0 : magnitude(steep ? x : y) / magnitude(steep ? y : x);
  t /= 1 + root(1 + t * t); // halves the angle, so that the series converges quickly
  _Tp angle = 2 * t * series<is_float<_Tp> ? 8 : 19, odd_term>(-t * t);
  if (steep) angle = _Tp(pi / 2) - angle;
  return with_sign(x < 0 ? _Tp(pi) - angle : angle, y);
}
template <class _Tp> KS_DEVICE _Tp atan(_Tp x) { return atan2(x, _Tp(1)); }
template <class _Tp> KS_DEVICE _Tp asin(_Tp x) { return atan2(x, root((1 - x) * (1 + x))); }
template <class _Tp> KS_DEVICE _Tp acos(_Tp x) { return atan2(root((1 - x) * (1 + x)), x); }

// Abramowitz and Stegun, formula 7.1.26: absolute error about 1e-7, in double precision too.
template <class _Tp> KS_DEVICE _Tp erfc(_Tp x) {
  _Tp t = 1 / (1 + _Tp(0.3275911) * magnitude(x));
  _Tp sum = _Tp(0.254829592) + t * (_Tp(-0.284496736) + t * (_Tp(1.421413741) + t * (_Tp(-1.453152027) + t * _Tp(1.061405429))));
  _Tp tail = t * sum * exp(-x * x);
  return x < 0 ? 2 - tail : tail;
}
template <class _Tp> KS_DEVICE _Tp erf(_Tp x) {
  return magnitude(x) < _Tp(0.5) ? _Tp(1.1283791670955126) * x * series<6, erf_term>(-x * x) : 1 - erfc(x);
}
template <class _Tp> KS_DEVICE _Tp normcdf(_Tp x) { return erfc(x * _Tp(-0.7071067811865476)) / 2; }

} // namespace __ks::approx
