// Cooperative groups: the workgroup, tiles of a wave, and ranks within the grid. There is no grid-wide sync.
#pragma once
#pragma clang system_header

#include "hip_runtime.h"

namespace cooperative_groups {

struct thread_block {
  static KS_DEVICE dim3 group_index() { return blockIdx; }
  static KS_DEVICE dim3 thread_index() { return threadIdx; }
  static KS_DEVICE dim3 group_dim() { return blockDim; }
  static KS_DEVICE unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static KS_DEVICE unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  static KS_DEVICE void sync() { __syncthreads(); }
};

struct grid_group {
  static KS_DEVICE unsigned size() { return gridDim.x * gridDim.y * gridDim.z * thread_block::size(); }
  static KS_DEVICE unsigned thread_rank() {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block * thread_block::size() + thread_block::thread_rank();
  }
};

template <unsigned _Size, class _Parent = void> struct thread_block_tile {
  static KS_DEVICE constexpr unsigned size() { return _Size; }
  static KS_DEVICE unsigned thread_rank() { return thread_block::thread_rank() % _Size; }
  static KS_DEVICE unsigned meta_group_rank() { return thread_block::thread_rank() / _Size; }
  static KS_DEVICE unsigned meta_group_size() { return (thread_block::size() + _Size - 1) / _Size; }
  static KS_DEVICE void sync() { __syncwarp(); }
  template <class _Tp> static KS_DEVICE _Tp shfl(_Tp value, int source) { return __shfl(value, source, _Size); }
  template <class _Tp> static KS_DEVICE _Tp shfl_up(_Tp value, unsigned by) { return __shfl_up(value, by, _Size); }
  template <class _Tp> static KS_DEVICE _Tp shfl_down(_Tp value, unsigned by) { return __shfl_down(value, by, _Size); }
  template <class _Tp> static KS_DEVICE _Tp shfl_xor(_Tp value, int bits) { return __shfl_xor(value, bits, _Size); }
};

KS_DEVICE thread_block this_thread_block() { return {}; }
KS_DEVICE grid_group this_grid() { return {}; }
template <unsigned _Size> KS_DEVICE thread_block_tile<_Size> tiled_partition(thread_block) { return {}; }
template <class _Group> KS_DEVICE void sync(const _Group &group) { group.sync(); }

} // namespace cooperative_groups
