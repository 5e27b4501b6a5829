// The one place where a frame's values are checked.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "stream/frame.h"
#include "stream/point.h"

namespace geovis {

struct FrameCheck {
  int keypoints = 0;
  Point size;
  int person_appearance = 0, object_appearance = 0;  // widths that the model needs, if any
  std::vector<std::string> zone_names;

  static constexpr double kBeforeFirstFrame = -std::numeric_limits<double>::infinity();

  // Throws InputError.
  void operator()(const Frame& frame, double previous_time) const;
};

}  // namespace geovis
