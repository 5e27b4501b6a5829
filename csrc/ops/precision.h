// The forms in which the CPU keeps a dense layer's weights.
#pragma once

#include "ops/matrix.h"

namespace geovis {

// The integer forms round each row of inputs too, and sum exactly in 32 bits.
enum class Precision {
  kFloat32,
  kBfloat16,
  kInt16,
  kInt8,        // 8-bit weights, 16-bit inputs
  kW8A8,        // both of 8 bits, four products to an instruction's lane
  kW8A8Widened  // the same sums from 16-bit products, where the CPU has no 8-bit ones
};

GEOVIS_INLINE constexpr bool has_byte_inputs(Precision precision) {
  return precision == Precision::kW8A8 || precision == Precision::kW8A8Widened;
}

// A row of 16-bit inputs and an output's weights are each scaled to at most this length. By
// Cauchy-Schwarz their product then fits 32 bits, with room for the rounding.
constexpr float kInputLength = 32000, kWeightLength = 64000;
// So many products of two bytes fit 32 bits.
constexpr int kMostByteInputs = 1 << 16;

}  // namespace geovis
