#include "stream/arena.h"

namespace geovis {
namespace {

constexpr size_t kBlockBytes = 1 << 18;

}  // namespace

Slot Arena::take(size_t bytes) {
  const std::lock_guard lock(mutex_);
  std::vector<Slot>& free = free_[bytes];
  if (free.empty()) {
    const size_t stride = (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
    const size_t width = network_ ? network_->state_width() : 0;
    const size_t count = std::max<size_t>(kBlockBytes / (stride + width * sizeof(float)), 1);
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
