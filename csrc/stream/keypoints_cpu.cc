#include "stream/keypoints.h"
#include "stream/lanes.h"
#include "stream/rules.h"

namespace geovis {

template <>
bool out_of_range<Isa::GEOVIS_ISA>(const float* values, size_t count, int channels) {
  // Three vectors hold whole keypoints, so each lane has a confidence in one of them.
  Vector peaks[3]{}, least{};
  const auto see = [&](int v, Vector vector) {
    peaks[v] = larger(vector, peaks[v]), least = smaller(vector, least);
  };
  const float* const end = values + count;
  for (; end - values >= 3 * kLanes; values += 3 * kLanes) {
    for (int v = 0; v < 3; ++v) see(v, load(values + v * kLanes));
  }
  for (int v = 0; v < 3 && v * kLanes < end - values; ++v)
    see(v, load(values + v * kLanes, static_cast<int>(end - values) - v * kLanes));

  const Vector most = splat(rules::kLargestValue);
  const Vector third = channels == 3 ? splat(rules::kMostConfidence) : most;
  IntVector excess = least < -most;
  GEOVIS_UNROLL
  for (int v = 0; v < 3; ++v)
    excess |= peaks[v] > ((lane_numbers() + v * kLanes) % 3 == 2 ? third : most);
  return lane_bits(excess);
}

template <>
void mark_missing<Isa::GEOVIS_ISA>(const float* values, int count, int channels, Pose out) {
  each_vector(count - channels + 1, [&](int i, int left) {
    const Points given{load(values + i, left), load(values + i + 1, left)};
    const Vector confidence = channels == 3 ? load(values + i + 2, left) : splat(1);
    // NaN and (0, 0) are both undetected.
    const IntVector seen =
        (confidence >= rules::kLeastConfidence) & (magnitude(given.x) + magnitude(given.y) > 0);
    store(out, i, either(seen, given, splat(Point{kMissing, kMissing})));
  });
}

template <>
Moves compare_poses<Isa::GEOVIS_ISA>(Pose before, Pose after, int joints, float notable,
                                     float limit) {
  Moves moves{};
  for (int j = 0; j < joints; j += kLanes) {
    const Vector moved = lane_numbers() < joints - j ? (load(after, j) - load(before, j)).squared()
                                                     : splat(kMissing);
    if (const unsigned far = lane_bits(moved > limit * limit)) moves.far += __builtin_popcount(far);
    moves.shared += __builtin_popcount(lane_bits(moved == moved));
    moves.any_notable |= lane_bits(moved > notable * notable) != 0;
  }
  return moves;
}

}  // namespace geovis
