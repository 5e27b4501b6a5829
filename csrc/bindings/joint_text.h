// Keypoints from JSON text straight into an array. As Python floats they would cost several times
// as much as labelling them.
#pragma once

#include <pybind11/numpy.h>

namespace geovis::bindings {

// Takes a buffer of valid JSON for each person: a list of `joints` entries, each null, [x, y] or
// [x, y, confidence]. Returns (people, joints, 3) values, and the first person that is not of this
// form, or -1.
pybind11::tuple parse_joints(const pybind11::list& texts, int joints);

}  // namespace geovis::bindings
