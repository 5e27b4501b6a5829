#include "bindings/results.h"

#include "bindings/frames.h"

namespace geovis::bindings {
namespace {

// A vector call, which spares pybind11's tuple of arguments.
template <class... Arguments>
py::object make(const py::object& type, const Arguments&... arguments) {
  PyObject* const pointers[] = {arguments.ptr()...};
  PyObject* made = PyObject_Vectorcall(type.ptr(), pointers, sizeof...(arguments), nullptr);
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

py::handle label_of(const py::tuple& labels, int index) {
  return index < 0 ? Py_None : PyTuple_GET_ITEM(labels.ptr(), index);
}

}  // namespace

ResultWriter::ResultWriter(py::tuple person_labels, py::tuple object_labels)
    : person_labels_(std::move(person_labels)),
      object_labels_(std::move(object_labels)),
      update_type_(py::module_::import("geovis_edge.data.update").attr("Update")),
      guess_type_(py::module_::import("geovis_edge.data.update").attr("Guess")),
      segment_type_(py::module_::import("geovis_edge.data.timeline").attr("Segment")) {}

py::list ResultWriter::segments(std::vector<Segment>& segments) const {
  py::list list;
  for (const Segment& s : segments) {
    const py::object end = s.end ? py::object(py::float_(*s.end)) : py::none();
    list.append(make(segment_type_, s.is_person ? person_ : object_, to_python(s.id.get()),
                     py::float_(s.start), end,
                     label_of(s.is_person ? person_labels_ : object_labels_, s.label),
                     to_python(s.target.get()), py::float_(s.confidence)));
  }
  segments.clear();
  return list;
}

py::dict ResultWriter::guesses(const std::vector<NamedGuess>& guesses, const py::tuple& labels,
                               IdCache& ids) const {
  py::dict by_id;
  ids.resize(guesses.size());
  for (size_t t = 0; t < ids.size(); ++t) {
    const auto& [id, guess] = guesses[t];
    if (ids[t].first != id) ids[t] = {id, to_python(id.get())};
    by_id[ids[t].second] =
        make(guess_type_, label_of(labels, guess.label), py::float_(guess.confidence),
             to_python(guess.target), label_of(labels, guess.next_label));
  }
  return by_id;
}

py::object ResultWriter::update(Stream& stream, std::array<IdCache, 2>& ids) const {
  const py::list started = segments(stream.news.started), ended = segments(stream.news.ended);
  // Segments make no cycles, and hundreds of streams' lists would set off full collections.
  PyObject_GC_UnTrack(started.ptr());
  PyObject_GC_UnTrack(ended.ptr());
  return make(update_type_, py::float_(stream.time()),
              guesses(stream.guesses[0], person_labels_, ids[0]),
              guesses(stream.guesses[1], object_labels_, ids[1]), started, ended);
}

}  // namespace geovis::bindings
