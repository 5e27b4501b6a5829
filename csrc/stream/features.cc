#include "stream/features.h"

#include <algorithm>

#include "ops/simd.h"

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
  each_vector(count, [&](int i, int left) {
    const Vector value = load(values + i, left);
    store(values + i, value / (1 + 0.25f * larger(value, -value)), left);
  });
}

Vector lengths(Vector x, Vector y) {
  Vector squares = x * x + y * y;
  for (int i = 0; i < kLanes; ++i) squares[i] = std::sqrt(squares[i]);
  return squares;
}

// From each of the subject's probes, and from its origin, to the other's box.
Vector gaps(const Motion& subject, const Motion& other) {
  const Vector x = load(subject.reach_x.data()), y = load(subject.reach_y.data());
  const Point low = other.low.position, high = other.high.position;
  return lengths(larger(larger(low.x - x, x - high.x), Vector{}),
                 larger(larger(low.y - y, y - high.y), Vector{}));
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
  const float nearest = -largest(-gaps(subject, other));
  // Centres break the tie between boxes that are both touched, so that order never matters.
  return (nearest + 0.02f * (subject.origin - other.origin).length()) / subject.scale;
}

void write_pair_features(const Motion& subject, const Motion& other, float* out) {
  const float unit = 1 / subject.scale;
  const Keypoint &low = other.low, &high = other.high;
  const Point centre = (low.position + high.position) * 0.5f;
  const Point velocity = (low.velocity + high.velocity) * 0.5f;
  const Point recent = (recent_move(low) + recent_move(high)) * 0.5f;

  // A lane for each probe.
  const std::array<Keypoint, 3>& probes = subject.probes;
  const Vector validity{probes[0].validity(), probes[1].validity(), probes[2].validity()};
  const Vector known = validity > 0 ? splat(1) : Vector{}, units = known * unit;
  const Vector offset_x = (centre.x - load(subject.reach_x.data())) * units;
  const Vector offset_y = (centre.y - load(subject.reach_y.data())) * units;
  const Vector drift_x =
      (velocity.x - Vector{probes[0].velocity.x, probes[1].velocity.x, probes[2].velocity.x}) *
      units;
  const Vector drift_y =
      (velocity.y - Vector{probes[0].velocity.y, probes[1].velocity.y, probes[2].velocity.y}) *
      units;
  const Vector gap = gaps(subject, other) * units, distance = lengths(offset_x, offset_y);
  const Vector columns[] = {
      offset_x * kPlace,
      offset_y * kPlace,
      gap * kGap,
      2 * known / (1 + 8 * gap),
      (offset_x * drift_x + offset_y * drift_y) / (distance + 0.05f) * kVelocity,
      lengths(drift_x, drift_y) * kVelocity,
      validity};

  // The nearer hand comes first, so that left- and right-handed people look alike.
  const int nearer = !probes[0].known() || (probes[1].known() && distance[1] < distance[0]);
  const Keypoint* near = &probes[nearer];
  Writer write{out};
  for (int probe : {nearer, 1 - nearer, 2}) {
    for (const Vector& column : columns) write(column[probe]);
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

  float hand_to_hand = std::numeric_limits<float>::infinity();
  for (int p = 0; p < 2 && near->known(); ++p) {
    if (!other.probes[p].known()) continue;
    hand_to_hand = std::min(hand_to_hand, (other.probes[p].position - near->position).squared());
  }
  write(2 / (1 + 8 * hand_to_hand * unit * unit));
  write(other.is_person ? 1 : 0);
  compress(out, kPairFeatures);
}

}  // namespace geovis
