// The memory of an engine's tracks. Each has one slot, and tracks that came together lie together.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "models/network.h"

namespace geovis {

struct Slot {
  char* memory;  // aligned to a cache line
  float* state;  // the network's, where the network wants it
};

class Arena {
 public:
  // Without a network, slots have no state.
  explicit Arena(const Network* network = nullptr)
      : network_(network), state_width_(network ? network->state_width() : 0) {}

  size_t state_bytes() const { return state_width_ * sizeof(float); }
  // Uninitialised. Any thread may call these.
  Slot take(size_t bytes);
  void give_back(Slot slot, size_t bytes);

 private:
  const Network* const network_;
  const size_t state_width_;
  std::mutex mutex_;
  size_t taken_ = 0;  // bytes
  std::vector<std::shared_ptr<float>> blocks_;
  std::map<size_t, std::vector<Slot>> free_;  // by size
};

// Cuts a slot into arrays. With no memory it only measures.
class SlotCutter {
 public:
  explicit SlotCutter(char* memory = nullptr) : memory_(memory) {}

  template <class T>
  T* cut(size_t count, size_t alignment = alignof(T)) {
    used_ = (used_ + alignment - 1) / alignment * alignment;
    T* const array = memory_ ? reinterpret_cast<T*>(memory_ + used_) : nullptr;
    used_ += count * sizeof(T);
    return array;
  }
  size_t used() const { return used_; }

 private:
  char* const memory_;
  size_t used_ = 0;
};

constexpr size_t kCacheLine = 64;

inline void fetch(const void* memory, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(memory) + at);
  asm volatile("");  // GCC drops a function that only prefetches
}

}  // namespace geovis
