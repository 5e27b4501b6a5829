// Everything that a stream remembers of one person, object or zone. It fills one slot of the arena.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "stream/labeller.h"
#include "stream/sides.h"

namespace geovis {

constexpr double kNever = -std::numeric_limits<double>::infinity();
constexpr int64_t kNoStep = -1, kAllSteps = std::numeric_limits<int64_t>::max();

// What decides the arrays of a track.
struct TrackShape {
  int pose_width;
  int joints_width;  // 0 for an object
  int appearance;
  int zone_slots;
  const Decoder* decoder;  // null if it gets no labels
};

class Track {
 public:
  struct Free {
    void operator()(Track* track) const;
  };
  using Owned = std::unique_ptr<Track, Free>;

  static size_t bytes(const TrackShape& shape);
  static Owned make(Arena& arena, const TrackShape& shape, const Id& id, double time, News& news);

  struct Sample {
    double time;
    Pose pose;
  };

  Motion motion{};
  Sample previous, latest;  // the last two sightings
  int64_t last_step = kNoStep, last_row = kNoStep;
  float* appearance;    // as last seen, with an object's name one-hot at its end
  int32_t* zone_slots;  // the zones in its slots, then the same by distance
  Slot slot{};
  int column = -1;  // in the batch that is being laid out
  int rested = 0;   // an object's steps at rest with nobody near
  Sides sides;
  bool has_state = false;
  bool newcomer = false;     // a person who may yet turn out to be a known one, and has no rows
  bool begins = true;        // its next row is the first under this identity
  bool inheritable = false;  // once it has departed

  // The rows from `step` on belong to whichever identity it has next. The present one ends at
  // `end`.
  void part(int64_t step, double end);
  void observe(int64_t step, double time, const RowScores& scores);
  // Call once its rows are decoded: makes final what has fallen due by `step`.
  void settle(int64_t step);
  Guess guess(bool with_next_label) const;
  // For a settled track with labels: no segment of its will yet start or end before this time.
  double open_since() const {
    return std::min(begins ? first_seen : labeller_->open_since(), latest.time);
  }
  bool waits_on(int64_t step) const { return labeller_ && labeller_->waits_on(step); }

 private:
  struct Parting {
    int64_t step;
    double end;
    Identity who;
  };

  Track(const TrackShape& shape, SlotCutter& cutter);
  void finish_partings(int64_t step);

  // Rows may be decoded long after their frames, when the track has had other identities since.
  std::vector<Parting> partings_;
  News* news_ = nullptr;
  std::optional<Labeller> labeller_;

 public:
  Identity who;
  double first_seen = 0;
  Point stance_origin;  // where a person came to point the way that they do
  int stance = -1;
  Point waypoint{kMissing, kMissing};  // where a person was a torso length ago, or less

 private:
  Arena* arena_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace geovis
