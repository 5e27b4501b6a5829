#include "bindings/frames.h"

#include <algorithm>

#include "errors.h"

namespace geovis::bindings {
namespace {

std::string shape_of(const py::object& array) { return shown(array.attr("shape")); }

std::string_view read_text(py::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) {
    PyErr_Clear();
    fail<InputError>("expected an id or a name as valid text, but got ", shown(text), ".");
  }
  return {bytes, static_cast<size_t>(size)};
}

void read_id(py::handle value, Id& id) {
  if (PyLong_CheckExact(value.ptr())) {
    int overflow = 0;
    id.set(PyLong_AsLongLongAndOverflow(value.ptr(), &overflow));
    if (overflow) id.set(read_text(py::str(value))), id.number = true;
    return;
  }
  if (PyUnicode_Check(value.ptr())) return id.set(read_text(value));
  if (value.is_none()) return id.set(-1);
  // numpy's integers, and the whole floats in which trackers often hand out ids.
  const auto whole = py::reinterpret_steal<py::object>(PyNumber_Long(value.ptr()));
  if (!whole || PyBool_Check(value.ptr()) || !whole.equal(value)) {
    PyErr_Clear();
    fail<InputError>("an id must be an integer or text, but got ", shown(value), ".");
  }
  read_id(whole, id);
}

// Calls read(item, place) for each item of `values`, with a place in `out` for each.
template <class T, class Read>
void read_list(py::handle values, const char* kind, const char* what, std::vector<T>& out,
               Read read) {
  if (values.is_none()) return out.clear();
  py::object items = py::reinterpret_borrow<py::object>(values);
  if (!PyList_CheckExact(values.ptr())) {
    if (py::hasattr(values, "tolist")) items = values.attr("tolist")();
    PyObject* const given = items.ptr();
    if (!PySequence_Check(given) || PyUnicode_Check(given) || PyBytes_Check(given))
      fail<InputError>(kind, what, " must be a list, but got ", shown(values), ".");
    items = py::list(items);
  }
  out.resize(PyList_GET_SIZE(items.ptr()));
  // Reading an item can run Python code, which may shorten the list.
  for (Py_ssize_t i = 0; i < static_cast<Py_ssize_t>(out.size()); ++i) {
    PyObject* const item = PyList_GetItem(items.ptr(), i);
    if (!item) throw py::error_already_set();
    read(py::reinterpret_borrow<py::object>(item), out[i]);
  }
}

template <class Integer>
bool read_integers(py::handle values, std::vector<Id>& ids) {
  using Array = py::array_t<Integer, py::array::c_style>;
  if (!Array::check_(values)) return false;
  const auto array = py::reinterpret_borrow<Array>(values);
  if (array.ndim() != 1) return false;
  ids.resize(array.size());
  const Integer* value = array.data();
  for (Id& id : ids) id.set(*value++);
  return true;
}

void read_ids(py::handle values, const char* kind, std::vector<Id>& ids) {
  if (!PyList_CheckExact(values.ptr()) &&
      (read_integers<int64_t>(values, ids) || read_integers<int32_t>(values, ids)))
    return;
  read_list(values, kind, "_ids", ids, read_id);
}

Floats read_floats(py::handle values, const char* what) {
  if (Floats::check_(values)) return py::reinterpret_borrow<Floats>(values);
  if (Floats array = Floats::ensure(values)) return array;
  // This takes any other tensor, or says why it cannot.
  return py::module_::import("geovis_edge.data.frame").attr("as_array")(values, what);
}

double read_time(py::handle value) {
  const double time = PyFloat_AsDouble(value.ptr());
  if (time == -1 && PyErr_Occurred()) {
    PyErr_Clear();
    fail<InputError>("time must be a number of seconds, but got ", shown(value), ".");
  }
  return time;
}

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

std::string shown(py::handle value) {
  return py::module_::import("reprlib").attr("repr")(value).cast<std::string>();
}

py::object to_python(const Id& id) {
  if (!id.number) return py::str(id.spelled());
  return id.integer ? py::int_(id.key) : py::int_(py::str(id.text));
}

Sightings HeldSightings::read(py::handle values, py::handle ids, py::handle names,
                              py::handle appearance, py::handle skeleton, int keypoints) {
  const char *kind = skeleton ? "person" : "object", *what = skeleton ? "keypoints" : "boxes";
  read_ids(ids, kind, ids_);
  Sightings seen;
  seen.count = static_cast<int>(ids_.size());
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
    read_list(names, kind, "_names", names_, [](py::handle name, std::string& text) {
      if (const std::string_view given = name.is_none() ? "" : read_text(name); given != text)
        text = given;
    });
    if (names_.size() != ids_.size())
      fail<InputError>("got ", names_.size(), " object_names for ", seen.count, " objects.");
    seen.names = names_.data();
  }
  return seen;
}

HeldChunk::Kind::Kind(py::handle given, py::ssize_t frames, py::handle skeleton, int keypoints)
    : rows(held.read(given.attr("values"), given.attr("ids"), given.attr("names"),
                     given.attr("appearance"), skeleton, keypoints)),
      offsets(read_offsets(given, frames, rows.count)) {}

HeldChunk::HeldChunk(py::handle chunk, py::handle skeleton, int keypoints)
    : times_(chunk.attr("times")),
      people_(chunk.attr("people"), size(), skeleton, keypoints),
      objects_(chunk.attr("objects"), size(), {}, 0) {}

Frame HeldChunk::operator[](py::ssize_t f) const {
  const auto slice = [f](const Kind& kind) {
    return kind.rows.slice(kind.offsets.data()[f], kind.offsets.data()[f + 1]);
  };
  return {times_.data()[f], slice(people_), slice(objects_)};
}

FrameReader::FrameReader(py::object skeleton)
    : skeleton_(std::move(skeleton)), keypoints_(static_cast<int>(py::len(skeleton_))) {}

Frame FrameReader::read(py::handle frame) {
  const auto interned = PyUnicode_InternFromString;
  static PyObject* const fields[] = {interned("time"),         interned("keypoints"),
                                     interned("person_ids"),   interned("person_appearance"),
                                     interned("boxes"),        interned("object_ids"),
                                     interned("object_names"), interned("object_appearance")};
  const auto field = [&](int f) {
    const auto value = py::reinterpret_steal<py::object>(PyObject_GetAttr(frame.ptr(), fields[f]));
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
  const Times times(chunk.attr("times"));
  py::ssize_t f = 0;
  if (times.size() == 0) return;
  try {
    const HeldChunk frames(chunk, skeleton_, keypoints_);
    const py::gil_scoped_release unlocked;
    for (; f < frames.size(); ++f) take(frames[f]);
  } catch (const InputError& error) {
    const py::object lines = chunk.attr("lines");
    if (lines.is_none()) fail<InputError>(source, ", at ", times.data()[f], " s: ", error.what());
    fail<InputError>(source, ", line ", py::str(lines[py::int_(f)]).cast<std::string>(), ": ",
                     error.what());
  }
}

void FrameReader::release() {
  people_.release();
  objects_.release();
}

}  // namespace geovis::bindings
