#include "stream/arena.h"

namespace geovis {
namespace {

// Blocks double from the first size to the last, which fills huge pages.
constexpr size_t kFirstBlock = 1 << 16, kLargestBlock = 1 << 22;

}  // namespace

Slot Arena::take(size_t bytes) {
  const std::lock_guard lock(mutex_);
  std::vector<Slot>& free = free_[bytes];
  if (free.empty()) {
    const size_t stride = (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
    const size_t width = state_width_;
    const size_t count = std::max<size_t>(
        std::clamp(taken_, kFirstBlock, kLargestBlock) / std::max(stride, state_bytes()), 1);
    taken_ += count * stride;
    char* const memory = reinterpret_cast<char*>(
        blocks_.emplace_back(host_memory(count * stride / sizeof(float))).get());
    float* const states =
        width ? blocks_.emplace_back(network_->state_memory(count * width)).get() : nullptr;
    for (size_t s = count; s-- > 0;) free.push_back({memory + s * stride, states + s * width});
  }
  const Slot slot = free.back();
  free.pop_back();
  return slot;
}

void Arena::give_back(Slot slot, size_t bytes) {
  const std::lock_guard lock(mutex_);
  free_[bytes].push_back(slot);
}

}  // namespace geovis
