// One frame of each of many cameras, and their guesses, as arrays with a first axis of cameras.
#pragma once

#include "bindings/frames.h"
#include "bindings/results.h"

namespace geovis::bindings {

class HeldArrays {
 public:
  // `fields` are the arguments of Python's Batch.push. `reader` knows the skeleton.
  HeldArrays(const py::tuple& fields, int cameras, const FrameReader& reader);

  int person_slots() const { return people_.slots; }
  int object_slots() const { return objects_.slots; }
  Frame operator[](int camera) const {
    return {times_.data()[camera], people_[camera], objects_[camera]};
  }

 private:
  struct Kind {
    // Joins the axes of cameras and of slots. `axes` words the further ones.
    py::object rows_of(py::handle given, const char* name, int cameras, int dimensions,
                       const char* axes);
    Sightings operator[](int camera) const {
      return rows.slice(camera * slots, (camera + 1) * slots);
    }

    HeldSightings held;
    Sightings rows;
    int slots = -1;
  };

  Times times_;
  Kind people_, objects_;
};

// The guesses for the slots of one kind, (cameras, slots).
struct GuessArrays {
  GuessArrays(py::ssize_t cameras, py::ssize_t slots)
      : slots(slots),
        labels({cameras, slots}),
        confidences({cameras, slots}),
        targets(labels.size()) {
    std::fill_n(label_data, labels.size(), -1);
    std::fill_n(confidence_data, labels.size(), 0.f);
  }

  // It needs no GIL.
  void write(int camera, const Roster& roster, const Sightings& seen) {
    size_t next = 0;
    for (int row = 0; row < seen.count; ++row) {
      const Track* const track = seen.empty_slot(row) ? nullptr : roster.find(seen.ids[row], next);
      if (!track) continue;
      const Guess guess = track->guess(false);
      const py::ssize_t at = camera * slots + row;
      label_data[at] = guess.label, confidence_data[at] = guess.confidence,
      targets[at] = guess.target;
    }
  }

  py::array target_array(ResultWriter& results) const {
    // numpy fills it with null pointers.
    py::array array(py::dtype("O"), {labels.shape(0), slots});
    PyObject** item = static_cast<PyObject**>(array.mutable_data());
    for (const Id* target : targets) *item++ = results.id(target).release().ptr();
    return array;
  }

  const py::ssize_t slots;
  py::array_t<int32_t> labels;
  Floats confidences;
  std::vector<const Id*> targets;
  int32_t* const label_data = labels.mutable_data();
  float* const confidence_data = confidences.mutable_data();
};

}  // namespace geovis::bindings
