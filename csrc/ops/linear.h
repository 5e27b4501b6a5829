// out = activation(in W^T + b)
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"
#include "ops/precision.h"

namespace geovis {

// Weights are packed as (panels, inputs, kPanel), so that a kernel reads them in order. In the
// integer forms, an entry holds the weights of two consecutive inputs.
constexpr int kPanel = 16;

struct Linear {
  const float* weights;
  const float* bias;  // padded to whole panels
  int inputs, outputs;
  Precision precision = Precision::kFloat32;
  const float* scales = nullptr;  // of the integer forms: what 1 stands for, for each output
};

enum class Activation { kNone, kRelu };

// A row's result never depends on the other rows, to the bit: so a batch equals its streams.
template <Isa isa>
void linear(Cpu<isa>, const Linear& layer, Matrix in, Matrix out, Activation activation);
void linear(Cuda, const Linear& layer, Matrix in, Matrix out, Activation activation);

}  // namespace geovis
