// The same patterns in OpenCL C.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define TILE 16

__kernel void vector_add(__global const float *a, __global const float *b, __global float *c, const unsigned n) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) c[i] = a[i] + b[i];
}

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(int n, const __global float *a, const __global float *b, __global float *c) {
  __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1), col = TILE * get_group_id(0) + x, row = TILE * get_group_id(1) + y;
  float sum = 0;
  for (int t = 0; t < n; t += TILE) {
    a_tile[y][x] = a[row * n + t + x];
    b_tile[y][x] = b[(t + y) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum = mad(a_tile[y][k], b_tile[k][x], sum);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}

kernel void reduce(global const double *in, global double *out, local double *partial) {
  uint id = get_local_id(0);
  partial[id] = fabs(in[get_global_id(0)]) + exp(in[0]) + sqrt(in[1]);
  for (uint stride = get_local_size(0) / 2; stride; stride >>= 1) {
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride) partial[id] = fmax(partial[id], partial[id + stride]);
  }
  if (id == 0) out[get_group_id(0) % get_num_groups(0)] = partial[0];
}

kernel void histogram(global const uchar *data, volatile global uint *bins) {
  local uint own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  atomic_inc(&own[min(data[get_global_id(0)], (uchar)200)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);
}

kernel void n_body(global const float *bodies, global int4 *out, int n) {
  float4 me = vload4(get_global_id(0), bodies);
  float3 force = 0;
  for (int j = 0; j < n; j++) {
    float3 d = vload4(j, bodies).xyz - me.xyz;
    force += normalize(d) * rsqrt(dot(d, d) + 1e-9f) * pow(length(d), 0.3f) + native_sin(cross(d, force));
  }
  out[get_global_id(0)] = convert_int4(clamp((float4)(force, cos(me.w)), 0.0f, 255.0f));
}


kernel void wrap(global float4 *x, float period) {
  float4 v = x[get_global_id(0)];
  x[get_global_id(0)] = select(v, fmod(v, (float4)period), v > period);
}
