// The parallel patterns of a first course.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>
#include <math.h>
#include <stdio.h>

namespace cg = cooperative_groups;

#define TILE 32
#define BINS 256

__constant__ float taps[9];
__device__ unsigned finished = 0;

__global__ void __launch_bounds__(256, 2) transpose(float *out, const float *in, int width) {
  __shared__ float tile[TILE][TILE + 1];
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * width + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x, y = blockIdx.x * TILE + threadIdx.y;
  for (int j = 0; j < TILE; j += 8) out[(y + j) * width + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void histogram(const unsigned char *data, long size, unsigned *bins) {
  __shared__ unsigned own[BINS];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (long i = threadIdx.x + blockIdx.x * blockDim.x; i < size; i += blockDim.x * gridDim.x) atomicAdd(&own[data[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__inline__ __device__ float wave_sum(float value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_down(value, offset);
  return value;
}

__global__ void reduce(const float4 *in, float *out) {
  extern __shared__ float partial[];
  float4 v = in[blockIdx.x * blockDim.x + threadIdx.x];
  float sum = wave_sum(v.x + v.y + v.z + v.w);
  if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int i = 1; i < blockDim.x / warpSize; i++) sum += partial[i];
    unsafeAtomicAdd(out, sum);
    __threadfence();
    atomicInc(&finished, gridDim.x);
  }
}

__global__ void scan(int *data) {
  __shared__ volatile int sums[2 * 256];
  int t = threadIdx.x, from = 0;
  sums[t] = data[t];
  for (int stride = 1; stride < 256; stride *= 2, from ^= 256) {
    __syncthreads();
    sums[(from ^ 256) + t] = sums[from + t] + (t >= stride ? sums[from + t - stride] : 0);
  }
  data[t] = sums[from + t];
}

__global__ void grouped_sum(const double *in, double *out) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
  double value = in[cg::this_grid().thread_rank()];
  for (int i = tile.size() / 2; i > 0; i /= 2) value += tile.shfl_down(value, i);
  block.sync();
  if (tile.thread_rank() == 0) atomicAdd(out + block.group_index().x, value);
}

__global__ void count_positive(const int *in, int *out) {
  int positive = in[threadIdx.x] > 0;
  out[0] = __syncthreads_count(positive);
  out[1] = __syncthreads_and(positive) + __syncthreads_or(positive) + __popcll(__ballot(positive));
}

__global__ void blur(const uchar4 *in, float *out, int2 size) {
  int2 at = make_int2(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
  dim3 thread = threadIdx;
  float3 sum = {0.f, 0.f, 0.f};
  for (int i = 0; i < 9; i++) {
    uchar4 pixel = in[min(max(at.y + i / 3 - 1, 0), size.y - 1) * size.x + min(max(at.x + i % 3 - 1, 0), size.x - 1)];
    sum += make_float3(pixel.x, pixel.y, pixel.z) * taps[i];
  }
  float2 pair(sum.x, sum.y);
  out[at.y * size.x + at.x] = pair.x + pair.y + sum.z + thread.z;
}
