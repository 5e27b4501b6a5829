#include "bindings/pictures.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cmath>

#include "errors.h"
#include "video/sampling.h"

namespace geovis::bindings {
namespace {

namespace py = pybind11;
using Bytes = py::array_t<std::uint8_t, 0>;

void sample(const std::array<Bytes, 3>& planes, const Affine& affine, const ColourMatrix& colours,
            std::uint8_t fill, Bytes out) {
  if (out.ndim() != 3 || out.shape(2) != 3) fail<InputError>("a crop needs three channels.");
  for (const auto& axis : affine) {
    for (const float value : axis) {
      if (!(std::abs(value) < 1e9f)) fail<InputError>("a crop's place must be finite.");
    }
  }
  SourcePlanes source;
  TargetPlanes target;
  for (int p = 0; p < 3; ++p) {
    const Bytes& in = planes[p];
    if (in.ndim() != 2 || !in.size()) fail<InputError>("a plane needs rows and columns.");
    source[p] = {in.data(), int(in.shape(1)), int(in.shape(0)), in.strides(0), in.strides(1)};
    target[p] = {out.mutable_data() + p * out.strides(2), int(out.shape(1)), int(out.shape(0)),
                 out.strides(0), out.strides(1)};
  }
  py::gil_scoped_release released;
  sample_picture(source, affine, colours, fill, target);
}

}  // namespace

void bind_pictures(py::module_& module) {
  module.def("sample_picture", &sample, py::arg(), py::arg(), py::arg(), py::arg(),
             py::arg().noconvert());
}

}  // namespace geovis::bindings
