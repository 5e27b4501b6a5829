// A model's card and weights as the engine's types.
#pragma once

#include "bindings/frames.h"
#include "models/spec.h"
#include "models/weights.h"

namespace geovis::bindings {

using WeightArrays = std::map<std::string, Floats>;

FeatureSpec read_features(py::handle features);
DecodingSpec read_decoding(py::handle decoding);
// The result borrows from `arrays`.
Tensors read_weights(const WeightArrays& arrays);

}  // namespace geovis::bindings
