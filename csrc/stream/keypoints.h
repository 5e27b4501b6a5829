// Passes over keypoints as a frame gives them.
#pragma once

#include <cstddef>

#include "ops/device.h"
#include "stream/point.h"

namespace geovis {

// True if a value is too large, or, of `channels` 3, a confidence. NaN passes: it means "missing".
template <Isa>
bool out_of_range(const float* values, size_t count, int channels);

// Copies keypoints to `out`, with NaN for each that is missing. One that begins at values[i] comes
// to out[i], and the places between hold nothing of use.
template <Isa>
void mark_missing(const float* values, int count, int channels, Pose out);

// Of the joints that two poses share: how many moved past `limit`, and whether any past `notable`.
struct Moves {
  int shared, far;
  bool any_notable;
};
template <Isa>
Moves compare_poses(Pose before, Pose after, int joints, float notable, float limit);

}  // namespace geovis
