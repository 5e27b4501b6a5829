#include "bindings/model.h"

#include <pybind11/stl.h>

namespace geovis::bindings {
namespace {

template <class T>
T field(py::handle object, const char* name) {
  return object.attr(name).cast<T>();
}

LabelSpec read_labels(py::handle labels) {
  const auto rows = field<std::vector<std::vector<float>>>(labels, "transitions");
  const auto names = field<std::vector<std::string>>(labels, "names");
  const int classes = static_cast<int>(names.size());
  return {classes, rows, field<std::vector<bool>>(labels, "has_target"),
          classes && names.back().empty() ? classes - 1 : -1};
}

}  // namespace

// The card's types bound each of these values, and Python has checked that they fit each other.
FeatureSpec read_features(py::handle f) {
  return {field<double>(f, "rate"),           static_cast<int>(py::len(f.attr("joints"))),
          field<int>(f, "near_people"),       field<int>(f, "near_objects"),
          field<float>(f, "reach"),           field<bool>(f, "absolute"),
          field<bool>(f, "zones_only"),       field<int>(f, "person_appearance"),
          field<int>(f, "object_appearance"), field<std::vector<std::string>>(f, "names")};
}

DecodingSpec read_decoding(py::handle d) {
  return {
      field<int>(d, "window"),   field<int>(d, "lag"),          field<float>(d, "least_confidence"),
      field<bool>(d, "offline"), read_labels(d.attr("people")), read_labels(d.attr("objects"))};
}

Tensors read_weights(const WeightArrays& arrays) {
  Tensors tensors;
  for (const auto& [name, array] : arrays) {
    tensors[name] = {{array.shape(), array.shape() + array.ndim()}, array.data()};
  }
  return tensors;
}

}  // namespace geovis::bindings
