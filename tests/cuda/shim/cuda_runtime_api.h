// As much of CUDA as the engine uses, on a CPU. Device memory is host memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

// The language. Blocks run one after another, so one copy of shared memory serves them all.
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define __grid_constant__ &  // so that every kernel takes one pointer

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1) : x(x), y(1), z(1) {}
};
struct float2 {
  float x, y;
};
struct float3 {
  float x, y, z;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

#define threadIdx shim::thread_index()
#define blockIdx shim::block_index()
// For what stands for an instruction, and so makes no access on a GPU.
#define SHIM_UNCHECKED __attribute__((no_sanitize("thread")))

namespace shim {

[[gnu::const]] dim3 thread_index();
[[gnu::const]] dim3 block_index();
[[gnu::const]] bool is_turing();
void wait();

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

struct Offer {
  float values[12];
};

// Waits for the warp, and returns what each of its lanes offered.
const Offer* exchange(const Offer& offer);

}  // namespace shim

void __syncthreads();
SHIM_UNCHECKED inline float __shfl_sync(unsigned, float value, int lane) {
  return shim::exchange({{value}})[lane].values[0];
}
inline float __shfl_xor_sync(unsigned mask, float value, int apart) {
  return __shfl_sync(mask, value, (threadIdx.x % 32) ^ apart);
}
template <class T>
T __ldg(const T* from) {
  return *from;
}
inline unsigned __float_as_uint(float value) { return shim::same_bits<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return shim::same_bits<float>(bits); }
inline float __fdividef(float a, float b) { return a / b; }
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
#define __expf expf
using std::min;

// The runtime.
#define CUDART_VERSION 13000

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorNoKernelImageForDevice,
  cudaErrorInvalidDeviceFunction,
  cudaErrorLaunchFailure,
};
enum {
  cudaMemcpyHostToDevice,
  cudaHostAllocMapped,
  cudaStreamNonBlocking,
  cudaLaunchAttributeProgrammaticStreamSerialization,
  cudaGraphKernelNodePortProgrammatic,
  cudaGraphDependencyTypeProgrammatic,
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeDevice,
};

using cudaStream_t = struct ShimStream*;
using cudaGraph_t = struct ShimGraph*;
using cudaGraphExec_t = cudaGraph_t;
using cudaGraphNode_t = const void*;

struct cudaDeviceProp {
  const char* name;
  int major, minor, multiProcessorCount;
};
struct cudaFuncAttributes {
  int ptxVersion;
};
struct cudaPointerAttributes {
  int type, device;
};
struct cudaGraphEdgeData {
  int from_port, type;
};
struct cudaLaunchAttribute {
  int id;
  struct {
    int programmaticStreamSerializationAllowed;
  } val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};
struct cudaKernelNodeParams {
  void* func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
};

cudaError_t cudaGetDevice(int* index);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
// Tests call these two, to put tensors in the GPU's memory.
extern "C" [[gnu::visibility("default")]] cudaError_t cudaMalloc(void** memory, size_t bytes);
extern "C" [[gnu::visibility("default")]] cudaError_t cudaFree(void* memory);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int kind, cudaStream_t);
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments);
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                   size_t, const cudaKernelNodeParams* kernel);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
const char* cudaGetErrorString(cudaError_t);

// All work is done by the time that its call returns, so these have nothing to do.
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  *stream = nullptr;
  return cudaSuccess;
}
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t*,
                                            const cudaGraphNode_t*, const cudaGraphEdgeData*,
                                            size_t) {
  return cudaSuccess;
}
inline cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  return cudaMalloc(memory, bytes);
}
inline cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(executable);
}
