#pragma once

#include <pybind11/pybind11.h>

namespace geovis::bindings {

void bind_pictures(pybind11::module_& module);

}  // namespace geovis::bindings
