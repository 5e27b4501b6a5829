#include "stream/body.h"

#include <algorithm>

#include "ops/simd.h"
#include "stream/rules.h"

namespace geovis {

Point read_keypoint(const float* keypoint, int channels) {
  const Point point{keypoint[0], keypoint[1]};
  const bool doubtful = channels == 3 && !(keypoint[2] >= rules::kLeastConfidence);
  const bool undetected = std::isnan(point.y) || (point.x == 0 && point.y == 0);
  return doubtful || undetected ? Point::missing() : point;
}

Body::Body(int keypoints, const Ways& ways, Bones bones, std::vector<int> anchors,
           std::array<int, 3> probes)
    : keypoints(keypoints),
      points(static_cast<int>(ways.size())),
      bones(std::move(bones)),
      anchors(std::move(anchors)),
      probes(probes) {
  for (const std::vector<Mix>& mixes : ways) {
    for (const Mix& mix : mixes) {
      for (const auto& part : mix)
        terms_.push_back({part.first, part.second, &part == &mix.back()});
    }
    ends_.push_back(static_cast<int>(terms_.size()));
  }
}

void Body::locate(const float* row, int width, Point* located) const {
  const int channels = width / keypoints;
  const Term* term = terms_.data();
  for (int end : ends_) {
    const Term* const last = terms_.data() + end;
    Point found = Point::missing(), sum;
    for (; term != last; ++term) {
      sum += read_keypoint(row + term->keypoint * channels, channels) * term->weight;
      if (!term->ends_mix) continue;
      found = std::exchange(sum, {});
      if (found.visible()) break;
    }
    term = last;
    *located++ = found;
  }
}

float Body::torso_length(const Point* located) const {
  constexpr int kMostBones = 8;
  // The longer half, kept in falling order without a branch, which could not be predicted.
  std::array<float, kMostBones / 2> sizes{};
  int count = 0;
  for (auto [a, b, usual] : bones) {
    float size = larger((located[a] - located[b]).length() / usual, 0.f);
    count += size > 0;
    for (float& kept : sizes) size = smaller(size, std::exchange(kept, larger(kept, size)));
    if (count == kMostBones) break;
  }
  // The upper median, because perspective only ever shortens a bone.
  return count ? sizes[(count - 1) / 2] : Point::missing().x;
}

}  // namespace geovis
