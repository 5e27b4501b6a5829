// Whole recordings, from Python's Tracks.
#pragma once

#include "bindings/streams.h"

namespace geovis::bindings {

// The segments; why they may be wrong or missing, or None; and whether none is to be trusted.
py::tuple recognize(BoundEngine& owner, const Camera& camera, py::handle tracks,
                    bool labels_objects, double overhang);

// The network's inputs for several recordings as one batch, with the origin of each row.
py::dict featurize(const FeatureSpec& spec, const std::vector<Camera>& cameras,
                   const std::vector<py::object>& recordings);

}  // namespace geovis::bindings
