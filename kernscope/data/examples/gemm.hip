// Matrix multiplication three ways: naive, tiled in LDS, and tiled in registers.
//
// Each computes C = A * B for row-major A (m x k), B (k x n) and C (m x n). Every step reuses
// loaded values more, and pays for it in LDS or registers, and so in occupancy.
#include <hip/hip_runtime.h>

// Override these with -D to try other shapes.
#ifndef LDS_TILE_SMALL
#define LDS_TILE_SMALL 16
#endif
#ifndef LDS_TILE_LARGE
#define LDS_TILE_LARGE 32
#endif
#ifndef REGISTER_TILE
#define REGISTER_TILE 8 // built beside the fixed sizes at the end of the file
#endif
#ifndef K_STEP
#define K_STEP 8
#endif

// One thread per element of C, reading straight from global memory.
__global__ void gemm_naive(int m, int n, int k, const float *a, const float *b, float *c) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || col >= n) return;

  float sum = 0;
  for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

// Still one thread per element, but the workgroup shares Tile x Tile blocks of A and B in LDS.
template <int Tile>
__global__ __launch_bounds__(Tile * Tile)
void gemm_lds_tiled(int m, int n, int k, const float *a, const float *b, float *c) {
  __shared__ float a_tile[Tile][Tile];
  __shared__ float b_tile[Tile][Tile];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * Tile + y;
  int col = blockIdx.x * Tile + x;

  float sum = 0;
  for (int start = 0; start < k; start += Tile) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = col < n && start + y < k ? b[(start + y) * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < Tile; i++) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

// 16 x 16 threads, each keeping Tile x Tile elements of C in registers. A thread does Tile^2
// multiply-adds for 2 * Tile reads of LDS, so a larger tile reads less but fits fewer waves.
// m and n must be multiples of 16 * Tile, and k of K_STEP.
template <int Tile>
__global__ __launch_bounds__(256)
void gemm_register_tiled(int m, int n, int k, const float *a, const float *b, float *c) {
  constexpr int Block = 16 * Tile;
  __shared__ float a_tile[K_STEP][Block];
  __shared__ float b_tile[K_STEP][Block];
  int x = threadIdx.x, y = threadIdx.y;
  a += blockIdx.y * Block * k;
  b += blockIdx.x * Block;
  c += (blockIdx.y * Block + y * Tile) * n + blockIdx.x * Block + x * Tile;

  float sum[Tile][Tile] = {};
  for (int start = 0; start < k; start += K_STEP) {
    for (int i = y * 16 + x; i < K_STEP * Block; i += 256) {
      a_tile[i % K_STEP][i / K_STEP] = a[i / K_STEP * k + start + i % K_STEP];
      b_tile[i / Block][i % Block] = b[(start + i / Block) * n + i % Block];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < K_STEP; step++) {
#pragma unroll
      for (int i = 0; i < Tile; i++) {
#pragma unroll
        for (int j = 0; j < Tile; j++) sum[i][j] += a_tile[step][y * Tile + i] * b_tile[step][x * Tile + j];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < Tile; i++) {
#pragma unroll
    for (int j = 0; j < Tile; j++) c[i * n + j] = sum[i][j];
  }
}

// Naming an instance in host code makes the compiler build it. Repeats do no harm.
void (*gemm_kernels[])(int, int, int, const float *, const float *, float *) = {
    gemm_lds_tiled<LDS_TILE_SMALL>,
    gemm_lds_tiled<LDS_TILE_LARGE>,
    gemm_register_tiled<2>,
    gemm_register_tiled<4>,
    gemm_register_tiled<REGISTER_TILE>,
    gemm_register_tiled<12>,
};
