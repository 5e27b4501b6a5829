// Undoing the frames in which a pose estimator takes a person's left for their right.
#pragma once

#include "stream/body.h"

namespace geovis {

// True if `now` is `before` with its sides swapped, and no body could have moved so in `seconds`.
bool sides_swapped(const Body& body, Pose before, Pose now, float torso, float seconds);

void swap_sides(const Body& body, Pose pose);
void swap_sides(const Body& body, JointMotion motion);

}  // namespace geovis
