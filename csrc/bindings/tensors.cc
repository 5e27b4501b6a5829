#include "bindings/tensors.h"

#include <algorithm>

#include "errors.h"
#include "models/graph_tensors.h"

namespace geovis::bindings {
namespace {

Floats to_array(Matrix matrix) { return Floats({matrix.rows, matrix.columns}, matrix.data); }

void fill(Matrix matrix, py::handle values) {
  const Floats array = Floats::ensure(values);
  const py::ssize_t size = static_cast<py::ssize_t>(matrix.rows) * matrix.columns;
  if (!array || array.size() != size) {
    fail<ModelError>("expected a tensor of ", matrix.rows, " x ", matrix.columns,
                     " values from the network.");
  }
  std::copy_n(array.data(), size, matrix.data);
}

class PythonNetwork final : public Network {
 public:
  PythonNetwork(py::function run, FeatureSpec spec, int state_width)
      : run_(std::move(run)), spec_(std::move(spec)), state_width_(state_width) {}

  int state_width() const override { return state_width_; }
  int preferred_rows() const override { return 2048; }

  void forward(const Inputs& inputs, const Outputs& outputs, Scratch&) const override {
    const py::gil_scoped_acquire locked;
    py::dict arrays = to_python(inputs, spec_);
    arrays["state"] = to_array(outputs.state);
    const py::sequence results = run_(arrays);
    size_t next = 0;
    for (Matrix matrix : in_order(outputs)) fill(matrix, results[next++]);
  }

 private:
  py::function run_;
  FeatureSpec spec_;
  int state_width_;
};

// Kernels trust indices, so those from a file are checked.
void check_indices(const Inputs& in, const FeatureSpec& spec) {
  const int rows = in.people.rows + in.objects.rows;
  const int32_t *links = in.links, *tracks = in.tracks.data;
  const int64_t cells = int64_t{in.tracks.steps} * in.tracks.count;
  bool sound = std::count_if(tracks, tracks + cells, [](int32_t row) { return row >= 0; }) == rows;
  for (int r = 0; r < rows && sound; ++r) {
    sound = in.places[r] >= 0 && in.places[r] < cells && tracks[in.places[r]] == r;
  }
  const auto outside = [&](int32_t link) { return link >= rows && !spec.zones_only; };
  if (!sound || std::any_of(links, links + int64_t{rows} * spec.neighbours(), outside)) {
    fail<ModelError>("the inputs links, tracks and places do not fit the ", rows, " rows.");
  }
}

}  // namespace

py::dict to_python(const Inputs& inputs, const FeatureSpec& spec) {
  py::dict arrays;
  Inputs in = inputs;
  each_input(in, spec, [&](const char* name, auto* values, const Shape& shape) {
    arrays[name] = py::array(shape, values);
  });
  return arrays;
}

std::shared_ptr<Network> python_network(py::function run, FeatureSpec spec, int state_width) {
  return std::make_shared<PythonNetwork>(std::move(run), std::move(spec), state_width);
}

py::list forward(const Engine& engine, const py::dict& arrays) {
  const auto length = [&](const char* name, int axis) {
    return static_cast<int>(py::array(arrays[name]).shape(axis));
  };
  Inputs in{};
  in.people.rows = length("person_keypoints", 0);
  in.objects.rows = length("object_keypoints", 0);
  in.tracks = {length("tracks", 0), length("tracks", 1), nullptr};
  std::vector<py::array> held;
  each_input(in, engine.features, [&](const char* name, auto*& values, const Shape& shape) {
    using Value = std::decay_t<decltype(*values)>;
    const py::array_t<Value, py::array::c_style | py::array::forcecast> array(arrays[name]);
    if (Shape(array.shape(), array.shape() + array.ndim()) != shape) {
      fail<ModelError>("the input ", name, " has the wrong shape.");
    }
    held.push_back(array);
    values = const_cast<Value*>(array.data());
  });
  check_indices(in, engine.features);

  Workspace workspace;
  const Outputs out = engine.make_room(in, workspace);
  fill(out.state, arrays["state"]);
  engine.network().forward(in, out, workspace.scratch);
  py::list results;
  for (Matrix matrix : in_order(out)) results.append(to_array(matrix));
  return results;
}

}  // namespace geovis::bindings
