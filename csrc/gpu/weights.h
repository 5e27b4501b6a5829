// Weights in GPU memory, packed for the tensor cores.
#pragma once

#include <vector>

#include "gpu/runtime.h"
#include "models/weights.h"

namespace geovis::gpu {

class GpuWeights final : public WeightStore {
 public:
  explicit GpuWeights(bool half) : half_(half) {}

  const float* keep(const float* values, size_t count) override;
  Linear pack(const float* weight, const float* bias, int inputs, int outputs) override;

 private:
  template <class T>
  const float* keep_tiles(const float* weight, int inputs, int outputs);
  const float* upload(const void* values, size_t bytes);

  const bool half_;
  const OwnedStream stream_ = new_stream();
  std::vector<std::shared_ptr<float>> blocks_;
};

}  // namespace geovis::gpu
