// The engine's results as Python's Update, Guess and Segment.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <vector>

#include "stream/stream.h"

namespace geovis::bindings {

namespace py = pybind11;

// The Python ids of a table's tracks, in its order, so that a step need not make them again.
using IdCache = std::vector<std::pair<SharedId, py::object>>;

class ResultWriter {
 public:
  ResultWriter(py::tuple person_labels, py::tuple object_labels);

  // Both empty what they read.
  py::list segments(std::vector<Segment>& segments) const;
  py::object update(Stream& stream, std::array<IdCache, 2>& ids) const;

 private:
  py::dict guesses(const std::vector<NamedGuess>& guesses, const py::tuple& labels,
                   IdCache& ids) const;

  py::tuple person_labels_, object_labels_;
  py::str person_ = "person", object_ = "object";
  py::object update_type_, guess_type_, segment_type_;
};

}  // namespace geovis::bindings
