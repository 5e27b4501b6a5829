// Weights in host memory, packed for the CPU's kernels.
#pragma once

#include <list>
#include <vector>

#include "models/weights.h"

namespace geovis {

class CpuWeights final : public WeightStore {
 public:
  explicit CpuWeights(Precision precision) : precision_(precision) {}

  const float* keep(const float* values, size_t count) override;
  Linear pack(const float* weight, const float* bias, int inputs, int outputs) override;
  void repack(ZoneGraph& graph, int nodes) override;

 private:
  // Zeroed.
  float* allocate(size_t bytes);
  // Packs convert(weight, output) in panels whose entries hold kDepth consecutive inputs.
  template <int kDepth, class Convert>
  const float* panels(const float* weight, const Linear& layer, Convert convert);
  template <class Integer, int kDepth>
  void pack_integers(const float* weight, Linear& layer);
  void pack_in_parts(const float* weight, Linear& layer);

  const Precision precision_;
  std::vector<std::shared_ptr<float>> blocks_;
  std::list<std::vector<Linear>> parts_;
};

}  // namespace geovis
