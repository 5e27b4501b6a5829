#include "models/cpu_weights.h"

#include <algorithm>

namespace geovis {

float* CpuWeights::allocate(size_t count) {
  return reinterpret_cast<float*>(
      blocks_.emplace_back(count * sizeof(float) / sizeof(CacheLine) + 1).data());
}

const float* CpuWeights::keep(const float* values, size_t count) {
  float* kept = allocate(count);
  std::copy_n(values, count, kept);
  return kept;
}

Linear CpuWeights::pack(const float* weight, const float* bias, int inputs, int outputs) {
  const size_t padded = (outputs + kPanel - 1) / kPanel * kPanel;
  float *packed = allocate(padded * inputs), *padded_bias = allocate(padded);
  std::copy_n(bias, outputs, padded_bias);
  for (size_t o = 0; o < static_cast<size_t>(outputs); ++o) {
    for (int i = 0; i < inputs; ++i) {
      packed[(o / kPanel * inputs + i) * kPanel + o % kPanel] = weight[o * inputs + i];
    }
  }
  return {packed, padded_bias, inputs, outputs};
}

}  // namespace geovis
