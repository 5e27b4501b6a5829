#include "bindings/arrays.h"

#include <algorithm>
#include <cmath>

#include "errors.h"

namespace geovis::bindings {
namespace {

py::array as_array(py::handle given, const char* name, bool may_hold_text) {
  if (py::isinstance<py::array>(given)) return py::reinterpret_borrow<py::array>(given);
  return py::module_::import("geovis_edge.data.frame").attr("as_array")(given, name, may_hold_text);
}

Times read_times(py::handle given, int cameras) {
  constexpr double kLatestFloat32 =
      16384;  // from here its steps are 2 ms, and at Unix time 2 minutes
  const py::array array = as_array(given, "times", false);
  const Times times = Times::ensure(array);
  if (!times || times.ndim() != 1 || times.size() != cameras)
    fail<InputError>("times must be numbers of the shape (", cameras, ",), but got ", shown(given),
                     ".");
  const auto late = [](double time) { return std::abs(time) > kLatestFloat32; };
  if (array.dtype().kind() == 'f' && array.itemsize() < 8 &&
      std::any_of(times.data(), times.data() + cameras, late))
    fail<InputError>("float32 is too coarse for these times. Give them as float64.");
  return times;
}

}  // namespace

HeldArrays::HeldArrays(const py::tuple& fields, int cameras, const FrameReader& reader)
    : times_(read_times(fields[0], cameras)) {
  const py::object person_ids = people_.rows_of(fields[2], "person_ids", cameras, 2, "");
  const py::object keypoints =
      people_.rows_of(fields[1], "keypoints", cameras, 4, ", joints, 2 or 3");
  people_.rows =
      people_.held.read(keypoints, person_ids, py::none(),
                        people_.rows_of(fields[6], "person_appearance", cameras, 3, ", width"),
                        reader.skeleton(), reader.keypoints());
  const py::object object_ids = objects_.rows_of(fields[4], "object_ids", cameras, 2, "");
  objects_.rows = objects_.held.read(
      objects_.rows_of(fields[3], "boxes", cameras, 3, ", 4"), object_ids,
      objects_.rows_of(fields[5], "object_names", cameras, 2, ""),
      objects_.rows_of(fields[7], "object_appearance", cameras, 3, ", width"), {}, 0);
  for (Kind* kind : {&people_, &objects_}) {
    kind->rows.padded = true;
    kind->slots = kind->rows.count / cameras;
  }
}

py::object HeldArrays::Kind::rows_of(py::handle given, const char* name, int cameras,
                                     int dimensions, const char* axes) {
  if (given.is_none()) return py::none();
  py::array array = as_array(given, name, dimensions == 2);
  if (array.ndim() != dimensions || array.shape(0) != cameras ||
      (slots >= 0 && array.shape(1) != slots)) {
    fail<InputError>(name, " must have the shape (", cameras, ", ",
                     slots < 0 ? "slots" : std::to_string(slots), axes, "), but got ",
                     shown(array.attr("shape")), ".");
  }
  slots = static_cast<int>(array.shape(1));
  std::vector<py::ssize_t> shape(array.shape() + 1, array.shape() + dimensions);
  shape[0] *= cameras;
  return array.reshape(shape);
}

}  // namespace geovis::bindings
