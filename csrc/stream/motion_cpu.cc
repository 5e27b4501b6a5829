#include "stream/lanes.h"
#include "stream/motion.h"

namespace geovis {
namespace {

constexpr float kRecentRate = 0.25f, kSettledRate = 0.04f;
constexpr int kLongestHold = 10;  // steps for which a lost joint moves along with the body
constexpr float kLeastScale = 1e-3f;

GEOVIS_INLINE Quad low_halves(Quad a, Quad b) { return shuffled<0, 1, 4, 5>(a, b); }
GEOVIS_INLINE Quad high_halves(Quad a, Quad b) { return shuffled<2, 3, 6, 7>(a, b); }
GEOVIS_INLINE Quad quad_of(Point a, Point b) { return Quad{a.x, a.y, b.x, b.y}; }
GEOVIS_INLINE Point first_of(Quad quad) { return {quad[0], quad[1]}; }
GEOVIS_INLINE float validity_at(float age) { return 0.5f * ((age > 0) + (age == 1)); }

// Each place picks its new value from its neighbours', since a search would mispredict its end.
GEOVIS_INLINE void add(RunningMedian& median, float value) {
  constexpr int kLength = RunningMedian::kLength;
  const float oldest = median.arrived[median.next], *sorted = median.sorted;
  Vector next[(kLength + 1) / kLanes];
  const auto without_oldest = [&](int i) {
    return load(sorted + i) < oldest ? load(sorted + i) : load(sorted + i + 1);
  };
  for (int i = 1; i <= kLength; i += kLanes)
    next[i / kLanes] = larger(without_oldest(i - 1), smaller(without_oldest(i), splat(value)));
  for (int i = 1; i <= kLength; i += kLanes) store(median.sorted + i, next[i / kLanes]);
  median.arrived[median.next] = value;
  median.next = median.next + 1 < kLength ? median.next + 1 : 0;
  median.count = smaller(median.count + 1, kLength);
}

GEOVIS_INLINE void move_joints(const Member& person, const JointRoles& roles) {
  const JointMotion joints = person.motion->body.joints;
  Point shift;
  int followed = 0;
  for (int a = 0; a < roles.anchor_count; ++a) {
    const int anchor = roles.anchors[a];
    const Point move = person.pose[anchor] - joints.position()[anchor];
    const bool follows = (joints.ages()[anchor] == 1) & move.visible();
    shift += Point{follows ? move.x : 0, follows ? move.y : 0};
    followed += follows;
  }
  shift = shift * (1.f / larger(followed, 1));

  const float elapsed = person.elapsed;
  for (int j = 0; j < roles.joints; j += kLanes) {
    const Points sighted = load(person.pose, j), before = load(joints.position(), j), none{};
    const Vector age = load(joints.ages() + j), later = age + elapsed;
    const IntVector seen = sighted.x == sighted.x;
    const IntVector goes_on = (age > 0) & (seen | (later <= kLongestHold + 1));
    const Points position = either(seen, sighted, either(goes_on, before + splat(shift), none));
    const Points velocity = either(seen, position - before, splat(shift)) *
                            (1 / (seen & goes_on ? later - 1 : splat(elapsed)));
    const auto average = [&](Pose mean, float rate) {
      const Points old = load(mean, j);
      store(mean, j, either(goes_on, old + (position - old) * rate, position));
    };
    store(joints.position(), j, position);
    store(joints.velocity(), j, either(goes_on, velocity, none));
    average(joints.recent(), kRecentRate);
    average(joints.settled(), kSettledRate);
    store(joints.ages() + j, seen ? splat(1) : goes_on ? later : Vector{});
  }
}

// The mean of some joints, of which the unknown ones add nothing.
struct Centre {
  GEOVIS_INLINE void add(JointMotion joints, int j) {
    now += quad_of(joints.position()[j], joints.velocity()[j]);
    means += quad_of(joints.recent()[j], joints.settled()[j]);
    count += joints.ages()[j] > 0;
    seen |= joints.ages()[j] == 1;
  }

  Quad now{}, means{};
  int count = 0;
  bool seen = false;
};

// Stands in for the torso length of a skeleton with no known bone, such as a hand.
float spread(JointMotion motion, int joints, Point centre) {
  float sum = 0;
  int count = 0;
  for (int j = 0; j < joints; ++j) {
    if (motion.ages()[j] != 1) continue;
    sum += (motion.position()[j] - centre).squared();
    ++count;
  }
  return count > 1 ? 2 * __builtin_sqrtf(sum / count) : 0;
}

// Fills in what follows from the box and from the probes.
GEOVIS_INLINE void complete(Outline& out, const BoxMotion& box, Point origin, float scale,
                            float reach) {
  const Quad moves = box.position - box.recent, settled = box.position - box.settled;
  out.box = box.position;
  out.drift = (low_halves(box.velocity, moves) + high_halves(box.velocity, moves)) * 0.5f;
  out.change = high_halves(settled, moves) + low_halves(settled, -moves);

  const Quad hands = low_halves(out.probes[0], out.probes[1]);
  const Quad rest = low_halves(out.probes[2], quad_of(origin, origin));
  const auto known = out.validity > 0;
  out.hands = shuffled<0, 0, 1, 1>(out.validity, out.validity) > 0 ? hands : kInfinity - Quad{};
  out.reach_x = known ? shuffled<0, 2, 4, 6>(hands, rest) : origin.x - Quad{};
  out.reach_y = known ? shuffled<1, 3, 5, 7>(hands, rest) : origin.y - Quad{};

  const Quad x = out.reach_x - origin.x, y = out.reach_y - origin.y, far = x * x + y * y;
  const float diagonal = first_of(high_halves(out.box, out.box) - out.box).squared();
  const float extent = larger(larger(diagonal, far[0]), larger(far[1], far[2]));
  out.origin = Quad{origin.x, origin.y, scale, __builtin_sqrtf(extent) + reach * scale};
}

GEOVIS_INLINE void outline_person(const Member& person, const JointRoles& roles, float usual_scale,
                                  float reach, Outline& out) {
  Motion& motion = *person.motion;
  const JointMotion joints = motion.body.joints;
  Centre centre;
  for (int a = 0; a < roles.anchor_count; ++a) centre.add(joints, roles.anchors[a]);
  if (centre.count == 0) {
    for (int j = 0; j < roles.joints; ++j) centre.add(joints, j);
  }
  const float share = 1.f / larger(centre.count, 1);
  const Quad now = centre.now * share, means = centre.means * share;
  const Point origin = first_of(now);

  RunningMedian& torso = *motion.body.torso;
  const float measured = roles.has_bones ? person.torso : spread(joints, roles.joints, origin);
  if (measured > kLeastScale) add(torso, measured);
  motion.scale = torso.count ? torso.sorted[1 + torso.count / 2] : usual_scale;
  motion.drift = first_of(now - means);

  const int* probes = roles.probes;
  for (int p = 0; p < 3; ++p)
    out.probes[p] = quad_of(joints.position()[probes[p]], joints.velocity()[probes[p]]);
  out.hand_moves = low_halves(out.probes[0], out.probes[1]) -
                   quad_of(joints.recent()[probes[0]], joints.recent()[probes[1]]);
  const Quad ages{joints.ages()[probes[0]], joints.ages()[probes[1]], joints.ages()[probes[2]]};
  out.validity = ages > 1 ? 0.5f - Quad{} : ages;
  out.flags = Quad{static_cast<float>(centre.seen), 1};
  const Quad trunk = Quad{-0.35f, -0.6f, 0.35f, 1} * motion.scale;
  complete(out,
           {low_halves(now, now) + trunk, high_halves(now, now), low_halves(means, means) + trunk,
            high_halves(means, means) + trunk},
           origin, motion.scale, reach);
}

GEOVIS_INLINE void move_box(const Member& object) {
  Motion& motion = *object.motion;
  BoxMotion& box = motion.box;
  if (object.pose.x) {
    const Quad corners = quad_of(object.pose[0], object.pose[1]);
    if (motion.age == 0) box = {corners, Quad{}, corners, corners};
    box.velocity = (corners - box.position) * (1.f / larger(object.elapsed + motion.age - 1, 1));
    box.position = corners;
    motion.age = 1;
  } else {
    box.velocity = Quad{};
    motion.age += object.elapsed;
  }
  box.recent += (box.position - box.recent) * kRecentRate;
  box.settled += (box.position - box.settled) * kSettledRate;
}

GEOVIS_INLINE void outline_object(Motion& motion, float reach, Outline& out) {
  const BoxMotion& box = motion.box;
  const Quad centre =
      (low_halves(box.position, box.velocity) + high_halves(box.position, box.velocity)) * 0.5f;
  const Quad recent = (box.recent + shuffled<2, 3, 0, 1>(box.recent, box.recent)) * 0.5f;
  const Point size = first_of(high_halves(box.position, box.position) - box.position);
  motion.scale = larger((size.x + size.y) / 2, kLeastScale);
  motion.drift = first_of(centre - recent);

  const Quad ends{0, -size.y / 2, 0, size.y / 2};
  out.probes[0] = centre + low_halves(ends, Quad{});
  out.probes[1] = centre + high_halves(ends, Quad{});
  out.probes[2] = centre;
  out.hand_moves = low_halves(out.probes[0], out.probes[1]) - (recent + ends);
  out.validity = Quad{1, 1, 1, 0} * validity_at(motion.age);
  out.flags = Quad{static_cast<float>(motion.age == 1), 0};
  complete(out, box, first_of(centre), motion.scale, reach);
}

}  // namespace

// In two passes each, so that a value is read well after the vector that holds it was written.
template <>
void step_people<Isa::GEOVIS_ISA>(const Member* people, int count, const JointRoles& roles,
                                  float usual_scale, float reach, Outline* outlines) {
  for (int p = 0; p < count; ++p) move_joints(people[p], roles);
  for (int p = 0; p < count; ++p) outline_person(people[p], roles, usual_scale, reach, outlines[p]);
}

template <>
void step_objects<Isa::GEOVIS_ISA>(const Member* objects, int count, float reach,
                                   Outline* outlines) {
  for (int o = 0; o < count; ++o) move_box(objects[o]);
  for (int o = 0; o < count; ++o) outline_object(*objects[o].motion, reach, outlines[o]);
}

}  // namespace geovis
