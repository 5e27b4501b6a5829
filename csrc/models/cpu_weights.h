// Weights in host memory, packed for the CPU's kernels.
#pragma once

#include <vector>

#include "models/weights.h"

namespace geovis {

class CpuWeights final : public WeightStore {
 public:
  const float* keep(const float* values, size_t count) override;
  Linear pack(const float* weight, const float* bias, int inputs, int outputs) override;

 private:
  // Zeroed.
  float* allocate(size_t count);

  std::vector<std::vector<CacheLine>> blocks_;
};

}  // namespace geovis
