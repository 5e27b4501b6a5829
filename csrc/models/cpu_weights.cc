#include "models/cpu_weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace geovis {
namespace {

// With fewer, or with one panel of outputs, rounding the inputs costs more than it saves.
constexpr int kLeastInputs = 32;

size_t padded(int outputs) { return (outputs + kPanel - 1) / kPanel * kPanel; }

uint16_t to_bfloat16(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;  // to the nearest, and ties to even
}

}  // namespace

float* CpuWeights::allocate(size_t bytes) {
  const size_t count = (bytes + sizeof(float) - 1) / sizeof(float);
  float* const values = blocks_.emplace_back(host_memory(count)).get();
  std::fill_n(values, count, 0.f);
  return values;
}

const float* CpuWeights::keep(const float* values, size_t count) {
  float* kept = allocate(count * sizeof(float));
  std::copy_n(values, count, kept);
  return kept;
}

template <int kDepth, class Convert>
const float* CpuWeights::panels(const float* weight, const Linear& layer, Convert convert) {
  constexpr size_t kSize = sizeof convert(0.f, 0);
  const size_t inputs = layer.inputs, steps = (inputs + kDepth - 1) / kDepth;
  float* packed = allocate(padded(layer.outputs) * steps * kDepth * kSize);
  for (int o = 0; o < layer.outputs; ++o) {
    for (size_t i = 0; i < inputs; ++i) {
      const size_t entry = (o / kPanel * steps + i / kDepth) * kPanel + o % kPanel;
      const auto value = convert(weight[o * inputs + i], o);
      std::memcpy(reinterpret_cast<char*>(packed) + (entry * kDepth + i % kDepth) * kSize, &value,
                  kSize);
    }
  }
  return packed;
}

template <class Integer>
void CpuWeights::pack_integers(const float* weight, Linear& layer) {
  constexpr float kLargest = std::numeric_limits<Integer>::max();
  float* scales = allocate(padded(layer.outputs) * sizeof(float));
  const float* value = weight;
  for (int o = 0; o < layer.outputs; ++o) {
    float peak = 0, squares = 0;
    for (const float* end = value + layer.inputs; value != end; ++value) {
      peak = std::max(peak, std::abs(*value));
      squares += *value * *value;
    }
    scales[o] = std::max({std::sqrt(squares) / kWeightLength, peak / kLargest, 1e-20f});
  }
  layer.scales = scales;
  layer.weights = panels<2>(weight, layer, [scales](float value, int o) {
    return static_cast<Integer>(std::lrint(value / scales[o]));
  });
}

Linear CpuWeights::pack(const float* weight, const float* bias, int inputs, int outputs) {
  float* padded_bias = allocate(padded(outputs) * sizeof(float));
  std::copy_n(bias, outputs, padded_bias);
  Linear layer{nullptr, padded_bias, inputs, outputs};
  if (inputs >= kLeastInputs && outputs > kPanel) layer.precision = precision_;
  switch (layer.precision) {
    case Precision::kFloat32:
      layer.weights = panels<1>(weight, layer, [](float value, int) { return value; });
      break;
    case Precision::kBfloat16:
      layer.weights = panels<1>(weight, layer, [](float value, int) { return to_bfloat16(value); });
      break;
    case Precision::kInt16:
      pack_integers<int16_t>(weight, layer);
      break;
    case Precision::kInt8:
      pack_integers<int8_t>(weight, layer);
  }
  return layer;
}

}  // namespace geovis
