#include "ops/scratch.h"

#include <sys/mman.h>

#include <new>

namespace geovis {

std::shared_ptr<float> host_memory(size_t count) {
  constexpr size_t kCacheLine = 64, kHugePage = 2 << 20;
  const size_t bytes = count * sizeof(float);
  const size_t unit = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
  const size_t size = (bytes + unit - 1) / unit * unit;
  void* const memory = operator new(size, std::align_val_t{unit});
#ifdef MADV_HUGEPAGE
  // A processor reads ahead only within a page.
  if (unit == kHugePage) madvise(memory, size, MADV_HUGEPAGE);
#endif
  return {static_cast<float*>(memory),
          [unit](float* values) { operator delete(values, std::align_val_t{unit}); }};
}

Matrix Scratch::matrix(int rows, int columns) {
  if (used_ == blocks_.size()) blocks_.emplace_back();
  return fit(blocks_[used_++], rows, columns);
}

int32_t* Scratch::indices(int count) { return reinterpret_cast<int32_t*>(matrix(1, count).data); }

Matrix Scratch::temporary(int rows, int columns) { return fit(temporary_, rows, columns); }

Matrix Scratch::fit(Block& block, int rows, int columns) {
  const size_t size = static_cast<size_t>(rows) * columns + 1;
  if (block.size < size) {
    ++moves_;
    block = {};
    block = {allocate_(size + size / 4), size + size / 4};
  }
  return {block.values.get(), rows, columns, columns};
}

}  // namespace geovis
