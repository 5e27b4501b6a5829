// The network's inputs. A change here needs a new feature version in the model file.
#pragma once

#include "stream/motion.h"

namespace geovis {

// Writes (keypoints, kKeypointFeatures), relative to `origin` and in units of `scale`.
void write_keypoint_features(const Motion& motion, Point origin, float scale, float* out);

// How far `subject` is from touching `other`, in the subject's own scale.
float pair_distance(const Motion& subject, const Motion& other);

struct Pair {
  const Motion *subject, *other;
  float* features;  // room for kPairFeatures
};

// Writes how each `subject` reaches for its `other`.
void write_pair_features(const Pair* pairs, int count);

}  // namespace geovis
