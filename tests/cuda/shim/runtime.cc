// GEOVIS_SHIM_FAULT makes it fail as a machine can: driver, device, architecture, memory, launch,
// scattered.
#include <cuda_runtime_api.h>
#include <malloc.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "device_memory.h"
#include "threads.h"

struct ShimGraph {
  struct Node {
    cudaKernelNodeParams kernel;
    std::vector<char> arguments;
  };

  std::vector<Node> nodes;
};

namespace {

bool has_fault(const std::string& name) {
  const char* fault = std::getenv("GEOVIS_SHIM_FAULT");
  return fault && fault == name;
}

thread_local const char* last_fault;

cudaError_t run(const void* kernel, const void* arguments, dim3 blocks, dim3 threads) {
  last_fault = has_fault("launch") ? "unspecified launch failure"
                                   : shim::run_grid(kernel, arguments, blocks.x, threads.x);
  return last_fault ? cudaErrorLaunchFailure : cudaSuccess;
}

}  // namespace

bool shim::is_turing() { return std::getenv("GEOVIS_SHIM_TURING"); }

// Under the fault "architecture" it is another GPU, as the engine remembers those that it knows.
cudaError_t cudaGetDevice(int* index) {
  *index = has_fault("architecture");
  if (has_fault("driver")) return cudaErrorInsufficientDriver;
  return has_fault("device") ? cudaErrorNoDevice : cudaSuccess;
}

// Few multiprocessors, so that small tests reach every size of tile.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  *properties = {"CPU shim", index ? 6 : 9, 0, 24};
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  attributes->ptxVersion = 90;
  return has_fault("architecture") ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

// Under the fault "scattered", tensors lie on two GPUs by turns.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void*) {
  thread_local int asked = 0;
  *attributes = {cudaMemoryTypeDevice, has_fault("scattered") ? asked++ % 2 : 0};
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t) { return last_fault; }

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  *memory = has_fault("memory") ? nullptr : shim::allocate(bytes);
  return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* memory) {
  shim::release(memory);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) {
  std::memcpy(to, from, bytes);
  shim::mark_as_weights(to);
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return run(kernel, *arguments, config->gridDim, config->blockDim);
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) {
  *graph = new ShimGraph;
  return cudaSuccess;
}

// CUDA knows the size of a kernel's arguments. Here only their allocation tells it.
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                   size_t, const cudaKernelNodeParams* kernel) {
  char* arguments = static_cast<char*>(*kernel->kernelParams);
  graph->nodes.push_back({*kernel, {arguments, arguments + malloc_usable_size(arguments)}});
  *node = graph;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned) {
  *executable = new ShimGraph(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t) {
  for (const auto& [kernel, arguments] : executable->nodes) {
    if (const auto status = run(kernel.func, arguments.data(), kernel.gridDim, kernel.blockDim))
      return status;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
