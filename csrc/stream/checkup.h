// Why frames that are each well formed give no labels, or wrong ones.
#pragma once

#include <array>
#include <string>

#include "stream/body.h"
#include "stream/frame.h"
#include "stream/track.h"

namespace geovis {

// The first that holds is told.
enum class Problem {
  kNone,
  kDepth,
  kNoIds,
  kNoConfidence,
  kLongGaps,
  kFleetingIds,
  kFrameNumbers,
  kTurned,
  kSlow
};

class Checkup {
 public:
  // A live stream `forgets`, so that a problem can come and go. `rotate` is already applied.
  Checkup(bool forgets, int rotate) : forgets_(forgets), rotate_(rotate) {}

  // A row that has no id, or no visible joint.
  void skip(const Sightings& people, int row, int keypoints);
  // A frame with `count` usable people, one of whom is examined before `pose` is recorded.
  void examine(const Sightings& people, int row, int count, const Body& body, Track& person,
               Pose pose, double time, double time_before);

  Problem problem() const;
  std::string explain(Problem problem) const;
  // True if no label is to be trusted.
  static bool fatal(Problem p) { return p == Problem::kDepth || p == Problem::kFrameNumbers; }

 private:
  void examine_third_values(const Sightings& people, int row, int keypoints);
  void examine_interval(Track& person, Pose pose, const JointRoles& roles, double seconds);
  void examine_whole_interval(Track& person, Pose pose, const JointRoles& roles);
  void examine_stance(Track& person, Point up, Point place, int count, double seconds);
  int commonest_stance() const;

  const bool forgets_;
  const int rotate_;
  double last_time_ = kNever;  // of a frame with usable people
  double usable_ = 0, untracked_ = 0, doubtful_ = 0, examined_ = 0, signed_ = 0;  // rows
  double intervals_ = 0, slow_ = 0, lost_ = 0, strangers_ = 0, whole_ = 0, slow_seconds_ = 0;
  double moved_ = 0, moved_on_ = 0, moves_ = 0, waypoints_ = 0, crept_ = 0;  // in whole intervals
  // Seconds, by the quarter turns that would set a person upright; and those of more than one body
  // at rest.
  std::array<double, 4> stances_{}, lively_{};
};

}  // namespace geovis
