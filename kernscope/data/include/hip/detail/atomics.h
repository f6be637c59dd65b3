// Relaxed atomics. The plain names cover the device; _block and _system narrow or widen that.
// Whether a floating-point atomic is one instruction or a loop is up to the processor and to
// -munsafe-fp-atomics.
#pragma once
#pragma clang system_header

#include "language.h"

#define KS_ATOMIC(name, builtin, scope)                                \
  template <class _Tp> KS_DEVICE _Tp name(_Tp *address, __ks::same<_Tp> value) { \
    return builtin(address, value, __ATOMIC_RELAXED, scope);           \
  }

// Templates, so that a program's own overload (often atomicAdd for double) takes precedence.
#define KS_ATOMICS(suffix, scope)                                                                \
  KS_ATOMIC(atomicAdd##suffix, __hip_atomic_fetch_add, scope)                                    \
  KS_ATOMIC(atomicMin##suffix, __hip_atomic_fetch_min, scope)                                    \
  KS_ATOMIC(atomicMax##suffix, __hip_atomic_fetch_max, scope)                                    \
  KS_ATOMIC(atomicAnd##suffix, __hip_atomic_fetch_and, scope)                                    \
  KS_ATOMIC(atomicOr##suffix, __hip_atomic_fetch_or, scope)                                      \
  KS_ATOMIC(atomicXor##suffix, __hip_atomic_fetch_xor, scope)                                    \
  KS_ATOMIC(atomicExch##suffix, __hip_atomic_exchange, scope)                                    \
  template <class _Tp> KS_DEVICE _Tp atomicSub##suffix(_Tp *address, __ks::same<_Tp> value) {            \
    return __hip_atomic_fetch_add(address, -value, __ATOMIC_RELAXED, scope);                     \
  }                                                                                              \
  template <class _Tp>                                                                             \
  KS_DEVICE _Tp atomicCAS##suffix(_Tp *address, __ks::same<_Tp> expected, __ks::same<_Tp> value) {       \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,            \
                                         __ATOMIC_RELAXED, scope);                               \
    return expected;                                                                             \
  }

KS_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
KS_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
KS_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)

KS_DEVICE unsigned atomicInc(unsigned *address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
KS_DEVICE unsigned atomicDec(unsigned *address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}

template <class _Tp> KS_DEVICE _Tp safeAtomicAdd(_Tp *address, __ks::same<_Tp> value) { return atomicAdd(address, value); }
template <class _Tp> KS_DEVICE _Tp unsafeAtomicAdd(_Tp *address, __ks::same<_Tp> value) {
#if __has_cpp_attribute(clang::atomic)
  [[clang::atomic(no_fine_grained_memory, no_remote_memory, ignore_denormal_mode)]]
#endif
  { return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
}

// A vote of the whole workgroup takes a word of LDS. ROCm's takes more.
KS_DEVICE int __syncthreads_count(int vote) {
  __shared__ int votes;
  __syncthreads();
  votes = 0;
  __syncthreads();
  atomicAdd_block(&votes, vote != 0);
  __syncthreads();
  return votes;
}
KS_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
KS_DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
