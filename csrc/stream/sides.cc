#include "stream/sides.h"

#include <algorithm>

namespace geovis {
namespace {

constexpr float kLongestGap = 0.35f;  // seconds: in more, a stride mirrors the limbs
// How far the span from right to left can really change, in torsos: by jitter, by each second, and
// for limbs by each torso that the body travels, since they swing with its steps.
constexpr float kJitter = 0.2f, kTurning = 4, kReaching = 2, kStriding = 4;
constexpr float kClearLead = 3;    // of the swapped reading, in squared distance
constexpr float kLongestSwap = 1;  // seconds

enum class Reading { kStraight, kDoubtful, kSwapped };

Reading read_sides(const Body& body, Pose before, Pose now, float torso, float seconds) {
  if (seconds > kLongestGap) return Reading::kStraight;
  float straight = 0, crossed = 0, most_on_trunk = 0, most_on_limbs = 0;
  Point travel;
  int count = 0;
  for (auto [left, right, on_trunk] : body.twins) {
    const Point span = now[left] - now[right], old_span = before[left] - before[right];
    const float change = (span - old_span).squared();
    if (!(change >= 0)) continue;
    straight += change;
    crossed += (span + old_span).squared();
    float& most = on_trunk ? most_on_trunk : most_on_limbs;
    most = std::max(most, change);
    travel += now[left] + now[right] - before[left] - before[right];
    ++count;
  }
  if (straight <= crossed) return Reading::kStraight;
  const float on_trunk = torso * (kJitter + kTurning * seconds);
  const float on_limbs =
      torso * (kJitter + kReaching * seconds) + kStriding * travel.length() / (2 * count);
  const bool impossible =
      most_on_trunk > on_trunk * on_trunk || most_on_limbs > on_limbs * on_limbs;
  return impossible && straight > kClearLead * crossed ? Reading::kSwapped : Reading::kDoubtful;
}

void swap_sides(const Body& body, Pose pose) {
  for (auto [left, right, on_trunk] : body.twins) {
    std::swap(pose.x[left], pose.x[right]);
    std::swap(pose.y()[left], pose.y()[right]);
  }
}

void swap_sides(const Body& body, JointMotion motion) {
  for (auto [left, right, on_trunk] : body.twins) {
    if (std::max(left, right) >= body.roles.joints) continue;
    for (int plane = 0; plane < JointMotion::kPlanes; ++plane)
      std::swap(motion.values[plane * motion.width + left],
                motion.values[plane * motion.width + right]);
  }
}

}  // namespace

void Sides::keep(float seconds) {
  trust_ = std::min(trust_ + seconds, kLongestSwap);
  in_doubt_ = false;
}

void Sides::reconcile(const Body& body, Pose before, Pose now, JointMotion past, float torso,
                      float seconds) {
  const Reading reading = read_sides(body, before, now, torso, seconds);
  // A swap right after a doubtful frame is most likely the way back.
  if (reading != Reading::kSwapped || in_doubt_) {
    keep(seconds);
    in_doubt_ = reading == Reading::kDoubtful;
  } else if ((trust_ -= seconds) >= 0) {
    swap_sides(body, now);
  } else {
    // The estimator is right more often than not, so if it insists, it is our past that is swapped.
    trust_ = 0;
    swap_sides(body, before);
    swap_sides(body, past);
  }
}

}  // namespace geovis
