// A batch's tensors as numpy arrays, under the names of the ONNX graph.
#pragma once

#include "bindings/frames.h"
#include "stream/engine.h"

namespace geovis::bindings {

// Copies, so that they outlive the batch.
py::dict to_python(const Inputs& inputs, const FeatureSpec& spec);

// A network that is a Python function from a dict of inputs to a list of outputs.
std::shared_ptr<Network> python_network(py::function run, FeatureSpec spec, int state_width);

// Runs the engine's network on arrays: for a model's probe, parity tests and benchmarks.
py::list forward(const Engine& engine, const py::dict& arrays);

}  // namespace geovis::bindings
