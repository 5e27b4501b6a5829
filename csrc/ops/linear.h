// out = activation(in W^T + b)
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"
#include "ops/precision.h"

namespace geovis {

// Weights are packed as (panels, inputs, kPanel), so that a kernel reads them in order. In the
// integer forms, an entry holds the weights of two consecutive inputs, or in kW8A8 of four.
constexpr int kPanel = 16;
// A layer that would leave most of a panel empty keeps its weights as (outputs, inputs), with zeros
// up to whole fours of outputs and whole panels of inputs.
GEOVIS_INLINE constexpr bool is_narrow(int inputs, int outputs) {
  return outputs <= kPanel / 2 && inputs >= 2 * kPanel;
}

struct Linear {
  const float* weights;
  const float* bias;  // padded to whole panels
  int inputs, outputs;
  Precision precision = Precision::kFloat32;
  const float* scales = nullptr;    // of the integer forms: what 1 stands for, for each output
  const int32_t* totals = nullptr;  // of kW8A8: the sum of each output's weights
  // A wide layer in kInt16 is the sum of parts, each with a stretch of the inputs and its own
  // scales.
  const Linear *parts = nullptr, *parts_end = nullptr;
};

enum class Activation { kNone, kRelu };

// Some rows of a matrix. Without `index`, its first ones.
struct PickedRows {
  Matrix matrix;
  const int32_t* index = nullptr;

  GEOVIS_INLINE float* row(int r) const { return matrix.row(index ? index[r] : r); }
};

// A row's result never depends on the other rows, to the bit: so a batch equals its streams.
template <Isa isa>
void linear(Cpu<isa>, const Linear& layer, int rows, PickedRows in, PickedRows out,
            Activation activation);
template <Isa isa>
GEOVIS_INLINE void linear(Cpu<isa> cpu, const Linear& layer, Matrix in, Matrix out,
                          Activation activation) {
  linear(cpu, layer, in.rows, {in}, {out}, activation);
}
void linear(Cuda, const Linear& layer, Matrix in, Matrix out, Activation activation);

// For rows that are slots, each with an entry in `links`. The CPU gives an empty slot zeros, and
// its other kernels count on them. The GPU multiplies all, and its kernels look at the links.
template <Isa isa>
void linear_on_slots(Cpu<isa>, const Linear& layer, const int32_t* links, Matrix in, Matrix out,
                     Activation activation);
inline void linear_on_slots(Cuda cuda, const Linear& layer, const int32_t*, Matrix in, Matrix out,
                            Activation activation) {
  linear(cuda, layer, in, out, activation);
}

}  // namespace geovis
