// kernscope's stand-in for OpenCL C's built-in functions, which otherwise come from ROCm's device library:
// work-items, barriers, 32-bit atomics, vector loads, plain conversions, geometry and common maths.
//
// It is for inspecting code, not for running it. sin, cos, tan, pow, tanh, fmod and rsqrt, and all transcendental
// functions of doubles, are approximate, so kernels that use them can get other figures from ROCm.
// A built-in that is not defined here is reported as an undefined symbol.
//
// Defining one overload hides all of clang's declarations of that name, so each name has a full set.
#pragma once
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KS_BUILTIN static inline __attribute__((overloadable, always_inline, nodebug))

// Work-items. Code object V5's hidden arguments start with the workgroup counts; the global offsets are at byte 40.
#define KS_ALONG(axis, name, otherwise) (axis == 0 ? name##_x() : axis == 1 ? name##_y() : axis == 2 ? name##_z() : otherwise)
#define KS_HIDDEN(Type, offset) ((__constant Type *)((__constant char *)__builtin_amdgcn_implicitarg_ptr() + offset))
KS_BUILTIN size_t get_local_id(uint axis) { return KS_ALONG(axis, __builtin_amdgcn_workitem_id, 0); }
KS_BUILTIN size_t get_group_id(uint axis) { return KS_ALONG(axis, __builtin_amdgcn_workgroup_id, 0); }
KS_BUILTIN size_t get_local_size(uint axis) { return axis < 3 ? KS_HIDDEN(ushort, 12)[axis] : 1; }
KS_BUILTIN size_t get_num_groups(uint axis) { return axis < 3 ? KS_HIDDEN(uint, 0)[axis] : 1; }
KS_BUILTIN size_t get_global_offset(uint axis) { return axis < 3 ? KS_HIDDEN(ulong, 40)[axis] : 0; }
KS_BUILTIN size_t get_global_size(uint axis) { return (uint)(get_num_groups(axis) * get_local_size(axis)); }
KS_BUILTIN size_t get_global_id(uint axis) {
  return (uint)(get_group_id(axis) * get_local_size(axis) + get_local_id(axis)) + get_global_offset(axis);
}
KS_BUILTIN uint get_work_dim(void) { return *KS_HIDDEN(ushort, 64); }

KS_BUILTIN void mem_fence(cl_mem_fence_flags flags) { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup"); }
KS_BUILTIN void barrier(cl_mem_fence_flags flags) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#define work_group_barrier(flags, ...) barrier(flags)

#define KS_ATOMIC(Type, space, name, builtin)                                                            \
  KS_BUILTIN Type atomic_##name(volatile space Type *p, Type x) {                                        \
    return __scoped_atomic_##builtin(p, x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);                     \
  }
#define KS_ATOMICS(Type, space)                                                                          \
  KS_ATOMIC(Type, space, add, fetch_add) KS_ATOMIC(Type, space, sub, fetch_sub)                          \
  KS_ATOMIC(Type, space, min, fetch_min) KS_ATOMIC(Type, space, max, fetch_max)                          \
  KS_ATOMIC(Type, space, and, fetch_and) KS_ATOMIC(Type, space, or, fetch_or)                            \
  KS_ATOMIC(Type, space, xor, fetch_xor) KS_ATOMIC(Type, space, xchg, exchange_n)                        \
  KS_BUILTIN Type atomic_inc(volatile space Type *p) { return atomic_add(p, (Type)1); }                  \
  KS_BUILTIN Type atomic_dec(volatile space Type *p) { return atomic_sub(p, (Type)1); }                  \
  KS_BUILTIN Type atomic_cmpxchg(volatile space Type *p, Type old, Type x) { return __sync_val_compare_and_swap(p, old, x); }
#ifdef __MEMORY_SCOPE_DEVICE // clang 18 and later
KS_ATOMICS(int, __global) KS_ATOMICS(uint, __global) KS_ATOMICS(int, __local) KS_ATOMICS(uint, __local)
#endif

// Each of these applies a macro to a scalar type and to its vectors.
#define KS_VECTORS(macro, Part) macro(Part##2, Part, 2) macro(Part##3, Part, 3) macro(Part##4, Part, 4) \
                                macro(Part##8, Part, 8) macro(Part##16, Part, 16)
#define KS_WIDTHS(macro, Part) macro(Part, Part, 1) KS_VECTORS(macro, Part)
#define KS_INTEGERS(over, macro) over(macro, char) over(macro, uchar) over(macro, short) over(macro, ushort) \
                                 over(macro, int) over(macro, uint) over(macro, long) over(macro, ulong)
#define KS_REALS(over, macro) over(macro, half) over(macro, float) over(macro, double)
#define KS_LIKE(Type, name, builtin) KS_BUILTIN Type name(Type x) { return __builtin_elementwise_##builtin(x); }

// Older clangs promote narrow integers in the elementwise builtins, hence the casts.
#define KS_ORDER(Type, Part, n)                                                                          \
  KS_BUILTIN Type min(Type x, Type y) { return (Type)__builtin_elementwise_min(x, y); }                  \
  KS_BUILTIN Type max(Type x, Type y) { return (Type)__builtin_elementwise_max(x, y); }                  \
  KS_BUILTIN Type clamp(Type x, Type low, Type high) { return min(max(x, low), high); }
KS_INTEGERS(KS_WIDTHS, KS_ORDER) KS_REALS(KS_WIDTHS, KS_ORDER)
#define KS_ABS(Type, Part, n)                                                                            \
  KS_BUILTIN u##Type abs(Type x) { return __builtin_astype(max(x, (Type)-x), u##Type); }                 \
  KS_BUILTIN u##Type abs(u##Type x) { return x; }
KS_WIDTHS(KS_ABS, char) KS_WIDTHS(KS_ABS, short) KS_WIDTHS(KS_ABS, int) KS_WIDTHS(KS_ABS, long)
#define KS_24_BITS(Type, Part, n)                                                                        \
  KS_BUILTIN Type mul24(Type x, Type y) { return (x << 8 >> 8) * (y << 8 >> 8); }                        \
  KS_BUILTIN Type mad24(Type x, Type y, Type z) { return mul24(x, y) + z; }
KS_WIDTHS(KS_24_BITS, int) KS_WIDTHS(KS_24_BITS, uint)

// LLVM expands these for halves and floats. For doubles there are only short series, one element at a time.
#define KS_TRANSCENDENTAL(Type, Part, n)                                                                 \
  KS_LIKE(Type, exp, exp) KS_LIKE(Type, exp2, exp2) KS_LIKE(Type, log, log) KS_LIKE(Type, log2, log2)    \
  KS_LIKE(Type, sin, sin) KS_LIKE(Type, cos, cos)
KS_WIDTHS(KS_TRANSCENDENTAL, half) KS_WIDTHS(KS_TRANSCENDENTAL, float)
KS_BUILTIN double exp(double x) {
  double doublings = __builtin_rint(x * M_LOG2E), rest = x - doublings * M_LN2, sum = 1;
  _Pragma("unroll") for (int i = 12; i; i--) sum = 1 + sum * rest * (1.0 / i);
  return __builtin_ldexp(sum, (int)doublings);
}
KS_BUILTIN double log(double x) {
  double fraction = __builtin_amdgcn_frexp_mant(x) * M_SQRT2, s = (fraction - 1) / (fraction + 1), sum = 0;
  _Pragma("unroll") for (int i = 19; i > 0; i -= 2) sum = sum * (s * s) + 2.0 / i;
  return (__builtin_amdgcn_frexp_exp(x) - 0.5) * M_LN2 + s * sum;
}
KS_BUILTIN double sin(double x) {
  double half_turns = __builtin_rint(x * M_1_PI), rest = x - half_turns * M_PI, sum = 1;
  _Pragma("unroll") for (int i = 20; i; i -= 2) sum = 1 - sum * (rest * rest) * (1.0 / (i * (i + 1)));
  return ((int)half_turns & 1 ? -rest : rest) * sum;
}
#define KS_EACH(Type, name, n)                                                                           \
  KS_BUILTIN Type name(Type x) {                                                                         \
    _Pragma("unroll") for (int i = 0; i < n; i++) x[i] = name(x[i]);                                     \
    return x;                                                                                            \
  }
#define KS_SERIES(Type, Part, n) KS_EACH(Type, exp, n) KS_EACH(Type, log, n) KS_EACH(Type, sin, n)
KS_VECTORS(KS_SERIES, double)
#define KS_FROM_SERIES(Type, Part, n)                                                                    \
  KS_BUILTIN Type exp2(Type x) { return exp(x * M_LN2); }                                                \
  KS_BUILTIN Type log2(Type x) { return log(x) * M_LOG2E; }                                              \
  KS_BUILTIN Type cos(Type x) { return sin(x + M_PI_2); }
KS_WIDTHS(KS_FROM_SERIES, double)

#define KS_MATHS(Type, Part, n)                                                                          \
  KS_LIKE(Type, sqrt, sqrt) KS_LIKE(Type, fabs, abs) KS_LIKE(Type, floor, floor) KS_LIKE(Type, ceil, ceil) \
  KS_LIKE(Type, trunc, trunc) KS_LIKE(Type, round, round) KS_LIKE(Type, rint, roundeven)                 \
  KS_BUILTIN Type fmin(Type x, Type y) { return min(x, y); }                                             \
  KS_BUILTIN Type fmax(Type x, Type y) { return max(x, y); }                                             \
  KS_BUILTIN Type copysign(Type x, Type y) { return __builtin_elementwise_copysign(x, y); }              \
  KS_BUILTIN Type fma(Type x, Type y, Type z) { return __builtin_elementwise_fma(x, y, z); }             \
  KS_BUILTIN Type mad(Type x, Type y, Type z) { return x * y + z; }                                      \
  KS_BUILTIN Type mix(Type x, Type y, Type share) { return x + (y - x) * share; }                        \
  KS_BUILTIN Type fmod(Type x, Type y) { return x - y * trunc(x / y); }                                  \
  KS_BUILTIN Type rsqrt(Type x) { return (Part)1 / sqrt(x); }                                            \
  KS_BUILTIN Type hypot(Type x, Type y) { return sqrt(x * x + y * y); }                                  \
  KS_BUILTIN Type log10(Type x) { return log(x) * (Part)M_LOG10E; }                                      \
  KS_BUILTIN Type pow(Type x, Type y) { return exp2(y * log2(x)); }                                      \
  KS_BUILTIN Type tan(Type x) { return sin(x) / cos(x); }                                                \
  KS_BUILTIN Type tanh(Type x) { return (Part)1 - (Part)2 / (exp(x + x) + (Part)1); }
KS_REALS(KS_WIDTHS, KS_MATHS)
#define select(otherwise, chosen, condition) ((condition) ? (chosen) : (otherwise))
#define powr pow
#define native_powr pow
#define native_sqrt sqrt
#define native_rsqrt rsqrt
#define native_exp exp
#define native_exp2 exp2
#define native_log log
#define native_log2 log2
#define native_sin sin
#define native_cos cos
#define native_divide(x, y) ((x) / (y))
#define native_recip(x) (1 / (x))

#define KS_GEOMETRY(Type, Part, sum)                                                                     \
  KS_BUILTIN Part dot(Type a, Type b) { Type p = a * b; return sum; }                                    \
  KS_BUILTIN Part length(Type a) { return sqrt(dot(a, a)); }                                             \
  KS_BUILTIN Part distance(Type a, Type b) { return length(a - b); }                                     \
  KS_BUILTIN Type normalize(Type a) { return a * rsqrt(dot(a, a)); }
#define KS_GEOMETRIES(Part)                                                                              \
  KS_GEOMETRY(Part, Part, p) KS_GEOMETRY(Part##2, Part, p.x + p.y) KS_GEOMETRY(Part##3, Part, p.x + p.y + p.z) \
  KS_GEOMETRY(Part##4, Part, p.x + p.y + p.z + p.w)                                                      \
  KS_BUILTIN Part##3 cross(Part##3 a, Part##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }               \
  KS_BUILTIN Part##4 cross(Part##4 a, Part##4 b) { return (Part##4)(cross(a.xyz, b.xyz), 0); }
KS_GEOMETRIES(half) KS_GEOMETRIES(float) KS_GEOMETRIES(double)

#define KS_LOAD(Type, Part, n, space)                                                                    \
  KS_BUILTIN Type vload##n(size_t at, const space Part *p) {                                             \
    Type v;                                                                                              \
    _Pragma("unroll") for (int i = 0; i < n; i++) v[i] = p[at * n + i];                                  \
    return v;                                                                                            \
  }
#define KS_STORE(Type, Part, n, space)                                                                   \
  KS_LOAD(Type, Part, n, space)                                                                          \
  KS_BUILTIN void vstore##n(Type v, size_t at, space Part *p) {                                          \
    _Pragma("unroll") for (int i = 0; i < n; i++) p[at * n + i] = v[i];                                  \
  }
#if __OPENCL_C_VERSION__ == 200
#define KS_ACCESS(Type, Part, n) KS_LOAD(Type, Part, n, __constant) KS_STORE(Type, Part, n, __generic)
#else
#define KS_ACCESS(Type, Part, n)                                                                         \
  KS_LOAD(Type, Part, n, __constant) KS_STORE(Type, Part, n, __global) KS_STORE(Type, Part, n, __local)  \
  KS_STORE(Type, Part, n, __private)
#endif
KS_INTEGERS(KS_VECTORS, KS_ACCESS) KS_REALS(KS_VECTORS, KS_ACCESS)

// Conversions with the default rounding. As functions, they would be needed for every pair of types.
#define convert_uchar(...) ((uchar)(__VA_ARGS__))
#define convert_uchar2(...) __builtin_convertvector((__VA_ARGS__), uchar2)
#define convert_uchar3(...) __builtin_convertvector((__VA_ARGS__), uchar3)
#define convert_uchar4(...) __builtin_convertvector((__VA_ARGS__), uchar4)
#define convert_uchar8(...) __builtin_convertvector((__VA_ARGS__), uchar8)
#define convert_int(...) ((int)(__VA_ARGS__))
#define convert_int2(...) __builtin_convertvector((__VA_ARGS__), int2)
#define convert_int3(...) __builtin_convertvector((__VA_ARGS__), int3)
#define convert_int4(...) __builtin_convertvector((__VA_ARGS__), int4)
#define convert_int8(...) __builtin_convertvector((__VA_ARGS__), int8)
#define convert_uint(...) ((uint)(__VA_ARGS__))
#define convert_uint2(...) __builtin_convertvector((__VA_ARGS__), uint2)
#define convert_uint3(...) __builtin_convertvector((__VA_ARGS__), uint3)
#define convert_uint4(...) __builtin_convertvector((__VA_ARGS__), uint4)
#define convert_uint8(...) __builtin_convertvector((__VA_ARGS__), uint8)
#define convert_float(...) ((float)(__VA_ARGS__))
#define convert_float2(...) __builtin_convertvector((__VA_ARGS__), float2)
#define convert_float3(...) __builtin_convertvector((__VA_ARGS__), float3)
#define convert_float4(...) __builtin_convertvector((__VA_ARGS__), float4)
#define convert_float8(...) __builtin_convertvector((__VA_ARGS__), float8)
#define convert_double(...) ((double)(__VA_ARGS__))
#define convert_double2(...) __builtin_convertvector((__VA_ARGS__), double2)
#define convert_double3(...) __builtin_convertvector((__VA_ARGS__), double3)
#define convert_double4(...) __builtin_convertvector((__VA_ARGS__), double4)
#define convert_double8(...) __builtin_convertvector((__VA_ARGS__), double8)

#pragma OPENCL EXTENSION cl_khr_fp16 : disable
