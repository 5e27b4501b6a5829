// What every back end implements. The tensors are those of the ONNX graph.
#pragma once

#include <algorithm>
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

// Where a track's state is read and where it is written. Null is zeros, and nowhere.
struct StateRoute {
  const float* from;
  float* to;
};

struct Outputs {
  Matrix person_scores, object_scores;  // (rows, (window + 1) * classes)
  Matrix target_scores;                 // (people * object slots, window)
  Matrix gates;                         // (all rows, 1)
  Matrix state;                         // (tracks, state_width): read, then overwritten
};

class Network {
 public:
  virtual ~Network() = default;
  virtual int state_width() const = 0;
  // The batch size past which a call gets no cheaper for each row.
  virtual int preferred_rows() const = 0;
  // True if it may be given `object_scores` without rows, and then spares that work.
  virtual bool skips_object_scores() const { return false; }
  // Uninitialised memory that `step` can route state to.
  virtual std::shared_ptr<float> state_memory(size_t count) const { return host_memory(count); }
  // Where it reads inputs from with the fewest copies.
  virtual std::pmr::memory_resource* input_memory() const {
    return std::pmr::new_delete_resource();
  }
  virtual void forward(const Inputs& inputs, const Outputs& outputs, Scratch& scratch) const = 0;

  // `forward` on state that lies with its tracks, one route for each. `outputs.state` is scratch.
  virtual void step(const Inputs& inputs, const Outputs& outputs, const StateRoute* routes,
                    Scratch& scratch) const {
    const Matrix state = outputs.state;
    for (int t = 0; t < state.rows; ++t) {
      routes[t].from ? std::copy_n(routes[t].from, state.columns, state.row(t))
                     : std::fill_n(state.row(t), state.columns, 0.f);
    }
    forward(inputs, outputs, scratch);
    for (int t = 0; t < state.rows; ++t) {
      if (routes[t].to) std::copy_n(state.row(t), state.columns, routes[t].to);
    }
  }
};

}  // namespace geovis
