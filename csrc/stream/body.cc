#include "stream/body.h"

#include <algorithm>

#include "ops/simd.h"
#include "stream/rules.h"

namespace geovis {

Point read_keypoint(const float* keypoint, int channels) {
  const Point point{keypoint[0], keypoint[1]};
  const bool doubtful = channels == 3 && !(keypoint[2] >= rules::kLeastConfidence);
  const bool undetected = !(std::abs(point.x) + std::abs(point.y) > 0);  // NaN, or (0, 0)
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
  // The longer half's squares, kept in falling order without a branch, which would mispredict.
  Quad longest{};
  int count = 0;
  for (auto [a, b, usual] : bones) {
    const Point bone = located[a] - located[b];
    const Quad square = larger(splat(bone.squared() / (usual * usual)), Quad{});
    count += square[0] > 0;
    longest = larger(longest, smaller(square, shuffled<4, 0, 1, 2>(longest, square)));
    if (count == kMostBones) break;
  }
  // The upper median, because perspective only ever shortens a bone.
  return count ? std::sqrt(longest[(count - 1) / 2]) : Point::missing().x;
}

}  // namespace geovis
