// Reads other libraries' tensors through DLPack 1.x.
#pragma once

#include <pybind11/stl.h>

namespace geovis::bindings {

namespace py = pybind11;

struct DlpackTensor {
  char* data;
  int32_t device_type, device_index, dimensions;
  uint8_t type_code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byte_offset;

  // Address, type, shape and strides.
  py::tuple describe() const {
    const auto sizes = [&](const int64_t* values) -> py::object {
      if (!values) return py::none();
      return py::tuple(py::cast(std::vector(values, values + dimensions)));
    };
    return py::make_tuple(reinterpret_cast<uintptr_t>(data) + byte_offset,
                          py::make_tuple(type_code, bits * lanes), sizes(shape), sizes(strides));
  }
};

// A library's `__dlpack_c_exchange_api__`, which is many times quicker than its `__dlpack__`.
struct DlpackExchange {
  uint32_t major, minor;
  void *older, *allocate, *export_owned, *import_owned;
  int (*describe)(void* object, DlpackTensor* out);
  int (*current_stream)(int32_t device_type, int32_t device_index, void** out);
};

// From `__dlpack__`. The capsule keeps its tensor, and frees it.
inline py::tuple read_dlpack(const py::capsule& capsule) {
  return capsule.get_pointer<DlpackTensor>()->describe();
}

// The tensor and the stream that its library is on. None if this table cannot give a GPU tensor.
inline py::object read_exchanged(py::handle table, py::handle object) {
  constexpr const char* kName = "dlpack_exchange_api";
  constexpr int32_t kCuda = 2;
  if (!PyCapsule_IsValid(table.ptr(), kName)) return py::none();
  const auto& library = *static_cast<DlpackExchange*>(PyCapsule_GetPointer(table.ptr(), kName));
  if (library.major != 1 || !library.describe) return py::none();
  DlpackTensor tensor;
  if (library.describe(object.ptr(), &tensor)) throw py::error_already_set();
  if (tensor.device_type != kCuda) return py::none();
  const py::tuple described = tensor.describe();
  void* stream = nullptr;
  if (library.current_stream(kCuda, tensor.device_index, &stream)) throw py::error_already_set();
  return py::make_tuple(described, reinterpret_cast<uintptr_t>(stream));
}

}  // namespace geovis::bindings
