// A borrowed view of one frame.
#pragma once

#include <ostream>
#include <string>

namespace geovis {

// Ids compare by their text. `number` only says how to hand one back.
struct Id {
  std::string text;
  bool number = false;

  bool tracked() const { return text.size() != 2 || text[0] != '-' || text[1] != '1'; }
};

inline std::ostream& operator<<(std::ostream& out, const Id& id) {
  return id.number ? out << id.text : out << '"' << id.text << '"';
}

struct Sightings {
  int count = 0;
  const Id* ids = nullptr;
  const float* values = nullptr;  // (count, width): keypoints or a box
  int width = 0;
  const float* appearance = nullptr;  // (count, appearance_width)
  int appearance_width = 0;
  const std::string* names = nullptr;

  const float* row(int i) const { return values + static_cast<size_t>(i) * width; }
  const float* appearance_row(int i) const {
    return appearance + static_cast<size_t>(i) * appearance_width;
  }
  Sightings slice(int begin, int end) const {
    return {end - begin,
            ids + begin,
            row(begin),
            width,
            appearance ? appearance_row(begin) : nullptr,
            appearance_width,
            names ? names + begin : nullptr};
  }
};

struct Frame {
  double time = 0;
  Sightings people, objects;
};

}  // namespace geovis
