#include "stream/motion.h"

#include <algorithm>

#include "ops/simd.h"

namespace geovis {
namespace {

constexpr float kRecentRate = 0.25f, kSettledRate = 0.04f;
constexpr int kLongestHold = 10;  // steps for which a lost joint moves along with the body
constexpr float kLeastScale = 1e-3f, kInfinity = std::numeric_limits<float>::infinity();

void average(Keypoint& keypoint, Point position) {
  const Point recent = keypoint.recent, settled = keypoint.settled;
  Quad means{recent.x, recent.y, settled.x, settled.y};
  means += (Quad{position.x, position.y, position.x, position.y} - means) *
           Quad{kRecentRate, kRecentRate, kSettledRate, kSettledRate};
  keypoint.recent = {means[0], means[1]};
  keypoint.settled = {means[2], means[3]};
}

void see(Keypoint& keypoint, Point position, int elapsed) {
  if (!keypoint.known()) {
    keypoint = {position, {}, position, position, 0};
    return;
  }
  keypoint.velocity = (position - keypoint.position) * (1.f / (elapsed + keypoint.missed));
  keypoint.position = position;
  keypoint.missed = 0;
  average(keypoint, position);
}

void hold(Keypoint& keypoint, Point shift, int elapsed) {
  keypoint.position += shift;
  keypoint.velocity = shift * (1.f / elapsed);
  keypoint.missed += elapsed;
  average(keypoint, keypoint.position);
}

Keypoint shifted(const Keypoint& keypoint, Point by) {
  return {keypoint.position + by, keypoint.velocity, keypoint.recent + by, keypoint.settled + by,
          keypoint.missed};
}

class MeanKeypoint {
 public:
  void add(const Keypoint& keypoint) {
    if (!keypoint.known()) return;
    sum_.position += keypoint.position;
    sum_.velocity += keypoint.velocity;
    sum_.recent += keypoint.recent;
    sum_.settled += keypoint.settled;
    sum_.missed = count_++ ? std::min(sum_.missed, keypoint.missed) : keypoint.missed;
  }
  bool empty() const { return count_ == 0; }
  Keypoint value() const {
    const float share = 1.f / std::max(count_, 1);
    return {sum_.position * share, sum_.velocity * share, sum_.recent * share, sum_.settled * share,
            sum_.missed};
  }

 private:
  Keypoint sum_;
  int count_ = 0;
};

// Stands in for the torso length of a skeleton with no known bone, such as a hand.
float spread(const std::vector<Keypoint>& keypoints, Point centre) {
  float sum = 0;
  int count = 0;
  for (const Keypoint& keypoint : keypoints) {
    if (keypoint.missed != 0) continue;
    sum += (keypoint.position - centre).squared();
    ++count;
  }
  return count > 1 ? 2 * std::sqrt(sum / count) : 0;
}

}  // namespace

RunningMedian::RunningMedian() {
  arrived_.fill(kInfinity);
  sorted_.fill(kInfinity);
  sorted_[0] = -kInfinity;
}

// Each place picks its new value from its neighbours', since a search would mispredict its end.
void RunningMedian::add(float value) {
  const float oldest = arrived_[next_];
  Quad next[(kLength + 1) / kLanes];
  const auto without_oldest = [&](int i) {
    return load(&sorted_[i]) < oldest ? load(&sorted_[i]) : load(&sorted_[i + 1]);
  };
  for (int i = 1; i <= kLength; i += kLanes)
    next[i / kLanes] = larger(without_oldest(i - 1), smaller(without_oldest(i), splat(value)));
  std::memcpy(&sorted_[1], next, sizeof next);
  arrived_[next_] = value;
  next_ = (next_ + 1) % kLength;
  count_ = std::min(count_ + 1, kLength);
}

void Motion::step_person(const Point* located, const Body& body, int elapsed, float usual_scale) {
  Point shift;
  int followed = 0;
  for (int anchor : body.anchors) {
    if (keypoints[anchor].missed != 0 || !located[anchor].visible()) continue;
    shift += located[anchor] - keypoints[anchor].position;
    ++followed;
  }
  shift = shift * (1.f / std::max(followed, 1));
  for (size_t j = 0; j < keypoints.size(); ++j) {
    Keypoint& keypoint = keypoints[j];
    if (located[j].visible()) {
      see(keypoint, located[j], elapsed);
    } else if (keypoint.known() && keypoint.missed + elapsed <= kLongestHold) {
      hold(keypoint, shift, elapsed);
    } else {
      keypoint = {};
    }
  }

  MeanKeypoint mean;
  for (int anchor : body.anchors) mean.add(keypoints[anchor]);
  if (mean.empty()) {
    for (const Keypoint& keypoint : keypoints) mean.add(keypoint);
  }
  const Keypoint centre = mean.value();
  origin = centre.position;

  const float measured =
      body.bones.empty() ? spread(keypoints, origin) : body.torso_length(located);
  if (measured > kLeastScale) torso_.add(measured);
  scale = torso_.empty() ? usual_scale : torso_.value();

  for (int p = 0; p < 3; ++p) probes[p] = keypoints[body.probes[p]];
  gather_reach();
  low = shifted(centre, Point{-0.35f, -0.6f} * scale);
  high = shifted(centre, Point{0.35f, 1} * scale);
}

void Motion::step_object(const Point* corners, int elapsed) {
  MeanKeypoint mean;
  for (int c = 0; c < 2; ++c) {
    if (corners) {
      see(keypoints[c], corners[c], elapsed);
    } else {
      hold(keypoints[c], {}, elapsed);
    }
    mean.add(keypoints[c]);
  }
  low = keypoints[0];
  high = keypoints[1];
  const Keypoint centre = mean.value();
  const Point size = high.position - low.position;
  origin = centre.position;
  scale = std::max((size.x + size.y) / 2, kLeastScale);
  probes = {shifted(centre, {0, -size.y / 2}), shifted(centre, {0, size.y / 2}), centre};
  gather_reach();
}

void Motion::gather_reach() {
  const auto place = [this](int p) { return probes[p].known() ? probes[p].position : origin; };
  const Point a = place(0), b = place(1), c = place(2);
  reach_x = Quad{a.x, b.x, c.x, origin.x};
  reach_y = Quad{a.y, b.y, c.y, origin.y};
}

}  // namespace geovis
