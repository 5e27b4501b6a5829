// Builds a network on the kernels of an instruction set that this CPU has.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/network.h"
#include "models/spec.h"
#include "models/weights.h"

namespace geovis {

// Fastest first.
std::vector<std::string> instruction_sets();

std::shared_ptr<Network> native_network(const std::string& family,
                                        const std::string& instruction_set,
                                        const std::string& precision, Tensors tensors,
                                        const FeatureSpec& features, const DecodingSpec& decoding);

}  // namespace geovis
