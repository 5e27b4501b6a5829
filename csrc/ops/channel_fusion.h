// Channel attention over each entity's geometry and appearance (GeoVis-GNN, eq. 3 and 4).
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"
#include "ops/scratch.h"

namespace geovis {

struct ChannelFusion {
  const float* squeeze;       // (hidden, 4): the entity's two means, then its neighbours'
  const float* squeeze_bias;  // (hidden,)
  const float* excite;        // (2, hidden)
  const float* excite_bias;   // (2,)
  int hidden;
};

// `out` gets the two rows, scaled and side by side.
template <Isa isa>
void channel_fusion(Cpu<isa>, const ChannelFusion& layer, Matrix geometry, Matrix appearance,
                    Links links, Matrix out, Scratch& scratch);
void channel_fusion(Cuda, const ChannelFusion& layer, Matrix geometry, Matrix appearance,
                    Links links, Matrix out, Scratch& scratch);

}  // namespace geovis
