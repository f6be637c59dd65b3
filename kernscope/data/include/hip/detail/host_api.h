// The usual host API, declared so that a file with a main() parses. Nothing here is defined,
// and the structs and enumerations are not binary compatible with the HIP runtime.
#pragma once
#pragma clang system_header

#include "language.h"

enum hipError_t {
  hipSuccess,
  hipErrorInvalidValue,
  hipErrorOutOfMemory,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInvalidConfiguration,
  hipErrorInvalidDevice,
  hipErrorLaunchFailure,
  hipErrorNoDevice,
  hipErrorNotReady,
  hipErrorUnknown,
};
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};
enum hipDeviceAttribute_t {
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
};
enum hipFuncAttribute { hipFuncAttributeMaxDynamicSharedMemorySize, hipFuncAttributePreferredSharedMemoryCarveout };
enum { hipHostMallocDefault, hipHostMallocMapped, hipHostMallocPortable, hipHostRegisterDefault, hipMemAttachGlobal };
enum { hipStreamNonBlocking, hipEventDefault, hipEventDisableTiming, hipCpuDeviceId = -1 };

typedef struct __ks_stream *hipStream_t;
typedef struct __ks_event *hipEvent_t;
typedef void *hipDeviceptr_t;
#define hipStreamDefault 0

struct hipFuncAttributes {
  int numRegs, maxThreadsPerBlock, maxDynamicSharedSizeBytes;
  size_t sharedSizeBytes, localSizeBytes, constSizeBytes;
};

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, maxSharedMemoryPerMultiProcessor;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, l2CacheSize;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, concurrentKernels, canMapHostMemory, pciBusID;
};

const char *hipGetErrorName(hipError_t);
const char *hipGetErrorString(hipError_t);
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();

hipError_t hipGetDeviceCount(int *);
hipError_t hipGetDevice(int *);
hipError_t hipSetDevice(int);
hipError_t hipGetDeviceProperties(hipDeviceProp_t *, int device);
hipError_t hipDeviceGetAttribute(int *, hipDeviceAttribute_t, int device);
hipError_t hipDeviceSynchronize();
hipError_t hipDeviceReset();
hipError_t hipRuntimeGetVersion(int *);
hipError_t hipDriverGetVersion(int *);
hipError_t hipFuncGetAttributes(hipFuncAttributes *, const void *kernel);
hipError_t hipFuncSetAttribute(const void *kernel, hipFuncAttribute, int value);

template <class _Tp> hipError_t hipMalloc(_Tp **, size_t bytes);
template <class _Tp> hipError_t hipMallocAsync(_Tp **, size_t bytes, hipStream_t);
template <class _Tp> hipError_t hipMallocManaged(_Tp **, size_t bytes, unsigned flags = 0);
template <class _Tp> hipError_t hipMallocPitch(_Tp **, size_t *pitch, size_t width, size_t height);
template <class _Tp> hipError_t hipHostMalloc(_Tp **, size_t bytes, unsigned flags = 0);
hipError_t hipFree(void *);
hipError_t hipFreeAsync(void *, hipStream_t);
hipError_t hipHostFree(void *);
hipError_t hipHostRegister(void *, size_t bytes, unsigned flags);
hipError_t hipHostUnregister(void *);
hipError_t hipHostGetDevicePointer(void **, void *host, unsigned flags);
hipError_t hipMemPrefetchAsync(const void *, size_t bytes, int device, hipStream_t = nullptr);
hipError_t hipMemGetInfo(size_t *available, size_t *total);
hipError_t hipMemset(void *, int value, size_t bytes);
hipError_t hipMemsetAsync(void *, int value, size_t bytes, hipStream_t = nullptr);
hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind);
hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind, hipStream_t = nullptr);
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void *from, size_t bytes);
hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t bytes);
hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes);
hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind);

#define HIP_SYMBOL(name) name
template <class _Tp>
hipError_t hipMemcpyToSymbol(const _Tp &symbol, const void *from, size_t bytes, size_t offset = 0,
                             hipMemcpyKind = hipMemcpyHostToDevice);
template <class _Tp>
hipError_t hipMemcpyFromSymbol(void *to, const _Tp &symbol, size_t bytes, size_t offset = 0,
                               hipMemcpyKind = hipMemcpyDeviceToHost);

hipError_t hipStreamCreate(hipStream_t *);
hipError_t hipStreamCreateWithFlags(hipStream_t *, unsigned flags);
hipError_t hipStreamQuery(hipStream_t);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned flags = 0);
hipError_t hipStreamDestroy(hipStream_t);

hipError_t hipEventCreate(hipEvent_t *);
hipError_t hipEventCreateWithFlags(hipEvent_t *, unsigned flags);
hipError_t hipEventRecord(hipEvent_t, hipStream_t = nullptr);
hipError_t hipEventQuery(hipEvent_t);
hipError_t hipEventSynchronize(hipEvent_t);
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);
hipError_t hipEventDestroy(hipEvent_t);

template <class _Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, _Kernel, int threads, size_t lds_bytes);
template <class _Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int *blocks, int *threads, _Kernel, size_t lds_bytes = 0, int limit = 0);

// clang looks these up to compile kernel<<<...>>>(); which ones depends on -fhip-new-launch-api.
extern "C" {
hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t lds_bytes = 0, hipStream_t = nullptr);
hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds_bytes = 0, hipStream_t = nullptr);
hipError_t hipLaunchKernel(const void *, dim3 grid, dim3 block, void **arguments, size_t lds_bytes = 0,
                           hipStream_t = nullptr);
}

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, lds_bytes, stream, ...) \
  kernel<<<grid, block, lds_bytes, stream>>>(__VA_ARGS__)
