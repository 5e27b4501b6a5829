// The CUDA runtime, checked: every failure is a BackendError.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <memory_resource>
#include <string>

namespace geovis::gpu {

// `doing` completes "cuda failed while ...".
void check(cudaError_t status, const char* doing);

struct DeviceFacts {
  int index;
  std::string name;
  int major, minor;
  int multiprocessors;
  bool overlaps_kernels;  // a kernel can start while the one before it ends
};

// The calling thread's GPU, once it is known that our kernels run on it.
const DeviceFacts& current_device();

// Makes a GPU the calling thread's own for a while.
class OnDevice {
 public:
  explicit OnDevice(int index);
  OnDevice(const OnDevice&) = delete;
  ~OnDevice();

 private:
  int before_ = 0, index_;
};

std::shared_ptr<float> device_memory(size_t count);
// Host memory that kernels can read and write under the same address.
std::pmr::memory_resource* pinned_resource();
std::shared_ptr<float> pinned_memory(size_t count);

using OwnedStream = std::shared_ptr<std::remove_pointer_t<cudaStream_t>>;

OwnedStream new_stream();

}  // namespace geovis::gpu
