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
  BoundStream(std::shared_ptr<BoundEngine> owner, Camera camera, py::object skeleton);

  py::object push(py::handle frame);
  py::object close();
  py::object update() { return owner->results.update(stream, ids); }

  const std::shared_ptr<BoundEngine> owner;
  FrameReader reader;
  Stream stream;
  std::array<IdCache, 2> ids;
  std::atomic<bool> busy{false};
};

// One batched step. `names` word the refusal of a stream's frame.
py::list push_all(BoundEngine& owner, const std::vector<BoundStream*>& streams,
                  const std::vector<py::object>& frames, const py::list& names);

// The segments of a whole recording.
py::list recognize(const BoundEngine& owner, Camera camera, py::handle tracks);

// The network's inputs for several recordings as one batch, with the origin of each row.
py::dict featurize(const FeatureSpec& spec, const std::vector<Camera>& cameras,
                   const std::vector<py::object>& recordings);

}  // namespace geovis::bindings
