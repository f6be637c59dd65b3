// A first program, with the host code that usually surrounds it.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using namespace std;

#define N (1 << 20)
#define HIP_CHECK(call)                                                        \
  do {                                                                         \
    hipError_t status = (call);                                                \
    if (status != hipSuccess) {                                                \
      cerr << hipGetErrorString(status) << " at line " << __LINE__ << endl;    \
      exit(EXIT_FAILURE);                                                      \
    }                                                                          \
  } while (0)

__global__ void vector_add(const float *__restrict__ a, const float *__restrict__ b, float *c, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) c[i] = a[i] + b[i];
}

template <typename T> __global__ void clamp_all(T *x, T low, T high, int n) {
  int i = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;
  assert(n > 0);
  if (i == 0) printf("%d values\n", n);
  if (i < n) x[i] = std::min(std::max(x[i], low), high) + std::numeric_limits<T>::epsilon();
}

int main(int argc, char **argv) {
  hipDeviceProp_t properties;
  HIP_CHECK(hipGetDeviceProperties(&properties, 0));
  cout << properties.name << " " << properties.gcnArchName << "\n";

  vector<float> a(N), b(N), c(N);
  mt19937 generator(argc > 1 ? stoi(argv[1]) : 1);
  normal_distribution<float> normal;
  generate(a.begin(), a.end(), [&] { return normal(generator); });
  iota(b.begin(), b.end(), 0.f);

  float *d_a, *d_b, *d_c;
  HIP_CHECK(hipMalloc(&d_a, N * sizeof(float)));
  HIP_CHECK(hipMalloc((void **)&d_b, N * sizeof(float)));
  HIP_CHECK(hipMallocManaged(&d_c, N * sizeof(float)));
  HIP_CHECK(hipHostRegister(a.data(), N * sizeof(float), hipHostRegisterDefault));
  HIP_CHECK(hipMemcpy(d_a, a.data(), N * sizeof(float), hipMemcpyHostToDevice));
  HIP_CHECK(hipMemcpyHtoD(d_b, b.data(), N * sizeof(float)));
  HIP_CHECK(hipMemPrefetchAsync(d_c, N * sizeof(float), 0));

  hipFuncAttributes attributes;
  HIP_CHECK(hipFuncGetAttributes(&attributes, (const void *)vector_add));
  printf("%d registers\n", attributes.numRegs);

  auto start = chrono::steady_clock::now();
  dim3 blockDim(256), gridDim((int)ceil(N / 256.0));
  vector_add<<<gridDim, blockDim>>>(d_a, d_b, d_c, N);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(clamp_all<float>), gridDim, blockDim, 0, hipStreamDefault, d_c, 0.f, 1.f, N);
  HIP_CHECK(hipDeviceSynchronize());
  cout << chrono::duration<double>(chrono::steady_clock::now() - start).count() << " s\n";

  HIP_CHECK(hipMemcpyDtoH(c.data(), d_c, N * sizeof(float)));
  double worst = 0;
  for (int i = 0; i < N; i++) worst = max(worst, (double)fabs(c[i] - a[i] - b[i]) + sqrt(pow(c[i], 2)) + abs(c[i]));
  HIP_CHECK(hipHostUnregister(a.data()));
  HIP_CHECK(hipFree(d_a));
  return worst > 1e-5;
}
