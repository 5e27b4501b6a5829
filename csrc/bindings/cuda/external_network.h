// A network whose kernels Python launches, as TensorRT's are. Buffers and state stay ours.
#pragma once

#include <pybind11/stl.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "gpu/network.h"
#include "models/graph_tensors.h"

namespace geovis::bindings {

namespace py = pybind11;

class ExternalNetwork final : public gpu::GpuNetwork {
 public:
  // The most people, objects, steps and tracks that `run` takes together.
  using Limit = std::array<int, 4>;

  // A step that is within none of the limits goes to `beyond`, if there is one.
  ExternalNetwork(py::function run, FeatureSpec features, int state_width, int call_rows,
                  std::vector<Limit> limits, std::shared_ptr<Network> beyond)
      : GpuNetwork(std::move(features), state_width, false),
        run_(std::move(run)),
        call_rows_(call_rows),
        limits_(std::move(limits)),
        beyond_(std::move(beyond)) {}

  int preferred_rows() const override { return call_rows_; }

  void step(const Inputs& inputs, const Outputs& outputs, const StateRoute* routes,
            Scratch& scratch) const override {
    // The thread whose turn it is needs the GIL, so none may wait for its own turn holding it.
    std::optional<py::gil_scoped_release> unlocked;
    if (PyGILState_Check()) unlocked.emplace();
    const Limit sizes = gpu::Bucket::around(inputs, features_).key();
    const auto holds = [&](const Limit& limit) {
      return std::equal(sizes.begin(), sizes.end(), limit.begin(), std::less_equal());
    };
    if (beyond_ && std::none_of(limits_.begin(), limits_.end(), holds))
      return beyond_->step(inputs, outputs, routes, scratch);
    GpuNetwork::step(inputs, outputs, routes, scratch);
  }

 private:
  Matrix enqueue(gpu::Queue& queue, const Inputs& inputs, const Outputs& outputs,
                 Scratch& scratch) const override {
    Inputs in = inputs;
    Outputs out = outputs;
    out.state = scratch.matrix(outputs.state.rows, outputs.state.columns);
    queue.send(stream_.get());

    const py::gil_scoped_acquire locked;
    py::dict tensors;
    const auto name = [&](const char* key, const void* values, const Shape& shape) {
      tensors[key] =
          py::make_tuple(reinterpret_cast<uintptr_t>(values), py::tuple(py::cast(shape)));
    };
    each_input(in, features_, name);
    name("state", outputs.state.data, {out.state.rows, out.state.columns});
    const char* const* output_name = kOutputNames;
    for (Matrix m : in_order(out)) name(*output_name++, m.data, {m.rows, m.columns});
    run_(tensors, reinterpret_cast<uintptr_t>(stream_.get()));
    return out.state;
  }

  py::function run_;
  const int call_rows_;
  const std::vector<Limit> limits_;
  const std::shared_ptr<Network> beyond_;
};

}  // namespace geovis::bindings
