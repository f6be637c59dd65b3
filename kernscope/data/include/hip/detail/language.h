// Qualifiers, launch bounds, thread coordinates, barriers and fences.
#pragma once
#pragma clang system_header

#include <stddef.h> // clang ships these two itself
#include <stdint.h>

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
// __noinline__ is a keyword of clang's HIP mode. A macro of that name would break libstdc++.

// __launch_bounds__(most threads per workgroup [, fewest waves per SIMD])
#define KS_BOUNDS_1(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define KS_BOUNDS_2(threads, waves) KS_BOUNDS_1(threads) __attribute__((amdgpu_waves_per_eu(waves)))
#define KS_THIRD(first, second, third, ...) third
#define __launch_bounds__(...) KS_THIRD(__VA_ARGS__, KS_BOUNDS_2, KS_BOUNDS_1, )(__VA_ARGS__)

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// nodebug makes line tables point at the caller's line instead of into these headers.
#define KS_INLINE inline __attribute__((always_inline, nodebug))
#define KS_DEVICE __device__ KS_INLINE
#define KS_ANYWHERE __host__ __device__ KS_INLINE

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

struct dim3 {
  unsigned x, y, z;
  KS_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

namespace __ks {

template <bool _Condition, class _Tp> struct only_if {};
template <class _Tp> struct only_if<true, _Tp> { typedef _Tp type; };

// The type itself, in a parameter that takes no part in deducing it.
template <class _Tp> using same = typename only_if<true, _Tp>::type;

// The hidden kernel arguments start with the number of workgroups along each axis.
KS_DEVICE unsigned workgroup_count(int axis) {
  typedef const __attribute__((address_space(4))) unsigned *Counts;
  return ((Counts)__builtin_amdgcn_implicitarg_ptr())[axis];
}

} // namespace __ks

// Objects rather than macros, because host code often names its own variables blockDim or gridDim.
#define KS_AXIS(axis, value)                               \
  static KS_DEVICE unsigned get_##axis() { return value; } \
  __declspec(property(get = get_##axis)) unsigned axis;
#define KS_COORDINATES(name, along_x, along_y, along_z)                     \
  struct __ks_##name {                                                      \
    KS_AXIS(x, along_x) KS_AXIS(y, along_y) KS_AXIS(z, along_z)             \
    KS_DEVICE operator dim3() const { return {get_x(), get_y(), get_z()}; } \
  };                                                                        \
  static constexpr __ks_##name name __attribute__((nodebug)){};

KS_COORDINATES(threadIdx, __builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
               __builtin_amdgcn_workitem_id_z())
KS_COORDINATES(blockIdx, __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
               __builtin_amdgcn_workgroup_id_z())
KS_COORDINATES(blockDim, __builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
               __builtin_amdgcn_workgroup_size_z())
KS_COORDINATES(gridDim, __ks::workgroup_count(0), __ks::workgroup_count(1), __ks::workgroup_count(2))

#define hipThreadIdx_x (::threadIdx.x)
#define hipThreadIdx_y (::threadIdx.y)
#define hipThreadIdx_z (::threadIdx.z)
#define hipBlockIdx_x (::blockIdx.x)
#define hipBlockIdx_y (::blockIdx.y)
#define hipBlockIdx_z (::blockIdx.z)
#define hipBlockDim_x (::blockDim.x)
#define hipBlockDim_y (::blockDim.y)
#define hipBlockDim_z (::blockDim.z)
#define hipGridDim_x (::gridDim.x)
#define hipGridDim_y (::gridDim.y)
#define hipGridDim_z (::gridDim.z)

// This builtin exists only in wave32 mode, so the test follows -mwavefrontsize64 too.
#if __has_builtin(__builtin_amdgcn_ballot_w32)
#define KS_WAVE_SIZE 32
#else
#define KS_WAVE_SIZE 64
#endif
static constexpr int warpSize = KS_WAVE_SIZE;

KS_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
KS_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
KS_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

// The barrier instruction alone orders no memory accesses; the fences do.
KS_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KS_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
KS_DEVICE void __trap() { __builtin_trap(); }
template <class _Tp> KS_DEVICE _Tp __ldg(const _Tp *address) { return *address; }
