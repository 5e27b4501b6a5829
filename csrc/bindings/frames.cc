#include "bindings/frames.h"

#include <algorithm>
#include <charconv>

#include "errors.h"

namespace geovis::bindings {
namespace {

std::string shown(py::handle value) {
  return py::module_::import("reprlib").attr("repr")(value).cast<std::string>();
}

std::string shape_of(const py::object& array) { return shown(array.attr("shape")); }

void read_text(py::handle text, std::string& out) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) {
    PyErr_Clear();
    fail<InputError>("expected an id or a name as valid text, but got ", shown(text), ".");
  }
  out.assign(bytes, size);
}

void read_id(py::handle value, Id& id) {
  id.number = !PyUnicode_Check(value.ptr());
  if (!id.number) return read_text(value, id.text);
  if (value.is_none()) {
    id.text = "-1";
    return;
  }
  if (PyLong_CheckExact(value.ptr())) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow) return read_text(py::str(value), id.text);
    char digits[24];
    id.text.assign(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
    return;
  }
  // numpy's integers, and the whole floats in which trackers often hand out ids.
  const auto whole = py::reinterpret_steal<py::object>(PyNumber_Long(value.ptr()));
  if (!whole || PyBool_Check(value.ptr()) || !whole.equal(value)) {
    PyErr_Clear();
    fail<InputError>("an id must be an integer or text, but got ", shown(value), ".");
  }
  read_id(whole, id);
}

// A tuple, which no callback can change while it is being read.
py::tuple read_list(py::handle values, const char* kind, const char* what) {
  if (values.is_none()) return py::tuple();
  py::object items = py::reinterpret_borrow<py::object>(values);
  if (!PyList_Check(values.ptr()) && py::hasattr(values, "tolist")) items = values.attr("tolist")();
  const bool listed =
      PySequence_Check(items.ptr()) && !PyUnicode_Check(items.ptr()) && !PyBytes_Check(items.ptr());
  if (!listed) fail<InputError>(kind, what, " must be a list, but got ", shown(values), ".");
  return py::tuple(items);
}

Floats read_floats(py::handle values, const char* what) {
  if (Floats::check_(values)) return py::reinterpret_borrow<Floats>(values);
  Floats array = Floats::ensure(values);
  if (!array)
    fail<InputError>(what, " must be a regular array of numbers, but got ", shown(values), ".");
  return array;
}

double read_time(py::handle value) {
  const double time = PyFloat_AsDouble(value.ptr());
  if (time == -1 && PyErr_Occurred()) {
    PyErr_Clear();
    fail<InputError>("time must be a number of seconds, but got ", shown(value), ".");
  }
  return time;
}

using Offsets = py::array_t<int64_t, py::array::c_style | py::array::forcecast>;

Offsets read_offsets(py::handle sightings, py::ssize_t frames, int rows) {
  const Offsets offsets(sightings.attr("offsets"));
  const int64_t* at = offsets.data();
  if (offsets.size() != frames + 1 || at[0] != 0 || at[frames] != rows ||
      !std::is_sorted(at, at + frames + 1)) {
    fail<InputError>("a chunk's offsets must rise from 0 to its ", rows,
                     " rows, one for each frame.");
  }
  return offsets;
}

}  // namespace

py::object to_python(const Id* id) {
  if (!id) return py::none();
  if (!id->number) return py::str(id->text);
  const char *first = id->text.data(), *last = first + id->text.size();
  if (long long number = 0; std::from_chars(first, last, number).ec == std::errc())
    return py::int_(number);
  return py::reinterpret_steal<py::object>(PyLong_FromString(id->text.c_str(), nullptr, 10));
}

Sightings HeldSightings::read(py::handle values, py::handle ids, py::handle names,
                              py::handle appearance, py::handle skeleton, int keypoints) {
  const char *kind = skeleton ? "person" : "object", *what = skeleton ? "keypoints" : "boxes";
  const py::tuple id_list = read_list(ids, kind, "_ids");
  Sightings seen;
  seen.count = static_cast<int>(id_list.size());
  ids_.resize(seen.count);
  for (int i = 0; i < seen.count; ++i) read_id(PyTuple_GET_ITEM(id_list.ptr(), i), ids_[i]);
  seen.ids = ids_.data();
  if (values.is_none()) {
    if (seen.count) fail<InputError>("got ", seen.count, " ", kind, "_ids, but no ", what, ".");
    return seen;
  }

  const Floats array = read_floats(values, what);
  values_ = array;
  if (array.size() == 0 && seen.count == 0) return seen;
  if (skeleton ? array.ndim() != 3 || array.shape(2) < 2 || array.shape(2) > 3
               : array.ndim() != 2 || array.shape(1) != 4) {
    fail<InputError>(what, " must have the shape ",
                     skeleton ? "(people, joints, 2 or 3)" : "(objects, 4)", ", but got ",
                     shape_of(array), ".");
  }
  if (array.shape(0) != seen.count) {
    fail<InputError>("got ", array.shape(0), " rows of ", what, ", but ", seen.count, " ", kind,
                     "_ids. Each row needs its track id, or None if it has none yet.");
  }
  if (skeleton && array.shape(1) != keypoints) {
    fail<InputError>("person ", ids_[0], " has ",
                     skeleton.attr("mismatch")(array.shape(1)).cast<std::string>());
  }
  seen.values = array.data();
  seen.width = static_cast<int>(array.size() / seen.count);

  if (!appearance.is_none()) {
    const Floats vectors = read_floats(appearance, "appearance");
    appearance_ = vectors;
    if (vectors.ndim() != 2 || vectors.shape(0) != seen.count) {
      fail<InputError>(kind, "_appearance must have the shape (", seen.count, ", width), but got ",
                       shape_of(vectors), ".");
    }
    seen.appearance = vectors.data();
    seen.appearance_width = static_cast<int>(vectors.shape(1));
  }
  if (!names.is_none()) {
    const py::tuple name_list = read_list(names, kind, "_names");
    if (name_list.size() != id_list.size()) {
      fail<InputError>("got ", name_list.size(), " object_names for ", seen.count, " objects.");
    }
    names_.resize(seen.count);
    for (int i = 0; i < seen.count; ++i) {
      const py::handle name = PyTuple_GET_ITEM(name_list.ptr(), i);
      if (name.is_none()) {
        names_[i].clear();
      } else {
        read_text(name, names_[i]);
      }
    }
    seen.names = names_.data();
  }
  return seen;
}

FrameReader::FrameReader(py::object skeleton)
    : skeleton_(std::move(skeleton)), keypoints_(static_cast<int>(py::len(skeleton_))) {
  for (const char* name : {"time", "keypoints", "person_ids", "person_appearance", "boxes",
                           "object_ids", "object_names", "object_appearance"}) {
    fields_.push_back(py::reinterpret_steal<py::object>(PyUnicode_InternFromString(name)));
  }
}

Frame FrameReader::read(py::handle frame) {
  const auto field = [&](int f) {
    const auto value =
        py::reinterpret_steal<py::object>(PyObject_GetAttr(frame.ptr(), fields_[f].ptr()));
    if (value) return value;
    PyErr_Clear();
    fail<InputError>("expected a Frame, but got ", shown(frame), ".");
  };
  return {read_time(field(0)),
          people_.read(field(1), field(2), Py_None, field(3), skeleton_, keypoints_),
          objects_.read(field(4), field(5), field(6), field(7), {}, 0)};
}

void FrameReader::read_chunk(py::handle chunk, const std::string& source,
                             const std::function<void(const Frame&)>& take) {
  const py::array_t<double, py::array::c_style | py::array::forcecast> times(chunk.attr("times"));
  py::ssize_t f = 0;
  if (times.size() == 0) return;
  try {
    const py::object p = chunk.attr("people"), o = chunk.attr("objects");
    const auto read = [this](HeldSightings& held, const py::object& rows, py::handle skeleton) {
      return held.read(rows.attr("values"), rows.attr("ids"), rows.attr("names"),
                       rows.attr("appearance"), skeleton, keypoints_);
    };
    const Sightings people = read(people_, p, skeleton_), objects = read(objects_, o, {});
    const Offsets person_offsets = read_offsets(p, times.size(), people.count);
    const Offsets object_offsets = read_offsets(o, times.size(), objects.count);
    const int64_t *first_person = person_offsets.data(), *first_object = object_offsets.data();
    const double* time = times.data();
    const py::ssize_t count = times.size();

    const py::gil_scoped_release unlocked;
    for (; f < count; ++f) {
      take({time[f], people.slice(first_person[f], first_person[f + 1]),
            objects.slice(first_object[f], first_object[f + 1])});
    }
  } catch (const InputError& error) {
    const py::object lines = chunk.attr("lines");
    if (lines.is_none()) fail<InputError>(source, ", at ", times.data()[f], " s: ", error.what());
    fail<InputError>(source, ", line ", py::str(lines[py::int_(f)]).cast<std::string>(), ": ",
                     error.what());
  }
  release();
}

void FrameReader::release() {
  people_.release();
  objects_.release();
}

}  // namespace geovis::bindings
