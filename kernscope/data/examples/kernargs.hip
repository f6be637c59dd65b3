// Kernel argument layouts: padding, structs passed by value, long lists and hidden arguments.
//
// Arguments are laid out in order, each aligned like a member of a C struct. A kernel that
// reads blockDim or gridDim also gets a block of hidden arguments, filled in by the runtime.
#include <hip/hip_runtime.h>

constexpr int Threads = 256;

// Three arguments and no holes. The workgroup size is a constant, so there is no hidden block.
__global__ __launch_bounds__(Threads) void scale(float *data, float factor, int n) {
  int i = blockIdx.x * Threads + threadIdx.x;
  if (i < n) data[i] *= factor;
}

// The same three arguments, but reading blockDim and gridDim appends 256 hidden bytes.
__global__ void scale_grid_stride(float *data, float factor, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) data[i] *= factor;
}

// Small and large arguments alternate, so every 8-byte one has a hole before it.
__global__ __launch_bounds__(Threads)
void axpy_padded(bool negate, const double *x, short x_stride, double *y, char y_stride, double alpha, int n) {
  size_t row = size_t(blockIdx.x) * n; // one workgroup per row of n elements
  for (int i = threadIdx.x; i < n; i += Threads)
    y[(row + i) * y_stride] += (negate ? -alpha : alpha) * x[(row + i) * x_stride];
}

// The same arguments, largest first: no holes.
__global__ __launch_bounds__(Threads)
void axpy_reordered(const double *x, double *y, double alpha, int n, short x_stride, char y_stride, bool negate) {
  size_t row = size_t(blockIdx.x) * n; // one workgroup per row of n elements
  for (int i = threadIdx.x; i < n; i += Threads)
    y[(row + i) * y_stride] += (negate ? -alpha : alpha) * x[(row + i) * x_stride];
}

struct Box {
  bool periodic; // 3 bytes of padding follow
  float size[3];
};

struct StepConfig {
  bool use_gravity; // 7 bytes of padding follow
  double time_step;
  Box box;
  short substeps; // 2 bytes of padding follow
  float gravity[3];
  char axes; // 7 bytes of padding end the struct
};

// The metadata records `config` as one opaque argument. Only DWARF (-g) shows its members and holes.
__global__ void move_particles(float *positions, float *velocities, int n, StepConfig config) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;

  float dt = config.time_step / config.substeps;
  for (int axis = 0; axis < config.axes; axis++) {
    float position = positions[axis * n + i], velocity = velocities[axis * n + i];
    for (int step = 0; step < config.substeps; step++) {
      if (config.use_gravity) velocity += config.gravity[axis] * dt;
      position += velocity * dt;
    }
    float size = config.box.size[axis];
    positions[axis * n + i] = config.box.periodic ? position - size * floorf(position / size) : position;
    velocities[axis * n + i] = velocity;
  }
}

// Thirty arguments, as library kernels that take every shape and stride often have.
// Each one that the kernel reads is loaded into SGPRs.
__global__ void conv2d(const float *input, const float *weights, const float *bias, float *output,
                       int batch, int in_channels, int in_height, int in_width,
                       int out_channels, int out_height, int out_width,
                       int filter_height, int filter_width, int stride_y, int stride_x,
                       int pad_y, int pad_x, int dilation_y, int dilation_x,
                       int64_t in_image_pitch, int64_t in_channel_pitch, int in_row_pitch,
                       int64_t out_image_pitch, int64_t out_channel_pitch, int out_row_pitch,
                       bool has_bias, float alpha, float beta, bool relu, float relu_slope) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int image = blockIdx.z / out_channels, filter = blockIdx.z % out_channels;
  if (x >= out_width || y >= out_height || image >= batch) return;

  float sum = has_bias ? bias[filter] : 0;
  weights += filter * in_channels * filter_height * filter_width;
  for (int channel = 0; channel < in_channels; channel++) {
    const float *plane = input + image * in_image_pitch + channel * in_channel_pitch;
    for (int i = 0; i < filter_height; i++) {
      for (int j = 0; j < filter_width; j++, weights++) {
        int row = y * stride_y - pad_y + i * dilation_y;
        int col = x * stride_x - pad_x + j * dilation_x;
        if (row >= 0 && row < in_height && col >= 0 && col < in_width)
          sum += *weights * plane[row * in_row_pitch + col];
      }
    }
  }
  if (relu && sum < 0) sum *= relu_slope;
  float &result = output[image * out_image_pitch + filter * out_channel_pitch + y * out_row_pitch + x];
  result = alpha * sum + beta * result;
}

// The size of `partial` is chosen at launch, so the file reports 0 bytes of LDS and the
// occupancy worked out from it is an upper bound.
__global__ void sum_dynamic_lds(const float *in, float *block_sums, int n) {
  extern __shared__ float partial[];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  partial[threadIdx.x] = sum;
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) block_sums[blockIdx.x] = partial[0];
}
