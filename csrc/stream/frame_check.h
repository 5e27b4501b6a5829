// The one place where a frame's values are checked.
#pragma once

#include <vector>

#include "stream/frame.h"
#include "stream/kernels.h"

namespace geovis {

struct FrameCheck {
  const Kernels* kernels;
  int keypoints;
  Point size;
  int person_appearance, object_appearance;  // widths that the model needs, if any
  std::vector<Id> zones;

  // Throws InputError.
  void operator()(const Frame& frame, double previous_time) const;
};

}  // namespace geovis
