// Votes and shuffles within a wave, and bit manipulation.
#pragma once
#pragma clang system_header

#include "language.h"

KS_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
KS_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
KS_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
KS_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
KS_DEVICE unsigned __ffs(int x) { return __builtin_ffs(x); }
KS_DEVICE unsigned __ffsll(long long x) { return __builtin_ffsll(x); }
KS_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
KS_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
KS_DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
KS_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
KS_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
KS_DEVICE int __mul24(int a, int b) { return unsigned(a << 8 >> 8) * unsigned(b << 8 >> 8); }

#if KS_WAVE_SIZE == 32
KS_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_lo(~0u, 0); }
KS_DEVICE unsigned long long __ballot(int vote) { return __builtin_amdgcn_ballot_w32(vote); }
#else
KS_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
KS_DEVICE unsigned long long __ballot(int vote) { return __builtin_amdgcn_ballot_w64(vote); }
#endif

KS_DEVICE unsigned long long __activemask() { return __ballot(1); }
KS_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
KS_DEVICE int __all(int vote) { return __ballot(!vote) == 0; }
KS_DEVICE unsigned long long __ballot_sync(unsigned long long mask, int vote) { return __ballot(vote) & mask; }
KS_DEVICE int __any_sync(unsigned long long mask, int vote) { return __ballot_sync(mask, vote) != 0; }
KS_DEVICE int __all_sync(unsigned long long mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

KS_DEVICE void __syncwarp(unsigned long long = ~0ull) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

namespace __ks {

// The value that another lane holds, moved 32 bits at a time.
template <class _Tp> KS_DEVICE _Tp from_lane(_Tp value, unsigned lane) {
  int words[(sizeof(_Tp) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(_Tp));
#pragma unroll
  for (int &word : words) word = __builtin_amdgcn_ds_bpermute(4 * lane, word);
  __builtin_memcpy(&value, words, sizeof(_Tp));
  return value;
}

// Where this lane stands in its group of `width` lanes, a power of two.
KS_DEVICE unsigned position(int width) { return __lane_id() & (width - 1); }

} // namespace __ks

template <class _Tp> KS_DEVICE _Tp __shfl(_Tp value, int source, int width = warpSize) {
  return __ks::from_lane(value, __lane_id() - __ks::position(width) + (source & (width - 1)));
}
template <class _Tp> KS_DEVICE _Tp __shfl_up(_Tp value, unsigned delta, int width = warpSize) {
  return __ks::from_lane(value, __lane_id() - (delta <= __ks::position(width) ? delta : 0));
}
template <class _Tp> KS_DEVICE _Tp __shfl_down(_Tp value, unsigned delta, int width = warpSize) {
  return __ks::from_lane(value, __lane_id() + (__ks::position(width) + delta < width ? delta : 0));
}
template <class _Tp> KS_DEVICE _Tp __shfl_xor(_Tp value, int bits, int width = warpSize) {
  unsigned partner = __lane_id() ^ bits, last_in_group = __lane_id() | (width - 1);
  return __ks::from_lane(value, partner <= last_in_group ? partner : __lane_id());
}

// The lanes of a wave run in step, so the mask is not needed.
#define KS_SHUFFLE_SYNC(name)                                                                 \
  template <class _Tp>                                                                          \
  KS_DEVICE _Tp name##_sync(unsigned long long, _Tp value, int argument, int width = warpSize) {  \
    return name(value, argument, width);                                                      \
  }
KS_SHUFFLE_SYNC(__shfl)
KS_SHUFFLE_SYNC(__shfl_up)
KS_SHUFFLE_SYNC(__shfl_down)
KS_SHUFFLE_SYNC(__shfl_xor)
