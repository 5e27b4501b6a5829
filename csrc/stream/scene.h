// The entities present at one step, and the rows that they become. It is scratch for any stream.
#pragma once

#include "stream/batch.h"
#include "stream/body.h"

namespace geovis {

class Scene {
 public:
  // What a step needs of its stream.
  struct Setting {
    const FeatureSpec& spec;
    const Kernels& kernels;
    const Body& body;
    Point picture;
    bool lets_objects_rest;
    size_t state_bytes;
  };

  void begin(size_t most_members);
  // People come first. Zones are among the objects.
  void add(Track& track, Pose pose, int64_t step, float torso) {
    const int64_t elapsed =
        track.last_step == kNoStep ? 1 : std::min<int64_t>(step - track.last_step, 1000);
    track.last_step = step;
    tracks_[size_] = &track;
    members_[size_++] = {&track.motion, pose, static_cast<int>(elapsed), torso};
  }
  void end_people() { people_ = size_; }
  bool empty() const { return size_ == 0; }

  // Moves each member, finds its nearest neighbours, and appends its features.
  void step(const Setting& setting, int64_t step, double time, Batch& batch);

  // For the stream: a frame's keypoints, its poses, and the rows that have one.
  Buffer<float> marked, located;
  Buffer<int> usable_rows;

 private:
  void drop_resting_objects(double rate);
  void append_rows(const Setting& setting, int first, int count, int64_t step, double time,
                   Rows& rows);
  void link(const FeatureSpec& spec, const Kernels& kernels, Batch& batch);

  int size_ = 0, people_ = 0;
  Buffer<Track*> tracks_;
  Buffer<Member> members_;
  Buffer<Outline> outlines_;
  Buffer<int32_t> slots_;
  Buffer<Pair> pairs_;
  Buffer<std::pair<const float*, float*>> repeats_;  // pair features, and their second place
};

}  // namespace geovis
