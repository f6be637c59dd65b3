// One kernel for each thing that can limit occupancy: workgroup size, LDS, VGPRs and SGPRs.
//
// The comments describe gfx942, built by clang 22. A compute unit there has 4 SIMDs and 64 KiB
// of LDS, and each SIMD has 8 wave slots, 512 VGPRs and 800 SGPRs. Other processors differ.
#include <hip/hip_runtime.h>

// Override these with -D to move a kernel across a step.
#ifndef TRANSPOSE_PAD
#define TRANSPOSE_PAD 1
#endif
#ifndef HISTOGRAM_BINS
#define HISTOGRAM_BINS 8192
#endif
#ifndef BODIES_PER_THREAD
#define BODIES_PER_THREAD 8
#endif
#ifndef FEATURES
#define FEATURES 160
#endif

// No limiter: few registers and no LDS, so every wave slot is filled.
__global__ __launch_bounds__(256) void vector_add(const float *a, const float *b, float *sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

// Workgroup size: one thread per column of a 768-wide table makes 12 waves. Two workgroups take
// 24 of the compute unit's 32 slots, and a third does not fit.
__global__ __launch_bounds__(768) void embedding_lookup(const float *table, const int *tokens, float *out) {
  size_t token = tokens[blockIdx.x];
  out[blockIdx.x * 768 + threadIdx.x] = table[token * 768 + threadIdx.x];
}

// LDS, by a wide margin: at 32 KiB each, only two workgroups fit.
__global__ __launch_bounds__(256) void histogram(const uint16_t *samples, int n, unsigned *totals) {
  __shared__ unsigned bins[HISTOGRAM_BINS];
  for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += 256) bins[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256)
    atomicAdd(&bins[samples[i] % HISTOGRAM_BINS], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += 256) atomicAdd(&totals[bin], bins[bin]);
}

// LDS, narrowly: the extra column that avoids bank conflicts takes the tile 256 bytes past
// 16 KiB, so three workgroups fit instead of four. 64 x 4 threads; n is a multiple of 64.
__global__ __launch_bounds__(256) void transpose(const float *in, float *out, int n) {
  __shared__ float tile[64][64 + TRANSPOSE_PAD];
  int x = threadIdx.x;
  for (int y = threadIdx.y; y < 64; y += 4) tile[y][x] = in[(blockIdx.y * 64 + y) * n + blockIdx.x * 64 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 64; y += 4) out[(blockIdx.x * 64 + y) * n + blockIdx.y * 64 + x] = tile[x][y];
}

// VGPRs, by a wide margin: each thread keeps a whole point in registers.
__global__ __launch_bounds__(256)
void nearest_centroid(const float *points, const float *centroids, int centroid_count, int *nearest) {
  size_t i = blockIdx.x * 256 + threadIdx.x;
  float point[FEATURES];
#pragma unroll
  for (int f = 0; f < FEATURES; f++) point[f] = points[i * FEATURES + f];

  float best_distance = INFINITY;
  int best = 0;
  for (int c = 0; c < centroid_count; c++) {
    float distance = 0;
#pragma unroll
    for (int f = 0; f < FEATURES; f++) {
      float difference = point[f] - centroids[c * FEATURES + f];
      distance += difference * difference;
    }
    if (distance < best_distance) best_distance = distance, best = c;
  }
  nearest[i] = best;
}

// VGPRs, narrowly: a position and an acceleration for each of several bodies come to just a few
// registers more than the next step allows. A body's w is its mass.
__global__ __launch_bounds__(256) void nbody_forces(const float4 *bodies, int n, float3 *accelerations) {
  int first = (blockIdx.x * 256 + threadIdx.x) * BODIES_PER_THREAD;
  float4 own[BODIES_PER_THREAD];
  float3 pull[BODIES_PER_THREAD] = {};
#pragma unroll
  for (int b = 0; b < BODIES_PER_THREAD; b++) own[b] = bodies[first + b];

  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
#pragma unroll
    for (int b = 0; b < BODIES_PER_THREAD; b++) {
      float3 d = make_float3(other.x - own[b].x, other.y - own[b].y, other.z - own[b].z);
      float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 1e-6f);
      pull[b] += d * (other.w * inverse * inverse * inverse);
    }
  }
#pragma unroll
  for (int b = 0; b < BODIES_PER_THREAD; b++) accelerations[first + b] = pull[b];
}

// SGPRs: the coefficients are the same for every thread, so they all sit in scalar registers.
struct Polynomial { double coefficients[36]; };

__global__ __launch_bounds__(256) void evaluate_polynomial(Polynomial polynomial, double *data, int n) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    double x = data[i], sum = 0;
#pragma unroll
    for (double coefficient : polynomial.coefficients) sum = sum * x + coefficient;
    data[i] = sum;
  }
}
