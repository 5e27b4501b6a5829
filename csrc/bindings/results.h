// The engine's results as Python's Update, Guess and Segment.
#pragma once

#include <pybind11/pybind11.h>

#include <vector>

#include "stream/stream.h"

namespace geovis::bindings {

namespace py = pybind11;

// A stream's guesses for people and for objects, taken without the GIL while they are in the cache.
struct Guesses {
  using OfKind = std::vector<std::pair<const Id*, Guess>>;

  void take(const Stream& stream);

  OfKind people, objects;
};

// Only the holder of the GIL may use it.
class ResultWriter {
 public:
  ResultWriter(py::tuple person_labels, py::tuple object_labels);

  // None for null.
  py::object id(const Id* id);
  // Empties what it reads.
  py::list segments(std::vector<Segment>& segments);
  py::object update(const Stream& stream, const Guesses& guesses, News& news);

  const py::module_ types = py::module_::import("geovis_edge.data.update");

 private:
  py::dict by_id(const Guesses::OfKind& guesses, const py::tuple& labels);

  py::tuple person_labels_, object_labels_;
  py::str person_ = "person", object_ = "object";
  py::object update_type_, guess_type_, segment_type_;
  // Texts by their keys, so that a step need neither make nor hash them again.
  std::vector<std::pair<Id, py::object>> texts_{4096};
};

}  // namespace geovis::bindings
