// Memory for the intermediate values of one forward pass.
#pragma once

#include <memory>
#include <vector>

#include "ops/matrix.h"

namespace geovis {

// Uninitialised, and aligned to a cache line.
std::shared_ptr<float> host_memory(size_t count);

class Scratch {
 public:
  using Allocate = std::shared_ptr<float> (*)(size_t count);

  explicit Scratch(Allocate allocate = host_memory) : allocate_(allocate) {}

  // Uninitialised and contiguous; valid until `reset`.
  Matrix matrix(int rows, int columns);
  int32_t* indices(int count);
  // A matrix that is valid only until the next `temporary`, which reuses its place in the cache.
  Matrix temporary(int rows, int columns);
  void reset() { used_ = 0; }
  // While this stays the same, so does the address of each matrix of a pass.
  size_t moves() const { return moves_; }

 private:
  struct Block {
    std::shared_ptr<float> values;
    size_t size = 0;
  };

  Matrix fit(Block& block, int rows, int columns);

  Allocate allocate_;
  Block temporary_;
  // A pass asks for the same matrices in the same order each time, so each keeps its block.
  std::vector<Block> blocks_;
  size_t used_ = 0, moves_ = 0;
};

}  // namespace geovis
