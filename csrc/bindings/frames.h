// Python's Frame and Chunk as the engine's views. Shapes and types are checked here.
#pragma once

#include <pybind11/numpy.h>

#include <functional>
#include <string>
#include <vector>

#include "stream/frame.h"

namespace geovis::bindings {

namespace py = pybind11;

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;

using Times = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Offsets = py::array_t<int64_t, py::array::c_style | py::array::forcecast>;

// A short repr, for an error.
std::string shown(py::handle value);
py::object to_python(const Id& id);

// Keeps alive what one `Sightings` points to.
class HeldSightings {
 public:
  // `skeleton` is null for objects. Each Python argument may be None.
  Sightings read(py::handle values, py::handle ids, py::handle names, py::handle appearance,
                 py::handle skeleton, int keypoints);
  void release() { values_ = appearance_ = py::object(); }

 private:
  py::object values_, appearance_;
  std::vector<Id> ids_;
  std::vector<std::string> names_;
};

// A chunk's frames, for as long as this lives.
class HeldChunk {
 public:
  HeldChunk(py::handle chunk, py::handle skeleton, int keypoints);

  py::ssize_t size() const { return times_.size(); }
  // It needs no GIL.
  Frame operator[](py::ssize_t f) const;

 private:
  struct Kind {
    Kind(py::handle rows, py::ssize_t frames, py::handle skeleton, int keypoints);

    HeldSightings held;
    Sightings rows;
    Offsets offsets;
  };

  Times times_;
  Kind people_, objects_;
};

class FrameReader {
 public:
  explicit FrameReader(py::object skeleton);

  py::handle skeleton() const { return skeleton_; }
  int keypoints() const { return keypoints_; }
  // The view is valid until the next read or `release`.
  Frame read(py::handle frame);
  // Calls `take` on each frame without the GIL. Its InputError gains the frame's place in `source`.
  void read_chunk(py::handle chunk, const std::string& source,
                  const std::function<void(const Frame&)>& take);
  void release();

 private:
  py::object skeleton_;
  int keypoints_;
  HeldSightings people_, objects_;
};

}  // namespace geovis::bindings
