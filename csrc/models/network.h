// What every back end implements. The tensors are those of the ONNX graph.
#pragma once

#include <memory>
#include <memory_resource>

#include "ops/matrix.h"
#include "ops/scratch.h"

namespace geovis {

struct Inputs {
  struct Kind {
    int rows;
    float* keypoints;   // (rows, keypoints, kKeypointFeatures)
    float* pairs;       // (rows, slots, kPairFeatures)
    float* appearance;  // (rows, width)
  };

  Kind people, objects;
  const int32_t* links;  // (all rows, slots); people's rows come first
  TrackRows tracks;
  const int32_t* places;                        // (all rows,): where each row stands in `tracks`
  std::pmr::memory_resource* memory = nullptr;  // of both kinds' values, if known
};

// A track's state in a network's own memory. It is null until the track's first step.
using KeptState = std::shared_ptr<float>;

struct Outputs {
  Matrix person_scores, object_scores;  // (rows, (window + 1) * classes)
  Matrix target_scores;                 // (people * object slots, window)
  Matrix gates;                         // (all rows, 1)
  Matrix state;                         // (tracks, state_width): read, then overwritten
  KeptState* const* kept = nullptr;     // (tracks,): if given, these take the place of `state`
};

class Network {
 public:
  virtual ~Network() = default;
  virtual int state_width() const = 0;
  // The batch size past which a call gets no cheaper for each row.
  virtual int preferred_rows() const = 0;
  // True if it takes `Outputs::kept`, so that state need not pass through the host.
  virtual bool keeps_state() const { return false; }
  // Where it reads inputs from with the fewest copies.
  virtual std::pmr::memory_resource* input_memory() const {
    return std::pmr::new_delete_resource();
  }
  virtual void forward(const Inputs& inputs, const Outputs& outputs, Scratch& scratch) const = 0;
};

}  // namespace geovis
