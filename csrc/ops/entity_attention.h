// The interdependent entity graph (GeoVis-GNN, eq. 5 to 7).
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"
#include "ops/scratch.h"

namespace geovis {

constexpr float kLambda = 0.5f;

struct EntityAttention {
  const float* pool;        // (width,): GAP(W3 x) is one dot product
  const float* pool_bias;   // (1,)
  const float* pair_score;  // (pair width,)
};

// `pairs` has a row for each slot. `out` gets a message from people, then one from objects; each
// is the attended senders beside their attended pair embeddings.
template <Isa isa>
void entity_attention(Cpu<isa>, const EntityAttention& layer, Matrix entities, Matrix pairs,
                      Links links, Matrix out, Scratch& scratch);
void entity_attention(Cuda, const EntityAttention& layer, Matrix entities, Matrix pairs,
                      Links links, Matrix out, Scratch& scratch);

}  // namespace geovis
