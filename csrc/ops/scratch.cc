#include "ops/scratch.h"

namespace geovis {

Matrix Scratch::matrix(int rows, int columns) {
  if (used_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[used_++];
  const size_t lines = static_cast<size_t>(rows) * columns * sizeof(float) / sizeof(CacheLine) + 1;
  if (block.size < lines) {
    block.lines.reset(new CacheLine[lines + lines / 4]);
    block.size = lines + lines / 4;
  }
  return {reinterpret_cast<float*>(block.lines.get()), rows, columns, columns};
}

}  // namespace geovis
