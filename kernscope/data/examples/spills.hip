// Register spills, and two ways to use scratch memory without spilling.
#include <hip/hip_runtime.h>

#ifndef HEAD_SIZE
#define HEAD_SIZE 96
#endif

// Attention for one query per thread. The query and the running result stay in registers for
// the whole loop over keys: 2 * HEAD_SIZE VGPRs before any temporaries.
__device__ __forceinline__ void attend(const float *queries, const float *keys, const float *values,
                                       float *out, int key_count) {
  size_t row = blockIdx.x * blockDim.x + threadIdx.x;
  float query[HEAD_SIZE], result[HEAD_SIZE] = {};
#pragma unroll
  for (int d = 0; d < HEAD_SIZE; d++) query[d] = queries[row * HEAD_SIZE + d];

  float total = 0;
  for (int key = 0; key < key_count; key++) {
    float score = 0;
#pragma unroll
    for (int d = 0; d < HEAD_SIZE; d++) score += query[d] * keys[key * HEAD_SIZE + d];
    float weight = __expf(score);
    total += weight;
#pragma unroll
    for (int d = 0; d < HEAD_SIZE; d++) result[d] += weight * values[key * HEAD_SIZE + d];
  }

  float scale = 1 / total;
#pragma unroll
  for (int d = 0; d < HEAD_SIZE; d++) out[row * HEAD_SIZE + d] = result[d] * scale;
}

// With no launch bound the compiler must allow for 1,024 threads per workgroup. On gfx942 that
// leaves 128 VGPRs per thread, so the rest spill to scratch, inside the loop.
__global__ void attention_default_bounds(const float *queries, const float *keys, const float *values,
                                         float *out, int key_count) {
  attend(queries, keys, values, out, key_count);
}

// The same code, promising at most 256 threads: it gets the registers it needs and does not spill.
__global__ __launch_bounds__(256)
void attention_bounds_256(const float *queries, const float *keys, const float *values,
                          float *out, int key_count) {
  attend(queries, keys, values, out, key_count);
}

// Values that are the same for every thread live in SGPRs, of which a wave has about 100.
// These 128 coefficients do not fit. SGPRs spill into lanes of a VGPR, so this uses no scratch.
struct Filter { float taps[128]; };

__global__ __launch_bounds__(256) void fir_filter(Filter filter, const float *in, float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < 128; tap++) sum += filter.taps[tap] * in[i + tap];
    out[i] = sum;
  }
}

// Scratch with no spills: a large private array indexed by data is placed in memory from the
// start. Launch bounds do not help; moving it to LDS or shrinking it would.
__global__ __launch_bounds__(256) void most_common_byte(const uint8_t *rows, int length, uint8_t *out) {
  size_t row = blockIdx.x * blockDim.x + threadIdx.x;
  int counts[256] = {};
  int best = 0;
  for (int i = 0; i < length; i++) {
    int byte = rows[row * length + i];
    if (++counts[byte] > counts[best]) best = byte;
  }
  out[row] = best;
}

struct Node { int left, right; }; // indices of the children, or -1

__device__ int height(const Node *nodes, int at) {
  if (at < 0) return 0;
  return 1 + max(height(nodes, nodes[at].left), height(nodes, nodes[at].right));
}

// Recursion needs a stack whose depth the compiler cannot know. The kernel is marked as using a
// dynamic stack, and its scratch size is only a lower bound.
__global__ __launch_bounds__(256) void tree_height(const Node *nodes, const int *roots, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = height(nodes, roots[i]);
}
