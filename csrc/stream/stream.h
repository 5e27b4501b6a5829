// One camera: takes frames at any rate, and appends rows at the model's rate to a batch.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "stream/frame_check.h"
#include "stream/scene.h"
#include "stream/track_table.h"

namespace geovis {

struct Camera {
  Body body;
  Point size;
  std::vector<std::pair<std::string, std::array<float, 4>>> zones;  // in fractions of the picture
};

// A frame after a gap brings many steps. Whenever they come to `rows`, `run` empties the batch.
struct Overflow {
  int rows = 0;
  std::function<void()> run;
};

struct NamedGuess {
  SharedId id;
  Guess guess;
};

class Stream {
 public:
  // The specs must outlive the stream. Without `decoding` it only makes features.
  Stream(const FeatureSpec& features, const DecodingSpec* decoding, Camera camera);
  Stream(const Stream&) = delete;

  void check(const Frame& frame) const;
  // `frame` must have passed `check`.
  void take(const Frame& frame, Batch& batch, const Overflow& overflow = {});
  // Asks for the tracks' memory, or with `contents` for what they point to.
  void prefetch_tracks(bool contents) const;
  // Ends every track.
  void close();
  // Call once rows are decoded: makes final what has fallen due, and ends departed tracks.
  void settle();
  // Fills `guesses`. Call it after `settle`, while the tracks are still in the cache.
  void take_guesses();

  double time() const { return time_; }
  int64_t next_step() const { return next_step_; }
  int64_t untracked() const { return untracked_; }

  News news;
  std::array<std::vector<NamedGuess>, 2> guesses;  // of people, then of objects

 private:
  SharedTrack make_track(const Id& id, bool is_person, double time);
  void set_name(Track& track, const std::string& name) const;
  void record(TrackTable& table, const Sightings& seen, int row, double time);
  void sight_people(const Sightings& people, double time);
  void sight_objects(const Sightings& objects, double time);
  bool jumped(const Track& person, double time) const;
  void expire(TrackTable& table, double time, double memory);
  template <class Predicate>
  void depart(TrackTable& table, Predicate leaves);

  const Point* resample(const Track& track, double at);
  void run_step(int64_t step, double at, Batch& batch);

  const FeatureSpec& features_;
  const DecodingSpec* decoding_;
  const Camera camera_;
  FrameCheck check_;

  TrackTable people_, objects_;
  std::vector<SharedTrack> zones_, departed_;
  double first_time_ = 0, time_ = FrameCheck::kBeforeFirstFrame, time_before_ = time_;
  int64_t next_step_ = 0, untracked_ = 0;
  bool closed_ = false;

  std::vector<Point> points_;  // scratch, as is the scene
  Scene scene_;
};

}  // namespace geovis
