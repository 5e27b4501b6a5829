// Graph convolution over one person's joints and the corners of the zones near them.
#pragma once

#include "ops/linear.h"
#include "ops/scratch.h"

namespace geovis {

constexpr int kCorners = 2;

struct ZoneGraph {
  Linear project;
  const float* adjacency;  // (nodes, nodes): the joints, then the corners
  const float* node_bias;  // (nodes, channels)
  // If set, `project` and `adjacency` hold 16-bit pairs for kPanel nodes of kPanel channels. The
  // scales are then those of the whole product, and `node_bias` includes `project`'s.
  bool rounded = false;
};

// `zones` has a row for each slot, and is never negative. `nodes` gets each person's joints, and
// then the maximum over their zones.
template <Isa isa>
void pool_zones(Cpu<isa>, Matrix joints, Matrix zones, Links links, Matrix nodes);
void pool_zones(Cuda, Matrix joints, Matrix zones, Links links, Matrix nodes);

// Adds relu(A x W + b) to `nodes` and `zones`, and pools the zones again. A zone also hears its
// row of `own`, and its person's row of `recalled` if that has columns.
template <Isa isa>
void zone_graph_conv(Cpu<isa>, const ZoneGraph& layer, Matrix own, Matrix recalled, Links links,
                     Matrix nodes, Matrix zones, Scratch& scratch);
void zone_graph_conv(Cuda, const ZoneGraph& layer, Matrix own, Matrix recalled, Links links,
                     Matrix nodes, Matrix zones, Scratch& scratch);

}  // namespace geovis
