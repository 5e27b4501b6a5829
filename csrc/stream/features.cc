#include "stream/features.h"

#include <algorithm>

#include "ops/simd.h"

namespace geovis {
namespace {

// Gains that bring each kind of value to about unit size.
constexpr float kPlace = 1.5f, kGap = 3, kVelocity = 10, kRecent = 4, kSettled = 2;

static_assert(kLanes == 4);

// Bounds every value, so that a tracker's glitch cannot swamp the network.
Quad compress(Quad values) {
  return values / (1 + 0.25f * (Quad)((IntVector)values & std::numeric_limits<int32_t>::max()));
}

GEOVIS_INLINE std::array<Quad, 4> transposed(Quad a, Quad b, Quad c, Quad d) {
  const Quad ab = shuffled<0, 4, 1, 5>(a, b), ab_high = shuffled<2, 6, 3, 7>(a, b);
  const Quad cd = shuffled<0, 4, 1, 5>(c, d), cd_high = shuffled<2, 6, 3, 7>(c, d);
  return {shuffled<0, 1, 4, 5>(ab, cd), shuffled<2, 3, 6, 7>(ab, cd),
          shuffled<0, 1, 4, 5>(ab_high, cd_high), shuffled<2, 3, 6, 7>(ab_high, cd_high)};
}

// From here on, each of four keypoints or pairs has a lane.
struct Points {
  Quad x, y;

  Points operator+(Points other) const { return {x + other.x, y + other.y}; }
  Points operator-(Points other) const { return {x - other.x, y - other.y}; }
  Points operator*(Quad factor) const { return {x * factor, y * factor}; }
  Quad dot(Points other) const { return x * other.x + y * other.y; }
  Quad length() const { return sqrt(dot(*this)); }
};

GEOVIS_INLINE Points outside(Points point, Points low, Points high) {
  return {larger(larger(low.x - point.x, point.x - high.x), Quad{}),
          larger(larger(low.y - point.y, point.y - high.y), Quad{})};
}

template <class Value>
GEOVIS_INLINE Quad each_lane(Value value) {
  return Quad{value(0), value(1), value(2), value(3)};
}

struct Keypoints {
  template <class Of>
  GEOVIS_INLINE explicit Keypoints(Of of) {
    const auto pair_of_points = [&](size_t offset) {
      Quad four[4];
      for (int lane = 0; lane < 4; ++lane)
        std::memcpy(four + lane, reinterpret_cast<const char*>(&of(lane)) + offset, sizeof(Quad));
      return transposed(four[0], four[1], four[2], four[3]);
    };
    const auto a = pair_of_points(offsetof(Keypoint, position));
    const auto b = pair_of_points(offsetof(Keypoint, recent));
    const IntVector missed{of(0).missed, of(1).missed, of(2).missed, of(3).missed};
    position = {a[0], a[1]};
    velocity = {a[2], a[3]};
    recent_move = position - Points{b[0], b[1]};
    settled_move = position - Points{b[2], b[3]};
    known = missed >= 0 ? splat(1) : Quad{};
    seen = missed == 0 ? splat(1) : Quad{};
  }

  Quad validity() const { return 0.5f * (known + seen); }

  Points position, velocity, recent_move, settled_move;
  Quad known, seen;  // 1 or 0
};

template <int kFeatures>
class Columns {
 public:
  void operator()(Quad value) { values_[count_++] = value; }
  void operator()(Points value) { (*this)(value.x), (*this)(value.y); }

  // Gives each lane's row its features.
  template <class Row>
  GEOVIS_INLINE void write(Row row) {
#pragma GCC unroll 16
    for (int next = 0; next < kFeatures; next += 4) {
      const int first = std::min(next, kFeatures - 4);
      const Quad* four = values_ + first;
      const auto rows =
          transposed(compress(four[0]), compress(four[1]), compress(four[2]), compress(four[3]));
      for (int lane = 0; lane < 4; ++lane) store(row(lane) + first, rows[lane]);
    }
  }

 private:
  Quad values_[kFeatures];
  int count_ = 0;
};

[[gnu::flatten]] void write_four_pairs(const Pair* pairs) {
  const auto subject = [&](int lane) -> const Motion& { return *pairs[lane].subject; };
  const auto other = [&](int lane) -> const Motion& { return *pairs[lane].other; };
  const Quad unit = 1 / each_lane([&](int lane) { return subject(lane).scale; }),
             half = splat(0.5f);
  const Keypoints low([&](int lane) -> const Keypoint& { return other(lane).low; });
  const Keypoints high([&](int lane) -> const Keypoint& { return other(lane).high; });
  const Points centre = (low.position + high.position) * half;
  const Points velocity = (low.velocity + high.velocity) * half;
  const Points recent = (low.recent_move + high.recent_move) * half;

  // The nearer hand comes first, so that left- and right-handed people look alike.
  int nearer[4];
  for (int lane = 0; lane < 4; ++lane) {
    const std::array<Keypoint, 3>& hands = subject(lane).probes;
    const auto distance = [&](int hand) {
      return (Point{centre.x[lane], centre.y[lane]} - hands[hand].position).squared();
    };
    nearer[lane] = (!hands[0].known()) | (hands[1].known() & (distance(1) < distance(0)));
  }
  const Keypoints near(
      [&](int lane) -> const Keypoint& { return subject(lane).probes[nearer[lane]]; });

  Columns<kPairFeatures> add;
  const auto add_probe = [&](const Keypoints& probe) {
    const Quad units = probe.known * unit;
    const Points offset = (centre - probe.position) * units,
                 drift = (velocity - probe.velocity) * units;
    const Quad gap = outside(probe.position, low.position, high.position).length() * units;
    add(offset * splat(kPlace));
    add(gap * kGap);
    add(2 * probe.known / (1 + 8 * gap));
    add(offset.dot(drift) / (offset.length() + 0.05f) * kVelocity);
    add(drift.length() * kVelocity);
    add(probe.validity());
  };
  add_probe(near);
  add_probe(Keypoints(
      [&](int lane) -> const Keypoint& { return subject(lane).probes[1 - nearer[lane]]; }));
  add_probe(Keypoints([&](int lane) -> const Keypoint& { return subject(lane).probes[2]; }));
  add(near.velocity * (kVelocity * unit));
  add((recent - near.recent_move).length() * (kRecent * unit));

  const Points origin{each_lane([&](int lane) { return subject(lane).origin.x; }),
                      each_lane([&](int lane) { return subject(lane).origin.y; })};
  add((centre - origin) * (kPlace * unit));
  add((high.position - low.position) * (kPlace * unit));
  add(velocity * (kVelocity * unit));
  add(velocity.length() * (kVelocity * unit));
  add(recent * (kRecent * unit));
  add((low.settled_move + high.settled_move) * (0.5f * kSettled * unit));
  add((high.recent_move - low.recent_move) * (kRecent * unit));
  add(low.seen);

  Quad hand_to_hand = splat(std::numeric_limits<float>::infinity());
  for (int p = 0; p < 2; ++p) {
    const Keypoints hand([&](int lane) -> const Keypoint& { return other(lane).probes[p]; });
    const Points apart = hand.position - near.position;
    hand_to_hand =
        hand.known * near.known > 0 ? smaller(hand_to_hand, apart.dot(apart)) : hand_to_hand;
  }
  add(2 / (1 + 8 * hand_to_hand * unit * unit));
  add(each_lane([&](int lane) { return static_cast<float>(other(lane).is_person); }));
  add.write([&](int lane) { return pairs[lane].features; });
}

}  // namespace

[[gnu::flatten]] void write_keypoint_features(const Motion& motion, Point origin, float scale,
                                              float* out) {
  const Quad unit = splat(1 / scale);
  const Keypoint* const all = motion.keypoints.data();
  for (int first = 0, last = static_cast<int>(motion.keypoints.size()) - 1; first <= last;
       first += 4) {
    // Spare lanes repeat the last.
    const auto index = [&](int lane) { return std::min(first + lane, last); };
    const Keypoints four([&](int lane) -> const Keypoint& { return all[index(lane)]; });
    Columns<kKeypointFeatures> add;
    add((four.position - Points{splat(origin.x), splat(origin.y)}) * (kPlace * unit * four.known));
    add(four.velocity * (kVelocity * unit));
    add(four.recent_move * (kRecent * unit));
    add(four.settled_move * (kSettled * unit));
    add(four.velocity.length() * (kVelocity * unit));
    add(four.validity());
    add.write([&](int lane) { return out + index(lane) * kKeypointFeatures; });
  }
}

float pair_distance(const Motion& subject, const Motion& other) {
  const auto everywhere = [](Point point) { return Points{splat(point.x), splat(point.y)}; };
  const Points apart = outside({subject.reach_x, subject.reach_y}, everywhere(other.low.position),
                               everywhere(other.high.position));
  const Quad gaps = apart.dot(apart);
  const float nearest = std::sqrt(smaller(smaller(gaps[0], gaps[1]), smaller(gaps[2], gaps[3])));
  // Centres break the tie between boxes that are both touched, so that order never matters.
  return (nearest + 0.02f * (subject.origin - other.origin).length()) / subject.scale;
}

void write_pair_features(const Pair* pairs, int count) {
  for (int first = 0; first < count; first += 4) {
    const auto pair = [&](int lane) { return pairs[std::min(first + lane, count - 1)]; };
    const Pair four[] = {pair(0), pair(1), pair(2), pair(3)};
    write_four_pairs(four);
  }
}

}  // namespace geovis
