// Kernels that lean on the maths library and on narrow types.
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>
#include <hip/hip_math_constants.h>
#include <hip/hip_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>

__global__ void n_body(const float4 *bodies, float3 *forces, int n) {
  float4 me = bodies[threadIdx.x];
  float3 force = make_float3(0, 0, 0);
  for (int j = 0; j < n; j++) {
    float4 d = bodies[j] - me;
    float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 1e-9f);
    force += make_float3(d.x, d.y, d.z) * (inverse * inverse * inverse * bodies[j].w);
  }
  forces[threadIdx.x] = force;
}

__global__ void black_scholes(const double *spot, double *call, double strike, double rate, double sigma, double years) {
  double s = spot[threadIdx.x];
  double d1 = (log(s / strike) + (rate + 0.5 * pow(sigma, 2)) * years) / (sigma * sqrt(years));
  call[threadIdx.x] = s * normcdf(d1) - strike * std::exp(-rate * years) * 0.5 * erfc((sigma * sqrt(years) - d1) * M_SQRT1_2);
}

__global__ void softmax(const __half *in, __half *out, int n) {
  float most = -FLT_MAX, total = 0;
  for (int i = threadIdx.x; i < n; i += warpSize) most = fmaxf(most, __half2float(in[i]));
  for (int mask = warpSize / 2; mask; mask >>= 1) most = fmaxf(most, __shfl_xor(most, mask));
  for (int i = threadIdx.x; i < n; i += warpSize) total += expf(static_cast<float>(in[i]) - most);
  for (int i = threadIdx.x; i < n; i += warpSize) out[i] = __float2half(__expf(__half2float(in[i]) - most) / total);
}

__global__ void half_axpy(half2 a, const half2 *x, half2 *y) {
  half2 sum = __hfma2(a, x[threadIdx.x], y[threadIdx.x]);
  y[threadIdx.x] = sum.x > sum.y ? sum : __hneg2(__lowhigh2highlow(sum));
}

__global__ void gelu(const __hip_bfloat16 *in, __hip_bfloat16 *out, const __hip_bfloat162 *bias) {
  float2 b = __bfloat1622float2(__hadd2(bias[0], bias[1]));
  float x = __bfloat162float(in[threadIdx.x] * in[0]) + b.x + b.y;
  out[threadIdx.x] = __float2bfloat16(0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * powf(x, 3)))));
}

__global__ void scale_bfloat16(hip_bfloat16 *x, float factor) {
  x[threadIdx.x] = hip_bfloat16(float(x[threadIdx.x]) * factor) + x[0];
}

__global__ void fourier(const hipFloatComplex *in, float *power, int n) {
  hipFloatComplex sum = make_hipFloatComplex(0, 0);
  for (int j = 0; j < n; j++) {
    float sine, cosine;
    sincosf(-2 * HIP_PI_F * j * threadIdx.x / n, &sine, &cosine);
    sum = hipCaddf(sum, hipCmulf(in[j], make_hipFloatComplex(cosine, sine)));
  }
  power[threadIdx.x] = hipCabsf(sum);
}

__global__ void quantise(const float *in, int8_t *out, float *rest) {
  int exponent;
  float x = in[threadIdx.x], whole;
  out[threadIdx.x] = (int8_t)lrintf(x) + lroundf(x) + __float2uint_rn(x);
  rest[threadIdx.x] = frexpf(x, &exponent) + modff(x, &whole) + exponent + sinpif(x) + asinhf(x) + fdimf(x, 1);
}


__global__ void half_total(const half *x, half *total) { atomicAdd(total, x[threadIdx.x]); }
