// A network's inputs and outputs under the names and shapes that the ONNX graph gives them.
#pragma once

#include <array>
#include <vector>

#include "models/network.h"
#include "models/spec.h"

namespace geovis {

using Shape = std::vector<ptrdiff_t>;

// Calls visit(name, pointer, shape) for each input but the state.
template <class Visit>
void each_input(Inputs& in, const FeatureSpec& spec, Visit visit) {
  const int people = in.people.rows, objects = in.objects.rows, slots = spec.neighbours();
  visit("person_keypoints", in.people.keypoints, {people, spec.joints, kKeypointFeatures});
  visit("object_keypoints", in.objects.keypoints, {objects, 2, kKeypointFeatures});
  visit("person_pairs", in.people.pairs, {people, slots, kPairFeatures});
  visit("object_pairs", in.objects.pairs, {objects, slots, kPairFeatures});
  visit("person_appearance", in.people.appearance, {people, spec.person_appearance});
  visit("object_appearance", in.objects.appearance, {objects, spec.object_inputs()});
  visit("links", in.links, {people + objects, slots});
  visit("tracks", in.tracks.data, {in.tracks.steps, in.tracks.count});
  visit("places", in.places, {people + objects});
}

constexpr const char* kOutputNames[] = {"person_scores", "object_scores", "target_scores", "gates",
                                        "next_state"};

inline std::array<Matrix, 5> in_order(const Outputs& out) {
  return {out.person_scores, out.object_scores, out.target_scores, out.gates, out.state};
}

}  // namespace geovis
