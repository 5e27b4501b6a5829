#include "stream/body.h"

#include <algorithm>

#include "errors.h"
#include "ops/simd.h"

namespace geovis {

Body::Body(int keypoints, int joints, const Ways& ways, Bones bones,
           const std::vector<int>& anchors, std::array<int, 3> probes, Twins twins, Spines spines)
    : keypoints(keypoints),
      points(static_cast<int>(ways.size())),
      roles{joints,
            static_cast<int>(anchors.size()),
            {},
            {probes[0], probes[1], probes[2]},
            !bones.empty()},
      bones(std::move(bones)),
      twins(std::move(twins)),
      spines(std::move(spines)) {
  if (anchors.size() > std::size(roles.anchors) || this->bones.size() > 8)
    fail<InputError>("a body may have 3 anchors and 8 measuring bones.");
  std::copy(anchors.begin(), anchors.end(), roles.anchors);
  for (int point = 0; point < points; ++point) {
    const std::vector<Mix>& mixes = ways[point];
    if (mixes.size() == 1 && mixes[0].size() == 1 && mixes[0][0].second == 1) {
      copies_.push_back({point, mixes[0][0].first});
      continue;
    }
    for (const Mix& mix : mixes) {
      for (const auto& part : mix)
        terms_.push_back({part.first, part.second, &part == &mix.back()});
    }
    derived_.push_back({point, static_cast<int>(terms_.size())});
  }
}

bool Body::locate(Pose marked, int channels, Pose located) const {
  for (const Copy copy : copies_) located.set(copy.point, marked[copy.keypoint * channels]);
  const Term* term = terms_.data();
  for (const Derived derived : derived_) {
    const Term* const last = terms_.data() + derived.end_of_terms;
    Point found{kMissing, kMissing}, sum;
    for (; term != last; ++term) {
      sum += marked[term->keypoint * channels] * term->weight;
      if (!term->ends_mix) continue;
      found = std::exchange(sum, {});
      if (found.visible()) break;
    }
    term = last;
    located.set(derived.point, found);
  }
  return std::any_of(located.x, located.x + roles.joints, [](float x) { return x == x; });
}

float Body::torso_length(Pose located) const {
  // The longer half's squares, kept in falling order without a branch, which would mispredict.
  Quad longest{};
  int count = 0;
  for (auto [a, b, usual] : bones) {
    const Quad square =
        larger(splat((located[a] - located[b]).squared() / (usual * usual)), Quad{});
    count += square[0] > 0;
    longest = larger(longest, smaller(square, shuffled<4, 0, 1, 2>(longest, square)));
  }
  // The upper median, because perspective only ever shortens a bone.
  return count ? __builtin_sqrtf(longest[(count - 1) / 2]) : kMissing;
}

Point Body::upwards(Pose located) const {
  for (auto [top, bottom] : spines) {
    if (const Point up = located[top] - located[bottom]; up.visible()) return up;
  }
  return {kMissing, kMissing};
}

}  // namespace geovis
