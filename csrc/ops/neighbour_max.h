// Pools each row's pair embeddings, which are never negative.
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"

namespace geovis {

// `pairs` has a row for each slot. `out` gets the maximum over people, then over objects.
template <Isa isa>
void neighbour_max(Cpu<isa>, Matrix pairs, Links links, Matrix out);
void neighbour_max(Cuda, Matrix pairs, Links links, Matrix out);

}  // namespace geovis
