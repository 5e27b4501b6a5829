// How an entity has moved, step by step, and what that shows to its neighbours.
#pragma once

#include "ops/device.h"
#include "ops/quad.h"
#include "stream/point.h"

namespace geovis {

// Both corners of a box, as x1, y1, x2, y2.
struct BoxMotion {
  Quad position, velocity;  // pixels, and pixels a step
  Quad recent, settled;     // where it was, averaged over about 4 and 25 steps
};

// A view of the same for a person, with a joint in each lane. All is 0 for an unknown joint.
struct JointMotion {
  static constexpr int kPlanes = 9;

  float* values;  // (kPlanes, width)
  int width;

  GEOVIS_INLINE Pose position() const { return {values, width}; }
  GEOVIS_INLINE Pose velocity() const { return {values + 2 * width, width}; }
  GEOVIS_INLINE Pose recent() const { return {values + 4 * width, width}; }
  GEOVIS_INLINE Pose settled() const { return {values + 6 * width, width}; }
  // 1 for a joint in sight, and one more for each step since.
  GEOVIS_INLINE float* ages() const { return values + 8 * width; }
};

struct RunningMedian {
  static constexpr int kLength = 31;

  // Infinity fills the places that have no value yet, and stands on either side of the sorted ones.
  float sorted[kLength + 3], arrived[kLength];
  int count, next;
};

struct Motion {
  union {
    BoxMotion box;  // an object's
    struct {
      JointMotion joints;
      RunningMedian* torso;
    } body;
  };
  int age;      // of the box, as a joint's
  float scale;  // pixels in a person's torso, or in an object's mean side
  Point drift;  // of the origin from its recent place: about three steps' movement
};

// An entity at one step, in quads, which is how vector code gathers them.
struct Outline {
  // What it reaches with: hands and head, or an object's top, bottom and centre.
  Quad probes[3];         // position and velocity
  Quad hand_moves;        // the recent move of the first two
  Quad validity;          // of each: 1 if seen, 0.5 if held, 0 if unknown
  Quad reach_x, reach_y;  // the probes and the origin, which stands in for an unknown probe
  Quad origin;            // x, y, scale, and a radius within which its neighbours' areas come
  // What others reach for: a person's trunk, or the box.
  Quad box;
  Quad drift;   // the centre's velocity and recent move
  Quad change;  // the sum of the corners' settled moves, and the recent growth
  Quad hands;   // infinite if unknown
  Quad flags;   // 1 or 0: it is in sight, it is a person
};

// An entity that takes part in a step.
struct Member {
  Motion* motion;
  Pose pose;    // null while an object is hidden; its corners are x1, x2, y1, y2
  int elapsed;  // steps since its last one
  float torso;  // as this pose's bones suggest; else NaN
};

// What a step needs to know of the model's joints.
struct JointRoles {
  int joints, anchor_count;
  int anchors[3];  // joints whose mean is the body's origin
  int probes[3];   // two hands and the head
  bool has_bones;
};

// `usual_scale` serves until one is measured.
template <Isa>
void step_people(const Member* people, int count, const JointRoles& roles, float usual_scale,
                 float reach, Outline* outlines);
template <Isa>
void step_objects(const Member* objects, int count, float reach, Outline* outlines);

}  // namespace geovis
