// Undoing the frames in which a pose estimator takes a person's left for their right.
#pragma once

#include "stream/body.h"

namespace geovis {

// One person's.
class Sides {
 public:
  // For a frame in which no joint moved notably.
  void keep(float seconds);
  // If `now` is `before` with its sides swapped, and no body could have moved so in `seconds`, it
  // swaps either `now` or the past.
  void reconcile(const Body& body, Pose before, Pose now, JointMotion past, float torso,
                 float seconds);

  static constexpr float kNotableMove = 0.125f;  // torsos

 private:
  float trust_ = 0;        // seconds for which the past may overrule the estimator
  bool in_doubt_ = false;  // the last frame may have been swapped, and was let through
};

}  // namespace geovis
