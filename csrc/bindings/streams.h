// Engines and streams as Python holds them.
#pragma once

#include <atomic>
#include <memory>

#include "bindings/frames.h"
#include "bindings/results.h"
#include "stream/engine.h"

namespace geovis::bindings {

struct BoundEngine {
  Engine engine;
  ResultWriter results;
};

struct BoundStream {
  BoundStream(std::shared_ptr<BoundEngine> owner, const Camera& camera, py::object skeleton,
              std::string name, bool labels_objects);

  py::object push(py::handle frame);
  py::object guesses();
  py::object close();
  py::object update(News& news) { return owner->results.update(stream, newest, news); }
  // The text of the problem that was last told, or None.
  py::object problem() const;

  std::atomic<bool> busy{false};
  Problem told = Problem::kNone;
  const std::shared_ptr<BoundEngine> owner;
  Stream stream;
  FrameReader reader;
  Guesses newest;
  const std::string name;
  std::string explanation;
};

// Each of these is one batched step. `streams` are Python's, and _engine.pyi has the results.
py::dict push_all(BoundEngine& owner, const py::list& streams, const py::list& frames);
py::object step(BoundEngine& owner, const py::list& streams, py::handle frames);
py::object step_arrays(BoundEngine& owner, const py::list& streams, const py::tuple& fields);

}  // namespace geovis::bindings
