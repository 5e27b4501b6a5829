#include "stream/features.h"
#include "stream/lanes.h"

namespace geovis {
namespace {

// Gains that bring each kind of value to about unit size.
constexpr float kPlace = 1.5f, kGap = 3, kVelocity = 10, kRecent = 4, kSettled = 2;

// Bounds every value, so that a tracker's glitch cannot swamp the network.
template <class Floats>
GEOVIS_INLINE Floats compress(Floats values) {
  return values / (1 + 0.25f * magnitude(values));
}

// The features of a keypoint or a pair in each lane.
template <int kFeatures>
class Columns {
 public:
  GEOVIS_INLINE void operator()(Vector value) { values_[count_++] = compress(value); }
  GEOVIS_INLINE void operator()(Points value) { (*this)(value.x), (*this)(value.y); }

  template <class RowOf>
  GEOVIS_INLINE void write(int rows, RowOf row_of) {
    GEOVIS_UNROLL
    for (int next = 0; next < kFeatures; next += 4) {
      const int first = smaller(next, kFeatures - 4);
      const Vector* four = values_ + first;
      scatter({four[0], four[1], four[2], four[3]}, rows,
              [&](int lane) { return row_of(lane) + first; });
    }
  }

 private:
  Vector values_[kFeatures];
  int count_ = 0;
};

struct Probes {
  Points position, velocity;
  Vector validity;

  GEOVIS_INLINE Vector known() const { return validity > 0 ? splat(1) : Vector{}; }
};

GEOVIS_INLINE Probes either(IntVector first, const Probes& a, const Probes& b) {
  return {either(first, a.position, b.position), either(first, a.velocity, b.velocity),
          first ? a.validity : b.validity};
}

struct TwoPoints {
  GEOVIS_INLINE TwoPoints(FourVectors four) : first{four.a, four.b}, second{four.c, four.d} {}

  Points first, second;
};

[[gnu::flatten]] void write_vector_of_pairs(const Pair* pairs, int count) {
  const auto subject = [&](Quad Outline::* quad) {
    return gathered([&](int lane) { return pairs[lane].subject->*quad; });
  };
  const auto other = [&](Quad Outline::* quad) {
    return gathered([&](int lane) { return pairs[lane].other->*quad; });
  };
  const auto probes = [&](int p, Vector validity) {
    const TwoPoints both = gathered([&](int lane) { return pairs[lane].subject->probes[p]; });
    return Probes{both.first, both.second, validity};
  };
  const FourVectors origin = subject(&Outline::origin), validity = subject(&Outline::validity);
  const TwoPoints box = other(&Outline::box), moving = other(&Outline::drift);
  const Vector unit = 1 / origin.c;
  const Points low = box.first, high = box.second, centre = (low + high) * 0.5f;
  const Points velocity = moving.first, recent = moving.second;

  // The nearer hand comes first, so that left- and right-handed people look alike.
  const Probes left = probes(0, validity.a), right = probes(1, validity.b);
  const IntVector right_first =
      (left.validity == 0) | ((right.validity > 0) & ((centre - right.position).squared() <
                                                      (centre - left.position).squared()));
  const Probes near = either(right_first, right, left);

  Columns<kPairFeatures> add;
  const auto add_probe = [&](const Probes& probe) {
    const Vector units = probe.known() * unit;
    const Points offset = (centre - probe.position) * units,
                 drift = (velocity - probe.velocity) * units;
    const Vector gap = outside(probe.position, low, high).length() * units;
    add(offset * kPlace);
    add(gap * kGap);
    add(2 * probe.known() / (1 + 8 * gap));
    add(offset.dot(drift) / (offset.length() + 0.05f) * kVelocity);
    add(drift.length() * kVelocity);
    add(probe.validity);
  };
  add_probe(near);
  add_probe(either(right_first, left, right));
  add_probe(probes(2, validity.c));
  add(near.velocity * (kVelocity * unit));
  const TwoPoints moves = subject(&Outline::hand_moves);
  add((recent - either(right_first, moves.second, moves.first)).length() * (kRecent * unit));

  add((centre - Points{origin.a, origin.b}) * (kPlace * unit));
  add((high - low) * (kPlace * unit));
  add(velocity * (kVelocity * unit));
  add(velocity.length() * (kVelocity * unit));
  add(recent * (kRecent * unit));
  const TwoPoints change = other(&Outline::change);
  add(change.first * (0.5f * kSettled * unit));
  add(change.second * (kRecent * unit));
  const FourVectors flags = other(&Outline::flags);
  add(flags.a);

  const TwoPoints hands = other(&Outline::hands);
  const Vector hand_to_hand =
      smaller((hands.first - near.position).squared(), (hands.second - near.position).squared());
  add(near.validity > 0 ? 2 / (1 + 8 * hand_to_hand * unit * unit) : Vector{});
  add(flags.b);
  add.write(count, [&](int lane) { return pairs[lane].features; });
}

}  // namespace

template <>
[[gnu::flatten]] void write_joint_features<Isa::GEOVIS_ISA>(const Member* people,
                                                            const Outline* outlines, int count,
                                                            int joints, const Quad* frame,
                                                            float* out) {
  for (int p = 0; p < count; ++p, out += joints * kKeypointFeatures) {
    const JointMotion motion = people[p].motion->body.joints;
    const Quad origin = frame ? *frame : outlines[p].origin;
    const float unit = 1 / origin[2];
    for (int j = 0; j < joints; j += kLanes) {
      const Points position = load(motion.position(), j), velocity = load(motion.velocity(), j);
      const Vector age = load(motion.ages() + j);
      Columns<kKeypointFeatures> add;
      add((position - splat(Point{origin[0], origin[1]})) *
          (age > 0 ? splat(kPlace * unit) : Vector{}));
      add(velocity * (kVelocity * unit));
      add((position - load(motion.recent(), j)) * (kRecent * unit));
      add((position - load(motion.settled(), j)) * (kSettled * unit));
      add(velocity.length() * (kVelocity * unit));
      add(age > 1 ? splat(0.5f) : age);
      add.write(joints - j, [&](int lane) { return out + (j + lane) * kKeypointFeatures; });
    }
  }
}

template <>
void write_corner_features<Isa::GEOVIS_ISA>(const Member* objects, const Outline* outlines,
                                            int count, const Quad* frame, float* out) {
  for (int o = 0; o < count; ++o, out += 2 * kKeypointFeatures) {
    const BoxMotion& box = objects[o].motion->box;
    const Quad origin = frame ? *frame : outlines[o].origin;
    const float unit = 1 / origin[2], validity = outlines[o].validity[0];
    const Quad place = (box.position - shuffled<0, 1, 0, 1>(origin, origin)) * (kPlace * unit);
    const Quad velocity = box.velocity * (kVelocity * unit), squares = box.velocity * box.velocity;
    const Quad recent = (box.position - box.recent) * (kRecent * unit);
    const Quad settled = (box.position - box.settled) * (kSettled * unit);
    const Quad rest{__builtin_sqrtf(squares[0] + squares[1]) * (kVelocity * unit), validity,
                    __builtin_sqrtf(squares[2] + squares[3]) * (kVelocity * unit), validity};
    const Quad both[] = {shuffled<0, 1, 4, 5>(place, velocity),
                         shuffled<0, 1, 4, 5>(recent, settled), shuffled<0, 1, 6, 7>(rest, place),
                         shuffled<2, 3, 6, 7>(velocity, recent),
                         shuffled<2, 3, 6, 7>(settled, rest)};
    for (int q = 0; q < 5; ++q) {
      const Quad bounded = compress(both[q]);
      std::memcpy(out + 4 * q, &bounded, sizeof bounded);
    }
  }
}

template <>
void write_pair_features<Isa::GEOVIS_ISA>(Pair* pairs, int count) {
  for (int spare = count; spare % kLanes; ++spare) pairs[spare] = pairs[count - 1];
  for (int first = 0; first < count; first += kLanes)
    write_vector_of_pairs(pairs + first, count - first);
}

}  // namespace geovis
