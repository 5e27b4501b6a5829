// Graph attention between keypoints (GeoVis-GNN, eq. 1 and 2), before the projection.
#pragma once

#include "ops/device.h"
#include "ops/matrix.h"
#include "ops/scratch.h"

namespace geovis {

constexpr float kLeak = 0.2f;

struct KeypointAttention {
  const float *receiver,
      *sender;        // (kKeypointFeatures,): the two halves of a, already through theta
  bool across_scene;  // also attend to the neighbours' keypoints
};

// `people` and `objects` have a row of (keypoints, features) for each entity. `out` gets a row
// for each keypoint: its own features, then the attended mean.
template <Isa isa>
void keypoint_attention(Cpu<isa>, const KeypointAttention& layer, Matrix people, Matrix objects,
                        Links links, Matrix out, Scratch& scratch);
void keypoint_attention(Cuda, const KeypointAttention& layer, Matrix people, Matrix objects,
                        Links links, Matrix out, Scratch& scratch);

}  // namespace geovis
