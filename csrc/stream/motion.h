// How one entity's keypoints have moved, step by step.
#pragma once

#include <array>
#include <vector>

#include "ops/quad.h"
#include "stream/body.h"

namespace geovis {

// The features read each of the first two lines as one vector.
struct Keypoint {
  Point position, velocity;  // pixels, and pixels a step
  Point recent, settled;     // where it was, averaged over about 4 and 25 steps
  int missed = -1;           // steps since it was seen; -1 if its place is unknown

  bool known() const { return missed >= 0; }
};

class RunningMedian {
 public:
  RunningMedian();

  void add(float value);
  bool empty() const { return count_ == 0; }
  float value() const { return sorted_[1 + count_ / 2]; }

 private:
  static constexpr int kLength = 31;
  // Infinity fills the places that have no value yet, and stands on either side of the sorted ones.
  std::array<float, kLength> arrived_;
  std::array<float, kLength + 3> sorted_;
  int count_ = 0, next_ = 0;
};

struct Motion {
  bool is_person = false;
  std::vector<Keypoint> keypoints;
  Point origin;
  float scale = 0;  // pixels in a person's torso, or in an object's mean side

  // What the entity reaches with: hands and head, or an object's top, bottom and centre.
  std::array<Keypoint, 3> probes;
  // The probes again and the origin, for vector code. The origin stands in for an unknown probe.
  Quad reach_x{}, reach_y{};
  // What others reach for: the corners of a person's trunk, or of the box.
  Keypoint low, high;

  // `elapsed` steps have passed since the last call. `usual_scale` serves until one is measured.
  void step_person(const Point* located, const Body& body, int elapsed, float usual_scale);
  // `corners` is null while the object is hidden.
  void step_object(const Point* corners, int elapsed);

 private:
  void gather_reach();

  RunningMedian torso_;
};

}  // namespace geovis
