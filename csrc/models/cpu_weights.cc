#include "models/cpu_weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace geovis {
namespace {

// With fewer, or with one panel of outputs, rounding the inputs costs more than it saves.
constexpr int kLeastInputs = 32;
// Scaled by its length, a row of so many keeps 11 bits of a typical value, as half precision does.
constexpr int kPartInputs = 256;

#ifdef __x86_64__
constexpr bool kPairsBeatFloats = true;
#else
constexpr bool kPairsBeatFloats = false;
#endif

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
  std::memset(values, 0, count * sizeof(float));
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

template <class Integer, int kDepth>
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
  auto* totals = reinterpret_cast<int32_t*>(allocate(padded(layer.outputs) * sizeof(int32_t)));
  layer.totals = totals;
  layer.weights = panels<kDepth>(weight, layer, [=](float value, int o) {
    const auto rounded = static_cast<Integer>(std::lrint(value / scales[o]));
    if (kDepth == 4) totals[o] += rounded;
    return rounded;
  });
}

void CpuWeights::pack_in_parts(const float* weight, Linear& layer) {
  std::vector<Linear>& parts = parts_.emplace_back();
  for (int first = 0; first < layer.inputs; first += kPartInputs) {
    Linear& part = parts.emplace_back(layer);
    part.inputs = std::min(kPartInputs, layer.inputs - first);
    std::vector<float> columns;
    for (size_t o = 0; o < static_cast<size_t>(layer.outputs); ++o) {
      const float* const row = weight + o * layer.inputs + first;
      columns.insert(columns.end(), row, row + part.inputs);
    }
    pack_integers<int16_t, 2>(columns.data(), part);
  }
  layer.parts = parts.data(), layer.parts_end = parts.data() + parts.size();
}

Linear CpuWeights::pack(const float* weight, const float* bias, int inputs, int outputs) {
  float* padded_bias = allocate(padded(outputs) * sizeof(float));
  std::copy_n(bias, outputs, padded_bias);
  Linear layer{nullptr, padded_bias, inputs, outputs};
  if (is_narrow(inputs, outputs)) {
    float* const rows = allocate((outputs + 3) / 4 * 4 * padded(inputs) * sizeof(float));
    for (size_t o = 0; o < static_cast<size_t>(outputs); ++o)
      std::copy_n(weight + o * inputs, inputs, rows + o * padded(inputs));
    layer.weights = rows;
    return layer;
  }
  if (inputs >= kLeastInputs && outputs > kPanel) layer.precision = precision_;
  if (has_byte_inputs(layer.precision) && inputs > kMostByteInputs)
    layer.precision = Precision::kInt8;
  switch (layer.precision) {
    case Precision::kFloat32:
      layer.weights = panels<1>(weight, layer, [](float value, int) { return value; });
      break;
    case Precision::kBfloat16:
      layer.weights = panels<1>(weight, layer, [](float value, int) { return to_bfloat16(value); });
      break;
    case Precision::kInt16:
      if (inputs >= 2 * kPartInputs) {
        pack_in_parts(weight, layer);
      } else {
        pack_integers<int16_t, 2>(weight, layer);
      }
      break;
    case Precision::kInt8:
    case Precision::kW8A8Widened:
      pack_integers<int8_t, 2>(weight, layer);
      break;
    case Precision::kW8A8:
      pack_integers<int8_t, 4>(weight, layer);
  }
  return layer;
}

void CpuWeights::repack(ZoneGraph& graph, int nodes) {
  Linear& project = graph.project;
  if (!kPairsBeatFloats || !has_byte_inputs(precision_)) return;
  if (nodes != kPanel || project.inputs != kPanel) return;
  constexpr int kCells = kPanel * kPanel;
  // With this peak, no row of the adjacency is longer than kWeightLength.
  float unit = 1e-20f;
  for (int n = 0; n < kCells; ++n)
    unit = std::max(unit, std::abs(graph.adjacency[n]) / (kWeightLength / 4));

  float weight[kCells], bias[kCells];
  int16_t edges[kCells];
  std::copy_n(graph.node_bias, kCells, bias);
  for (int n = 0; n < kCells; ++n) {
    const int row = n / kPanel, column = n % kPanel;
    // The kernel drops the low 16 bits between the two products.
    weight[n] = project.weights[column * kPanel + row] * unit * (1 << 16);
    edges[n] = static_cast<int16_t>(std::lrint(graph.adjacency[n] / unit));
    for (int c = 0; c < kPanel; ++c) bias[row * kPanel + c] += graph.adjacency[n] * project.bias[c];
  }
  pack_integers<int16_t, 2>(weight, project);
  graph.adjacency = static_cast<float*>(std::memcpy(allocate(sizeof edges), edges, sizeof edges));
  graph.node_bias = keep(bias, kCells);
  graph.rounded = true;
}

}  // namespace geovis
