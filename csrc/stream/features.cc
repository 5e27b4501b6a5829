#include "stream/features.h"

#include <algorithm>

#include "ops/matrix.h"

namespace geovis {
namespace {

// Gains that bring each kind of value to about unit size.
constexpr float kPlace = 1.5f, kGap = 3, kVelocity = 10, kRecent = 4, kSettled = 2;

struct Writer {
  float* out;

  void operator()(float value) { *out++ = value; }
  void operator()(Point value) {
    *out++ = value.x;
    *out++ = value.y;
  }
};

// Bounds every value, so that a tracker's glitch cannot swamp the network.
void compress(float* values, int count) {
  for (int i = 0; i < count; ++i) values[i] /= 1 + 0.25f * std::abs(values[i]);
}

float squared_gap(Point point, const Motion& box) {
  const Point low = box.low.position - point, high = point - box.high.position;
  return Point{std::max(std::max(low.x, high.x), 0.f), std::max(std::max(low.y, high.y), 0.f)}
      .squared();
}

Point recent_move(const Keypoint& keypoint) { return keypoint.position - keypoint.recent; }
Point settled_move(const Keypoint& keypoint) { return keypoint.position - keypoint.settled; }

}  // namespace

void write_keypoint_features(const Motion& motion, Point origin, float scale, float* out) {
  const float unit = 1 / scale;
  Writer write{out};
  for (const Keypoint& keypoint : motion.keypoints) {
    write(keypoint.known() ? (keypoint.position - origin) * (kPlace * unit) : Point{});
    write(keypoint.velocity * (kVelocity * unit));
    write(recent_move(keypoint) * (kRecent * unit));
    write(settled_move(keypoint) * (kSettled * unit));
    write(keypoint.velocity.length() * (kVelocity * unit));
    write(keypoint.validity());
  }
  compress(out, write.out - out);
}

float pair_distance(const Motion& subject, const Motion& other) {
  float nearest = squared_gap(subject.origin, other);
  for (const Keypoint& probe : subject.probes) {
    if (probe.known()) nearest = std::min(nearest, squared_gap(probe.position, other));
  }
  // Centres break the tie between boxes that are both touched, so that order never matters.
  return (std::sqrt(nearest) + 0.02f * (subject.origin - other.origin).length()) / subject.scale;
}

void write_pair_features(const Motion& subject, const Motion& other, float* out) {
  const float unit = 1 / subject.scale;
  const Keypoint &low = other.low, &high = other.high;
  const Point centre = (low.position + high.position) * 0.5f;
  const Point velocity = (low.velocity + high.velocity) * 0.5f;
  const Point recent = (recent_move(low) + recent_move(high)) * 0.5f;

  // The nearer hand comes first, so that left- and right-handed people look alike.
  const Keypoint *near = &subject.probes[0], *far = &subject.probes[1];
  if (!near->known() ||
      (far->known() && (far->position - centre).squared() < (near->position - centre).squared())) {
    std::swap(near, far);
  }

  Writer write{out};
  for (const Keypoint* probe : {near, far, &subject.probes[2]}) {
    const float known = probe->known() ? unit : 0;
    const Point offset = (centre - probe->position) * known;
    const Point drift = (velocity - probe->velocity) * known;
    const float gap = std::sqrt(squared_gap(probe->position, other)) * known;
    write(offset * kPlace);
    write(gap * kGap);
    write(probe->known() ? 2 / (1 + 8 * gap) : 0);
    write((offset.x * drift.x + offset.y * drift.y) / (offset.length() + 0.05f) * kVelocity);
    write(drift.length() * kVelocity);
    write(probe->validity());
  }
  write(near->velocity * (kVelocity * unit));
  write((recent - recent_move(*near)).length() * (kRecent * unit));

  write((centre - subject.origin) * (kPlace * unit));
  write((high.position - low.position) * (kPlace * unit));
  write(velocity * (kVelocity * unit));
  write(velocity.length() * (kVelocity * unit));
  write(recent * (kRecent * unit));
  write((settled_move(low) + settled_move(high)) * (0.5f * kSettled * unit));
  write((recent_move(high) - recent_move(low)) * (kRecent * unit));
  write(low.missed == 0 ? 1 : 0);

  float handshake = 0;
  for (int p = 0; p < 2 && near->known(); ++p) {
    if (!other.probes[p].known()) continue;
    const float gap = (other.probes[p].position - near->position).squared() * unit * unit;
    handshake = std::max(handshake, 2 / (1 + 8 * gap));
  }
  write(handshake);
  write(other.is_person ? 1 : 0);
  compress(out, kPairFeatures);
}

}  // namespace geovis
