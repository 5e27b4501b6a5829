// Raises the engine's exceptions as the errors of geovis_edge.errors.
#pragma once

#include <pybind11/pybind11.h>

#include "errors.h"

namespace geovis::bindings {

namespace py = pybind11;

template <class Error>
void translate(const char* name) {
  static const char* const python_name = name;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      py::set_error(py::module_::import("geovis_edge.errors").attr(python_name), error.what());
    }
  });
}

// Each module calls this once.
inline void translate_errors() {
  translate<InputError>("InputError");
  translate<ModelError>("ModelError");
  translate<BackendError>("BackendError");
}

}  // namespace geovis::bindings
