// GEOVIS_SHIM_FAULT makes it fail as a machine can: driver, device, architecture, memory, launch.
#include <cuda_runtime_api.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <vector>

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

cudaError_t run(const void* kernel, const void* arguments, dim3 blocks, dim3 threads) {
  const bool ran = !has_fault("launch") && shim::run_grid(kernel, arguments, blocks.x, threads.x);
  return ran ? cudaSuccess : cudaErrorLaunchFailure;
}

std::mutex mappings_mutex;
std::map<void*, std::pair<void*, size_t>> mappings;

}  // namespace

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

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void*) {
  *attributes = {cudaMemoryTypeDevice, 0};
  return cudaSuccess;
}

// Filled with NaN, and followed by a page that nothing may touch.
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (has_fault("memory")) return cudaErrorMemoryAllocation;
  const size_t page = getpagesize(), usable = (bytes + page - 1) / page * page;
  char* start = static_cast<char*>(
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (start == MAP_FAILED) return cudaErrorMemoryAllocation;
  std::memset(start, 0xff, usable);
  mprotect(start + usable, page, PROT_NONE);
  *memory = start + (usable - bytes) / 256 * 256;
  const std::lock_guard lock(mappings_mutex);
  mappings[*memory] = {start, usable + page};
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::lock_guard lock(mappings_mutex);
  const auto [start, bytes] = mappings.extract(memory).mapped();
  munmap(start, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) {
  std::memcpy(to, from, bytes);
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
