#include "ops/scratch.h"

namespace geovis {

std::shared_ptr<float> host_memory(size_t count) {
  const std::shared_ptr<CacheLine[]> lines(
      new CacheLine[count * sizeof(float) / sizeof(CacheLine) + 1]);
  return {lines, lines[0].values};
}

Matrix Scratch::matrix(int rows, int columns) {
  if (used_ == blocks_.size()) blocks_.emplace_back();
  return fit(blocks_[used_++], rows, columns);
}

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
