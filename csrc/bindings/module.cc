// The module geovis_edge._engine. _engine.pyi describes it.
#include <pybind11/stl.h>

#include "bindings/joint_text.h"
#include "bindings/model.h"
#include "bindings/pictures.h"
#include "bindings/python_errors.h"
#include "bindings/recordings.h"
#include "bindings/tensors.h"
#include "errors.h"
#include "models/native.h"
#include "stream/recording.h"
#include "stream/rules.h"

namespace geovis::bindings {
namespace {

std::shared_ptr<BoundEngine> make_engine(py::handle features, py::handle decoding,
                                         std::shared_ptr<Network> network, int threads) {
  const auto names = [&](const char* kind) {
    py::list labels(decoding.attr(kind).attr("names"));
    if (!labels.empty() && py::len(labels[labels.size() - 1]) == 0)
      labels.attr("pop")();  // the blank
    return py::tuple(labels);
  };
  return std::shared_ptr<BoundEngine>(new BoundEngine{
      {read_features(features), read_decoding(decoding), std::move(network), threads},
      {names("people"), names("objects")}});
}

std::shared_ptr<Network> native(const std::string& family, const std::string& instruction_set,
                                const WeightArrays& arrays, py::handle features,
                                py::handle decoding, const std::string& precision) {
  return native_network(family, instruction_set, precision, read_weights(arrays),
                        read_features(features), read_decoding(decoding));
}

// Every point of `body` for each row of keypoints, and each row's torso length.
py::tuple locate(const Body& body, const Floats& keypoints) {
  if (keypoints.ndim() != 3 || keypoints.shape(1) != body.keypoints || keypoints.shape(2) < 2 ||
      keypoints.shape(2) > 3) {
    fail<InputError>("keypoints must have the shape (rows, ", body.keypoints, ", 2 or 3).");
  }
  const py::ssize_t rows = keypoints.shape(0), count = body.points;
  const int channels = static_cast<int>(keypoints.shape(2)), width = body.keypoints * channels;
  Floats points({rows, count, py::ssize_t{2}}), torsos(rows);
  std::vector<float> scratch(2 * (width + kMostLanes + count));
  const Pose located{scratch.data(), body.points},
      marked{located.x + 2 * count, width + kMostLanes};
  const Kernels& kernels = Kernels::chosen();
  Point* out = reinterpret_cast<Point*>(points.mutable_data());
  for (py::ssize_t r = 0; r < rows; ++r) {
    kernels.mark_missing(keypoints.data() + r * width, width, channels, marked);
    body.locate(marked, channels, located);
    for (int p = 0; p < count; ++p) *out++ = located[p];
    torsos.mutable_data()[r] = body.torso_length(located);
  }
  return py::make_tuple(points, torsos);
}

// Checks frames as a stream would, for those who record or gather them.
struct FrameChecker {
  FrameReader reader;
  FrameCheck check;
  double time = kNever;

  void take(const Frame& frame) {
    check(frame, time);
    time = frame.time;
  }
};

}  // namespace

PYBIND11_MODULE(_engine, m) {
  translate_errors();
  bind_pictures(m);

  m.attr("KEYPOINT_FEATURES") = kKeypointFeatures;
  m.attr("PAIR_FEATURES") = kPairFeatures;
  m.attr("MOST_NEIGHBOURS") = kMostNeighbours;
  m.attr("MOST_IN_FRAME") = rules::kMostInFrame;
  m.attr("WIDEST_APPEARANCE") = rules::kWidestAppearance;
  m.attr("LONGEST_WINDOW") = kWindowSteps + 2 * kMarginSteps;
  m.attr("TIME_TOLERANCE") = rules::kTimeTolerance;
  m.attr("LONGEST_INTERPOLATION") = rules::kLongestInterpolation;
  m.attr("LEAST_CONFIDENCE") = rules::kLeastConfidence;
  m.attr("PERSON_MEMORY") = rules::kPersonMemory;
  m.def("instruction_sets", &instruction_sets);
  m.def("parse_joints", &parse_joints);

  py::class_<Body, std::shared_ptr<Body>>(m, "Body")
      .def(py::init<int, int, const Body::Ways&, Body::Bones, const std::vector<int>&,
                    std::array<int, 3>, Body::Twins, Body::Spines>())
      .def("locate", &locate);

  py::class_<Camera>(m, "Camera")
      .def(py::init([](std::shared_ptr<Body> body, float width, float height,
                       decltype(Camera::zones) zones, int rotate) {
             return Camera{std::move(body), {width, height}, std::move(zones), rotate};
           }),
           py::arg().none(false), py::arg(), py::arg(), py::arg(), py::arg("rotate") = 0);

  py::class_<FrameChecker>(m, "FrameChecker")
      .def(py::init([](py::object skeleton, float width, float height) {
        FrameReader reader(std::move(skeleton));
        const FrameCheck check{&Kernels::chosen(), reader.keypoints(), {width, height}, 0, 0, {}};
        return FrameChecker{std::move(reader), check};
      }))
      .def("check",
           [](FrameChecker& self, py::handle frame) { self.take(self.reader.read(frame)); })
      .def("check_chunk", [](FrameChecker& self, py::handle chunk, const std::string& source) {
        self.reader.read_chunk(chunk, source, [&](const Frame& frame) { self.take(frame); });
      });

  py::class_<Network, std::shared_ptr<Network>>(m, "Network")
      .def_static("native", &native, py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
                  py::arg("precision") = "float32")
      .def_static("from_function", [](py::function run, py::handle features, int state_width) {
        return python_network(std::move(run), read_features(features), state_width);
      });

  py::class_<BoundStream>(m, "Stream")
      .def(py::init<std::shared_ptr<BoundEngine>, const Camera&, py::object, std::string, bool>())
      .def("push", &BoundStream::push)
      .def("guesses", &BoundStream::guesses)
      .def_property_readonly("problem", &BoundStream::problem)
      .def("close", &BoundStream::close)
      .def_property_readonly("untracked",
                             [](const BoundStream& self) { return self.stream.untracked(); });

  py::class_<BoundEngine, std::shared_ptr<BoundEngine>>(m, "Engine")
      .def(py::init(&make_engine))
      .def("push", &push_all)
      .def("step", &step)
      .def("step_arrays", &step_arrays)
      .def("recognize", &recognize)
      .def("forward", [](const BoundEngine& self, const py::dict& arrays) {
        return forward(self.engine, arrays);
      });

  m.def("featurize", [](py::handle features, const std::vector<Camera>& cameras,
                        const std::vector<py::object>& recordings) {
    return featurize(read_features(features), cameras, recordings);
  });
}

}  // namespace geovis::bindings
