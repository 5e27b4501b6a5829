// Small compositions of operations that the networks share.
#pragma once

#include <string>
#include <vector>

#include "models/weights.h"

namespace geovis {

template <class Device>
Matrix dense(Device device, const Linear& layer, Matrix in, Scratch& scratch,
             Activation activation = Activation::kRelu) {
  const Matrix out = scratch.matrix(in.rows, layer.outputs);
  linear(device, layer, in, out, activation);
  return out;
}

// One dense layer for people's rows and another for objects'.
struct ByKind {
  Linear people{}, objects{};

  ByKind() = default;
  ByKind(Weights& weights, const std::string& name, int person_inputs, int object_inputs,
         int outputs = Weights::kAny)
      : people(weights.linear(name + ".people", person_inputs, outputs)),
        objects(weights.linear(name + ".objects", object_inputs, people.outputs)) {}

  int outputs() const { return people.outputs; }

  template <class Device>
  void operator()(Device device, Matrix person_rows, Matrix object_rows, Matrix out,
                  Activation activation = Activation::kRelu) const {
    linear(device, people, person_rows, out, activation);
    linear(device, objects, object_rows, out.slice_rows(person_rows.rows, object_rows.rows),
           activation);
  }
};

// A GRU in one direction or both, whose outputs and states stand side by side.
struct Recurrence {
  std::vector<Gru> directions;

  Recurrence() = default;
  Recurrence(Weights& weights, const std::string& name, int inputs, bool bidirectional) {
    directions.push_back(weights.gru(name + ".directions.0", inputs, false));
    if (bidirectional) directions.push_back(weights.gru(name + ".directions.1", inputs, true));
  }

  int outputs() const {
    int width = 0;
    for (const Gru& direction : directions) width += direction.hidden.inputs;
    return width;
  }

  template <class Device>
  void operator()(Device device, Matrix in, TrackRows tracks, const float* gates, Matrix state,
                  Matrix out, Scratch& scratch) const {
    int first = 0;
    for (const Gru& direction : directions) {
      const int width = direction.hidden.inputs;
      gru(device, direction, in, tracks, gates, state.slice_columns(first, width),
          out.slice_columns(first, width), scratch);
      first += width;
    }
  }
};

}  // namespace geovis
