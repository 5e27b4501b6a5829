// GPU memory for the state of tracks, which come and go too often for cudaMalloc.
#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "gpu/runtime.h"
#include "models/network.h"

namespace geovis::gpu {

class StatePool : public std::enable_shared_from_this<StatePool> {
 public:
  explicit StatePool(int width) : width_(std::max(width, 1)) {}

  // Uninitialised. It returns to the pool when its track ends, on whichever thread.
  KeptState take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) {
      float* block = blocks_.emplace_back(device_memory(kTracksInBlock * width_)).get();
      for (size_t t = 0; t < kTracksInBlock; ++t) free_.push_back(block + t * width_);
    }
    float* state = free_.back();
    free_.pop_back();
    return {state, [pool = shared_from_this()](float* ended) {
              const std::lock_guard lock(pool->mutex_);
              pool->free_.push_back(ended);
            }};
  }

 private:
  static constexpr size_t kTracksInBlock = 256;

  const size_t width_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<float>> blocks_;
  std::vector<float*> free_;
};

}  // namespace geovis::gpu
