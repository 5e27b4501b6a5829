// A growing array of plain values. Unlike a vector, it does not write the places that it adds.
#pragma once

#include <algorithm>
#include <memory_resource>

namespace geovis {

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::pmr::memory_resource* memory) : memory_(memory) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() { release(); }

  // Returns the first of `count` new places. The `spare` ones after them may be written too.
  T* add(size_t count, size_t spare = 0) {
    if (size_ + count + spare > capacity_) reserve(2 * (size_ + count + spare));
    size_ += count;
    return end() - count;
  }
  // The same, in place of what it held.
  T* reset(size_t count, size_t spare = 0) { return clear(), add(count, spare); }
  void clear() { size_ = 0; }
  void drop_first(size_t count) { size_ = std::copy(begin() + count, end(), begin()) - begin(); }

  size_t size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](size_t index) const { return data_[index]; }
  std::pmr::memory_resource* memory() const { return memory_; }

 private:
  static constexpr size_t kAlignment = 64;

  [[gnu::noinline]] void reserve(size_t capacity) {
    T* const data = static_cast<T*>(memory_->allocate(capacity * sizeof(T), kAlignment));
    std::copy(begin(), end(), data);
    release();
    data_ = data, capacity_ = capacity;
  }
  void release() {
    if (data_) memory_->deallocate(data_, capacity_ * sizeof(T), kAlignment);
  }

  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
  std::pmr::memory_resource* const memory_ = std::pmr::new_delete_resource();
};

}  // namespace geovis
