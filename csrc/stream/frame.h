// A borrowed view of one frame.
#pragma once

#include <string>

#include "stream/id.h"

namespace geovis {

struct Sightings {
  int count = 0;
  const Id* ids = nullptr;
  const float* values = nullptr;  // (count, width): keypoints or a box
  int width = 0;
  const float* appearance = nullptr;  // (count, appearance_width)
  int appearance_width = 0;
  const std::string* names = nullptr;
  bool padded = false;  // an untracked row is then an empty slot, whatever it holds

  const float* row(int i) const { return values + static_cast<size_t>(i) * width; }
  const float* appearance_row(int i) const {
    return appearance + static_cast<size_t>(i) * appearance_width;
  }
  bool empty_slot(int i) const { return padded && !ids[i].tracked(); }
  Sightings slice(int begin, int end) const {
    while (end > begin && empty_slot(end - 1)) --end;
    return {end - begin,
            ids + begin,
            row(begin),
            width,
            appearance ? appearance_row(begin) : nullptr,
            appearance_width,
            names ? names + begin : nullptr,
            padded};
  }
};

struct Frame {
  double time = 0;
  Sightings people, objects;
};

}  // namespace geovis
