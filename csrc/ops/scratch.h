// Memory for the intermediate values of one forward pass.
#pragma once

#include <memory>
#include <vector>

#include "ops/matrix.h"

namespace geovis {

struct alignas(64) CacheLine {
  float values[16];
};

class Scratch {
 public:
  // Uninitialised and contiguous; valid until `reset`.
  Matrix matrix(int rows, int columns);
  void reset() { used_ = 0; }

 private:
  struct Block {
    std::unique_ptr<CacheLine[]> lines;
    size_t size = 0;
  };

  // A pass asks for the same matrices in the same order each time, so each keeps its block.
  std::vector<Block> blocks_;
  size_t used_ = 0;
};

}  // namespace geovis
