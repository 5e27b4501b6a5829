#include "gpu/runtime.h"

#include <map>
#include <mutex>

#include "errors.h"
#include "gpu/transfer.h"

namespace geovis::gpu {
namespace {

class PinnedResource final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t) override {
    void* memory;
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "pinning host memory");
    return memory;
  }
  void do_deallocate(void* memory, size_t, size_t) override { cudaFreeHost(memory); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

DeviceFacts describe(int index) {
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
  cudaFuncAttributes kernel;
  const cudaError_t loaded = cudaFuncGetAttributes(&kernel, any_kernel());
  if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction) {
    cudaGetLastError();
    fail<BackendError>("the cuda kernels were not built for the architecture of this ",
                       properties.name, " (sm_", properties.major, properties.minor,
                       "). Install the package again on this machine; it needs sm_75 or newer.");
  }
  check(loaded, "loading its kernels");
  return {index,
          properties.name,
          properties.major,
          properties.minor,
          properties.multiProcessorCount,
          kernel.ptxVersion >= 90};
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next call would report it again
  if (status == cudaErrorInsufficientDriver) {
    fail<BackendError>("cuda needs an NVIDIA driver for CUDA ", CUDART_VERSION / 1000,
                       ", and this machine has none, or an older one.");
  }
  if (status == cudaErrorNoDevice) fail<BackendError>("cuda found no GPU.");
  if (status == cudaErrorMemoryAllocation) {
    fail<BackendError>("cuda ran out of memory while ", doing, ".");
  }
  fail<BackendError>("cuda failed while ", doing, ": ", cudaGetErrorString(status), ".");
}

const DeviceFacts& current_device() {
  static std::mutex mutex;
  static std::map<int, DeviceFacts> known;
  int index;
  check(cudaGetDevice(&index), "looking for a GPU");
  const std::lock_guard lock(mutex);
  const auto found = known.find(index);
  return found != known.end() ? found->second : known[index] = describe(index);
}

OnDevice::OnDevice(int index) : index_(index) {
  check(cudaGetDevice(&before_), "looking for a GPU");
  if (before_ != index_) check(cudaSetDevice(index_), "choosing a GPU");
}

// A destructor has nobody to tell of a failure, here and in the deleters below.
OnDevice::~OnDevice() {
  if (before_ != index_) cudaSetDevice(before_);
}

std::shared_ptr<float> device_memory(size_t count) {
  void* memory;
  check(cudaMalloc(&memory, count * sizeof(float)), "taking GPU memory");
  return {static_cast<float*>(memory), cudaFree};
}

std::pmr::memory_resource* pinned_resource() {
  static auto* const resource = new PinnedResource;  // outlives every engine
  return resource;
}

std::shared_ptr<float> pinned_memory(size_t count) {
  return {static_cast<float*>(pinned_resource()->allocate(count * sizeof(float))), cudaFreeHost};
}

OwnedStream new_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "opening a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace geovis::gpu
