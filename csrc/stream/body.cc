#include "stream/body.h"

#include <algorithm>

#include "stream/rules.h"

namespace geovis {

Point read_keypoint(const float* keypoint, int channels) {
  const Point point{keypoint[0], keypoint[1]};
  const bool doubtful = channels == 3 && !(keypoint[2] >= rules::kLeastConfidence);
  const bool undetected = std::isnan(point.y) || (point.x == 0 && point.y == 0);
  return doubtful || undetected ? Point::missing() : point;
}

void Body::locate(const float* row, int width, Point* located) const {
  const int channels = width / keypoints;
  for (const std::vector<Mix>& ways : points) {
    Point found = Point::missing();
    for (const Mix& mix : ways) {
      found = {};
      for (auto [index, weight] : mix) {
        found += read_keypoint(row + index * channels, channels) * weight;
      }
      if (found.visible()) break;
    }
    *located++ = found;
  }
}

float Body::torso_length(const Point* located) const {
  std::array<float, 8> sizes;
  size_t count = 0;
  for (auto [a, b, usual] : bones) {
    const float size = (located[a] - located[b]).length() / usual;
    if (size > 0 && count < sizes.size()) sizes[count++] = size;
  }
  if (count == 0) return Point::missing().x;
  // The upper median, because perspective only ever shortens a bone.
  std::nth_element(sizes.begin(), sizes.begin() + count / 2, sizes.begin() + count);
  return sizes[count / 2];
}

}  // namespace geovis
