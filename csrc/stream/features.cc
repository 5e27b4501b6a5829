#include "stream/features.h"

#include <algorithm>

#include "ops/simd.h"

namespace geovis {
namespace {

// Gains that bring each kind of value to about unit size.
constexpr float kPlace = 1.5f, kGap = 3, kVelocity = 10, kRecent = 4, kSettled = 2;

// A quad here is two points, or one value for each probe.
static_assert(kLanes == 4);

Quad both(Point a, Point b) { return Quad{a.x, a.y, b.x, b.y}; }
Quad gains(float first, float second) { return Quad{first, first, second, second}; }
Quad lengths(Quad x, Quad y) { return sqrt(x * x + y * y); }

// Bounds every value, so that a tracker's glitch cannot swamp the network.
Quad compress(Quad values) {
  return values / (1 + 0.25f * (Quad)((IntVector)values & std::numeric_limits<int32_t>::max()));
}

Quad place_and_velocity(const Keypoint& keypoint) {
  return both(keypoint.position, keypoint.velocity);
}

// How far it has come, recently and since it was settled.
Quad moves(const Keypoint& keypoint) {
  return both(keypoint.position, keypoint.position) - both(keypoint.recent, keypoint.settled);
}

// From each of the subject's probes, and from its origin, to the other's box.
Quad squared_gaps(const Motion& subject, const Motion& other) {
  const Quad x = subject.reach.x, y = subject.reach.y;
  const Point low = other.low.position, high = other.high.position;
  const Quad across = larger(larger(low.x - x, x - high.x), Quad{});
  const Quad down = larger(larger(low.y - y, y - high.y), Quad{});
  return across * across + down * down;
}

// Writes lanes 0, 1 and 2 of four columns as rows that start at `to[lane]`.
void write_rows(Quad a, Quad b, Quad c, Quad d, float* const* to, int offset) {
  const Quad ab{a[0], b[0], a[1], b[1]}, cd{c[0], d[0], c[1], d[1]};
  const Quad ab_high{a[2], b[2], a[3], b[3]}, cd_high{c[2], d[2], c[3], d[3]};
  store(to[0] + offset, Quad{ab[0], ab[1], cd[0], cd[1]});
  store(to[1] + offset, Quad{ab[2], ab[3], cd[2], cd[3]});
  store(to[2] + offset, Quad{ab_high[0], ab_high[1], cd_high[0], cd_high[1]});
}

}  // namespace

void write_keypoint_features(const Motion& motion, Point origin, float scale, float* out) {
  const float unit = 1 / scale;
  const Quad start = both(origin, {}), own_gains = gains(kPlace, kVelocity) * unit;
  const Quad move_gains = gains(kRecent, kSettled) * unit;
  for (const Keypoint& keypoint : motion.keypoints) {
    // An unknown keypoint is all zeros, and stays so.
    const Quad own =
        (place_and_velocity(keypoint) - (keypoint.known() ? start : Quad{})) * own_gains;
    const Quad squares = own * own;
    const Quad last = compress(Quad{std::sqrt(squares[2] + squares[3]), keypoint.validity()});
    store(out, compress(own));
    store(out + 4, compress(moves(keypoint) * move_gains));
    std::memcpy(out + 8, &last, 2 * sizeof(float));
    out += kKeypointFeatures;
  }
}

float pair_distance(const Motion& subject, const Motion& other) {
  const Quad gaps = squared_gaps(subject, other);
  const float nearest = std::sqrt(smaller(smaller(gaps[0], gaps[1]), smaller(gaps[2], gaps[3])));
  // Centres break the tie between boxes that are both touched, so that order never matters.
  return (nearest + 0.02f * (subject.origin - other.origin).length()) / subject.scale;
}

void write_pair_features(const Motion& subject, const Motion& other, float* out) {
  const float unit = 1 / subject.scale;
  const Keypoint &low = other.low, &high = other.high;
  const Quad middle = (place_and_velocity(low) + place_and_velocity(high)) * 0.5f;
  const Quad middle_moves = (moves(low) + moves(high)) * 0.5f;

  // Seven features for each probe, which has a lane.
  const Reach& reach = subject.reach;
  const Quad known = reach.validity > 0 ? splat(1) : Quad{}, units = known * unit;
  const Quad offset_x = (middle[0] - reach.x) * units, offset_y = (middle[1] - reach.y) * units;
  const Quad drift_x = (middle[2] - reach.velocity_x) * units;
  const Quad drift_y = (middle[3] - reach.velocity_y) * units;
  const Quad gap = sqrt(squared_gaps(subject, other)) * units,
             distance = lengths(offset_x, offset_y);
  const Quad approach = (offset_x * drift_x + offset_y * drift_y) / (distance + 0.05f);

  // The nearer hand comes first, so that left- and right-handed people look alike.
  const std::array<Keypoint, 3>& probes = subject.probes;
  const int nearer = !probes[0].known() || (probes[1].known() && distance[1] < distance[0]);
  float* const rows[] = {out + 7 * nearer, out + 7 * (1 - nearer), out + 14};
  const Quad touch = compress(2 * known / (1 + 8 * gap));
  write_rows(compress(offset_x * kPlace), compress(offset_y * kPlace), compress(gap * kGap), touch,
             rows, 0);
  write_rows(touch, compress(approach * kVelocity), compress(lengths(drift_x, drift_y) * kVelocity),
             compress(reach.validity), rows, 3);

  const Keypoint& near = probes[nearer];
  const Quad near_own = place_and_velocity(near);
  const Quad apart_x = other.reach.x - near_own[0], apart_y = other.reach.y - near_own[1];
  const Quad hands = other.reach.validity * near.validity() > 0
                         ? apart_x * apart_x + apart_y * apart_y
                         : splat(std::numeric_limits<float>::infinity());
  const float hand_touch = 2 / (1 + 8 * smaller(hands[0], hands[1]) * unit * unit);

  const Quad lag = middle_moves - moves(near), growth = moves(high) - moves(low);
  const Quad speeds = lengths(Quad{lag[0], middle[2]}, Quad{lag[1], middle[3]});
  const Point place = Point{middle[0], middle[1]} - subject.origin,
              size = high.position - low.position;
  const auto write = [&](int at, Quad values, Quad gain) {
    store(out + at, compress(values * (gain * unit)));
  };
  write(21, Quad{near_own[2], near_own[3], speeds[0]}, gains(kVelocity, kRecent));
  write(24, both(place, size), splat(kPlace));
  write(28, Quad{middle[2], middle[3], speeds[1]}, splat(kVelocity));
  write(31, middle_moves, gains(kRecent, kSettled));
  write(35, growth, splat(kRecent));
  const Quad last =
      compress(Quad{low.missed == 0 ? 1.f : 0.f, hand_touch, other.is_person ? 1.f : 0.f});
  std::memcpy(out + 37, &last, 3 * sizeof(float));
  static_assert(kPairFeatures == 40);
}

}  // namespace geovis
