// Kernel launches in order, to be sent to a stream one by one or made into a CUDA graph.
#pragma once

#include <any>
#include <type_traits>
#include <vector>

#include "gpu/runtime.h"

namespace geovis::gpu {

constexpr int kWarp = 32, kWarps = 8, kThreads = kWarp * kWarps;  // of every block

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

using Graph = std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>>;

class Queue {
 public:
  const DeviceFacts& device = current_device();

  // The kernel must call `await_previous` before it touches anything but weights.
  template <class Kernel, class Arguments>
  void add(Kernel* kernel, int64_t blocks, const Arguments& arguments) {
    static_assert(std::is_invocable_v<Kernel, Arguments>);
    if (blocks == 0) return;
    launches_.push_back({reinterpret_cast<void*>(kernel), static_cast<unsigned>(blocks), arguments,
                         [](std::any& held) -> void* { return std::any_cast<Arguments>(&held); }});
  }

  // The last launch's arguments, if they are of this type.
  template <class Arguments>
  const Arguments* last() const {
    return launches_.empty() ? nullptr : std::any_cast<Arguments>(&launches_.back().arguments);
  }
  void drop_last() { launches_.pop_back(); }
  size_t size() const { return launches_.size(); }

  // Empties the queue.
  void send(cudaStream_t stream);
  // Built node by node: a stream's capture would break when another thread waits for the GPU.
  Graph to_graph();

 private:
  struct Launch {
    void* kernel;
    unsigned blocks;
    std::any arguments;
    void* (*address_of)(std::any&);
  };

  std::vector<Launch> launches_;
};

}  // namespace geovis::gpu
