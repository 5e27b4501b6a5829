// The forms in which the CPU keeps a dense layer's weights.
#pragma once

namespace geovis {

// The integer forms round each row of inputs to 16 bits, and sum exactly in 32.
enum class Precision { kFloat32, kBfloat16, kInt16, kInt8 };

// A row of inputs and an output's weights are each scaled to at most this length. By
// Cauchy-Schwarz their product then fits 32 bits, with room for the rounding.
constexpr float kInputLength = 32000, kWeightLength = 64000;

}  // namespace geovis
