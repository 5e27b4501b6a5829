#include "stream/checkup.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "stream/rules.h"

namespace geovis {
namespace {

constexpr double kLeastRows = 10, kLeastIntervals = 10, kLeastSeconds = 8,
                 kLeastWaypoints = 8;  // of evidence
constexpr double kRememberedIntervals = 100, kRememberedSeconds = 600;
constexpr double kSlowInterval = 0.4;   // seconds
constexpr double kFastestCamera = 125;  // frames a second
constexpr float kRoaming = 3;           // torsos: further than a fall carries anyone
constexpr float kSmallMove = 0.3f;      // torsos: the most that a joint moves between video frames

template <class... Counts>
void halve(Counts&... counts) {
  ((counts /= 2), ...);
}

}  // namespace

void Checkup::skip(const Sightings& people, int row, int keypoints) {
  if (!people.ids[row].tracked()) return void(++untracked_);
  const float* values = people.row(row);
  bool placed = false;
  for (int k = 0; k < people.width && people.width == 3 * keypoints; k += 3)
    placed |= std::abs(values[k]) + std::abs(values[k + 1]) > 0 && values[k + 2] == values[k + 2];
  if (!placed) return;
  ++doubtful_;
  examine_third_values(people, row, keypoints);
}

void Checkup::examine(const Sightings& people, int row, int count, const Body& body, Track& person,
                      Pose pose, double time, double time_before) {
  usable_ += count;
  examine_third_values(people, row, body.keypoints);
  if (std::exchange(last_time_, time) != time_before || time_before == kNever) return;
  const double seconds = time - time_before;
  examine_interval(person, pose, body.roles, seconds);
  if (const Point up = body.upwards(pose); up.visible() && person.last_step != kNoStep)
    examine_stance(person, up, pose[body.spines[0].first], count, std::min(seconds, 1.));
}

// Some estimators mark a missing joint with one negative value, or dip just under 0. Depth varies.
void Checkup::examine_third_values(const Sightings& people, int row, int keypoints) {
  if (people.width != 3 * keypoints) return;
  const float* values = people.row(row);
  int negative = 0, positive = 0;
  float least = 0, most = -kInfinity;
  for (int k = 2; k < people.width; k += 3) {
    positive += values[k] >= 0;
    if (!(values[k] < -0.02f)) continue;
    ++negative;
    least = std::min(least, values[k]), most = std::max(most, values[k]);
  }
  ++examined_;
  signed_ += 4 * negative >= keypoints && (least < most || !positive);
}

void Checkup::examine_interval(Track& person, Pose pose, const JointRoles& roles, double seconds) {
  if (forgets_ && intervals_ >= kRememberedIntervals)
    halve(intervals_, slow_, lost_, strangers_, whole_, slow_seconds_);
  ++intervals_;
  strangers_ += person.latest.time == kNever;
  if (seconds <= kSlowInterval) return;
  ++slow_;
  slow_seconds_ += std::min(seconds, 1e3);
  lost_ += seconds > rules::kPersonMemory + rules::kTimeTolerance;
  if (seconds != std::floor(seconds)) return;
  ++whole_;
  if (person.previous.time != kNever && person.last_step != kNoStep)
    examine_whole_interval(person, pose, roles);
}

// Between the frames of a video, joints move a little and then go on the same way, and a walker
// creeps. From one second to the next, joints move far or at random, and a walker strides.
void Checkup::examine_whole_interval(Track& person, Pose pose, const JointRoles& roles) {
  const float unit = 1 / person.motion.scale;
  const Point place = pose[roles.anchors[0]];
  const float step = (place - person.latest.pose[roles.anchors[0]]).length() * unit;
  if (!person.waypoint.visible()) person.waypoint = place;
  if (step >= 0 && (place - person.waypoint).length() * unit > 1) {
    person.waypoint = place;
    ++waypoints_;
    crept_ += step < kSmallMove;
  }
  for (int j = 0; j < roles.joints; ++j) {
    const Point move = (pose[j] - person.latest.pose[j]) * unit;
    const Point earlier = (person.latest.pose[j] - person.previous.pose[j]) * unit;
    if (!(move + earlier).visible()) continue;
    moved_ += (move.squared() + earlier.squared()) / 2;
    if (std::max(move.squared(), earlier.squared()) < kSmallMove * kSmallMove)
      moved_on_ += move.dot(earlier);
  }
  ++moves_;
}

void Checkup::examine_stance(Track& person, Point up, Point place, int count, double seconds) {
  const int stance = std::abs(up.x) > std::abs(up.y) ? (up.x < 0 ? 1 : 3) : up.y > 0 ? 2 : 0;
  if (std::exchange(person.stance, stance) != stance || !person.stance_origin.visible())
    person.stance_origin = place;
  if (forgets_ && stances_[stance] > kRememberedSeconds) {
    for (int s = 0; s < 4; ++s) halve(stances_[s], lively_[s]);
  }
  stances_[stance] += seconds;
  const float roaming = kRoaming * person.motion.scale;
  if (count > 1 || (place - person.stance_origin).squared() > roaming * roaming)
    lively_[stance] += seconds;
}

int Checkup::commonest_stance() const {
  return static_cast<int>(std::max_element(stances_.begin(), stances_.end()) - stances_.begin());
}

Problem Checkup::problem() const {
  if (examined_ >= kLeastRows && signed_ > 0.5 * examined_) return Problem::kDepth;
  if (const double skipped = untracked_ + doubtful_;
      skipped >= kLeastRows && usable_ < 0.02 * skipped)
    return untracked_ > doubtful_ ? Problem::kNoIds : Problem::kNoConfidence;
  const bool slow = intervals_ >= kLeastIntervals && slow_ > 0.8 * intervals_;
  if (slow && lost_ > 0.8 * intervals_) return Problem::kLongGaps;
  if (intervals_ >= kLeastIntervals && strangers_ > 0.9 * intervals_) return Problem::kFleetingIds;
  const bool smooth = moves_ >= 4 * kLeastIntervals && moved_ > 0.1 && moved_on_ > 0.6 * moved_;
  const bool creeping = waypoints_ >= kLeastWaypoints && crept_ > 0.6 * waypoints_;
  if (slow && whole_ == intervals_ && (smooth || creeping)) return Problem::kFrameNumbers;
  if (const int stance = commonest_stance(); stance != 0) {
    const double own = stances_[stance];
    const double all = stances_[0] + stances_[1] + stances_[2] + stances_[3];
    if (own >= kLeastSeconds && own > 0.7 * all && stances_[0] < 0.05 * all &&
        (lively_[stance] >= 1 || stance == 2))
      return Problem::kTurned;
  }
  return slow ? Problem::kSlow : Problem::kNone;
}

std::string Checkup::explain(Problem problem) const {
  const double interval = slow_seconds_ / std::max(slow_, 1.);
  std::ostringstream text;
  text.precision(3);
  switch (problem) {
    case Problem::kNone:
      break;
    case Problem::kDepth:
      text << "the third value of the keypoints is often negative, so it is no confidence. Is it z?"
              " Give only x and y, or a confidence from 0 to 1.";
      break;
    case Problem::kNoIds:
      text << "people have no track ids (they are None or -1), so they are skipped. Switch on the"
              " tracker that gives them their ids.";
      break;
    case Problem::kNoConfidence:
      text << "people's joints all have a confidence under " << rules::kLeastConfidence
           << ", so they count as missing. If that is high for your pose estimator, scale its"
              " confidences, or give only x and y.";
      break;
    case Problem::kLongGaps:
      text << "frames are about " << interval << " s apart, and a person is forgotten after "
           << rules::kPersonMemory << " s. Times must be in seconds: are they "
           << (interval >= 1000 / kFastestCamera ? "in milliseconds?" : "frame numbers?");
      break;
    case Problem::kFleetingIds:
      text << "people have new ids in every frame, so nobody can be followed. Give a tracker's "
              "ids, and not those of detections.";
      break;
    case Problem::kFrameNumbers:
      text << "times are whole numbers, and people move as little between them as between the"
              " frames of a video. Times must be in seconds: divide frame numbers by the frame "
              "rate.";
      break;
    case Problem::kTurned:
      text << "everybody is " << (commonest_stance() == 2 ? "upside down" : "sideways")
           << ", so labels will be wrong. If the camera is mounted so, set rotate to "
           << (rotate_ + 90 * commonest_stance()) % 360 << ".";
      break;
    case Problem::kSlow:
      text << "the frame rate is about " << 1 / interval << " a second, at which walking and short"
           << " actions are missed. Give 5 frames a second or more"
           << (whole_ == intervals_ ? ", with times in seconds and not frame numbers." : ".");
  }
  return text.str();
}

}  // namespace geovis
