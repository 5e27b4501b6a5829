// Adds the two entities of each person-object pair to its embedding, for the target head.
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"

namespace geovis {

// `out` has a row for each object slot of each person: relu(pair + person + object), or 0.
template <Isa isa>
void join_pairs(Cpu<isa>, Matrix entities, Matrix pairs, Links links, Matrix out);
void join_pairs(Cuda, Matrix entities, Matrix pairs, Links links, Matrix out);

}  // namespace geovis
