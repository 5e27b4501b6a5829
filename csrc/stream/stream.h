// One camera: takes frames at any rate, and appends rows at the model's rate to a batch.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "stream/checkup.h"
#include "stream/frame_check.h"
#include "stream/roster.h"
#include "stream/scene.h"

namespace geovis {

struct Camera {
  std::shared_ptr<const Body> body;
  Point size;
  std::vector<std::pair<std::string, std::array<float, 4>>> zones;  // in fractions of the picture
  int rotate;  // degrees clockwise that turn the picture upright: 0, 90, 180 or 270
};

// A frame after a gap brings many steps. Whenever they come to `rows`, `run` empties the batch.
struct Overflow {
  int rows = 0;
  std::function<void()> run;
};

class Stream {
 public:
  // What it borrows, all of which must outlive it.
  struct Context {
    const FeatureSpec& features;
    const Kernels& kernels;
    Arena& arena;
    // Null for a kind that gets no labels. With none for people, it only makes features to train
    // on: each id then has a track of its own, and each object its rows.
    const Decoder *people, *objects;
    bool live;
    double overhang = 0;  // seconds by which a person's last segment outlasts their last sighting
  };

  Stream(const Context& context, const Camera& camera);
  Stream(const Stream&) = delete;

  void check(const Frame& frame) const;
  // `frame` must have passed `check`. The batch's rows refer to this stream's tracks.
  void take(const Frame& frame, Scene& scene, Batch& batch, const Overflow& overflow = {});
  // Asks for its tracks' memory ahead of `take`: with hundreds of streams, it has left the cache.
  void fetch_slots() const;
  // Ends every track.
  void close();
  // Makes final what has fallen due, and frees departed tracks. Rows before the step `decoded` have
  // been decoded, and those before `dropped` have left the batch.
  void settle(int64_t decoded = kAllSteps, int64_t dropped = kAllSteps);

  double time() const { return time_; }
  // Of a live stream: each start and end of a person's segment before this time is in the news.
  double settled() const { return settled_; }
  int64_t next_step() const { return next_step_; }
  int64_t untracked() const { return untracked_; }
  bool labels_objects() const { return context_.objects; }
  const Roster& people() const { return people_; }
  const Roster& objects() const { return objects_; }
  const Checkup& checkup() const { return checkup_; }

  News news;

 private:
  Track::Owned make_track(const Id& id, const TrackShape& shape, double time);
  void set_name(Track& track, const std::string& name) const;
  void turn_upright(Pose pose, int points) const;
  void set_corners(const float* box, Pose corners) const;
  void record(Track& track, const Sightings& seen, int row, int appearance, double time);
  void sight_people(const Sightings& people, double time, Scene& scene);
  void sight_objects(const Sightings& objects, double time);
  bool follow(Track& person, Pose pose, double time) const;
  void expire(Roster& roster, double time, double memory);
  template <class Predicate>
  void depart(Roster& roster, Predicate leaves);

  Pose resample(const Track& track, double at, float* room) const;
  void run_step(int64_t step, double at, Scene& scene, Batch& batch);

  const Context context_;
  Roster people_, objects_;
  std::vector<Track::Owned> zones_;
  double first_time_ = 0, time_ = kNever, time_before_ = kNever, settled_ = kNever;
  int64_t next_step_ = 0, frames_ = 0, untracked_ = 0;
  bool closed_ = false;

  const std::shared_ptr<const Body> body_;
  const int rotate_;
  const Point size_;  // once it is upright
  FrameCheck check_;
  Checkup checkup_;
  const TrackShape person_shape_, object_shape_;
  const size_t person_bytes_ = Track::bytes(person_shape_),
               object_bytes_ = Track::bytes(object_shape_);
};

}  // namespace geovis
