// Complex numbers as float2 and double2.
#pragma once
#pragma clang system_header

#include "detail/math.h"
#include "detail/vectors.h"

#define KS_COMPLEX(C, Part, f)                                                                         \
  typedef Part##2 C;                                                                                   \
  KS_ANYWHERE C make_##C(Part real, Part imaginary) { return {real, imaginary}; }                      \
  KS_ANYWHERE Part hipCreal##f(C z) { return z.x; }                                                    \
  KS_ANYWHERE Part hipCimag##f(C z) { return z.y; }                                                    \
  KS_ANYWHERE Part hipCsqabs##f(C z) { return z.x * z.x + z.y * z.y; }                                 \
  KS_ANYWHERE Part hipCabs##f(C z) { return __builtin_sqrt##f(hipCsqabs##f(z)); }                      \
  KS_ANYWHERE C hipConj##f(C z) { return {z.x, -z.y}; }                                                \
  KS_ANYWHERE C hipCadd##f(C a, C b) { return a + b; }                                                 \
  KS_ANYWHERE C hipCsub##f(C a, C b) { return a - b; }                                                 \
  KS_ANYWHERE C hipCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }        \
  KS_ANYWHERE C hipCdiv##f(C a, C b) { return hipCmul##f(a, hipConj##f(b)) / hipCsqabs##f(b); }
KS_COMPLEX(hipFloatComplex, float, f)
KS_COMPLEX(hipDoubleComplex, double, )

typedef hipFloatComplex hipComplex;
KS_ANYWHERE hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
