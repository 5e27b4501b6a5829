// The network's inputs. A change here needs a new feature version in the model file.
#pragma once

#include "stream/motion.h"

namespace geovis {

// Both write (count, keypoints, kKeypointFeatures), relative to each entity's own origin and
// scale, or to `frame` (x, y, scale) if there is one. The first may write 3 keypoints more.
template <Isa>
void write_joint_features(const Member* people, const Outline* outlines, int count, int joints,
                          const Quad* frame, float* out);
template <Isa>
void write_corner_features(const Member* objects, const Outline* outlines, int count,
                           const Quad* frame, float* out);

struct Pair {
  const Outline *subject, *other;
  float* features;  // room for kPairFeatures
};

// Writes how each `subject` reaches for its `other`. `pairs` has room for whole vectors of them.
template <Isa>
void write_pair_features(Pair* pairs, int count);

// The entities of one step, people first. A pair with a person in it is seen from that person's
// side, and its distance is in that person's torso lengths.
struct Neighbourhood {
  const Outline* outlines;
  int people, all;
  int receivers;  // the first so many have neighbours
  int near_people, near_objects;
  float reach;
};

// Writes (receivers, slots) indices of the nearest people and then the nearest objects, or -1.
template <Isa>
void find_neighbours(const Neighbourhood& scene, int32_t* slots);

}  // namespace geovis
