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

void Guesses::take(const Stream& stream) {
  const auto take = [](const Roster& roster, OfKind& guesses) {
    guesses.clear();
    for (const Roster::Entry& track : roster.known)
      guesses.emplace_back(&track->who.id, track->guess(true));
  };
  take(stream.people(), people);
  if (stream.labels_objects()) take(stream.objects(), objects);
}

ResultWriter::ResultWriter(py::tuple person_labels, py::tuple object_labels)
    : person_labels_(std::move(person_labels)),
      object_labels_(std::move(object_labels)),
      update_type_(types.attr("Update")),
      guess_type_(types.attr("Guess")),
      segment_type_(py::module_::import("geovis_edge.data.timeline").attr("Segment")) {}

py::object ResultWriter::id(const Id* id) {
  if (!id) return py::none();
  if (id->number) return to_python(*id);
  auto& [known, text] = texts_[static_cast<uint64_t>(id->key) % texts_.size()];
  if (!text || !(known == *id)) text = to_python(*id), known = *id;
  return text;
}

py::list ResultWriter::segments(std::vector<Segment>& segments) {
  py::list list(segments.size());
  // Segments make no cycles, and hundreds of streams' lists would set off full collections.
  PyObject_GC_UnTrack(list.ptr());
  py::ssize_t next = 0;
  for (const Segment& s : segments) {
    const py::object end = s.end ? py::object(py::float_(*s.end)) : py::none();
    py::object segment = make(
        segment_type_, s.is_person ? person_ : object_, id(&s.who.id), py::float_(s.start), end,
        label_of(s.is_person ? person_labels_ : object_labels_, s.label),
        id(s.target ? &*s.target : nullptr), py::float_(s.confidence), id(s.who.first_id.get()));
    PyList_SET_ITEM(list.ptr(), next++, segment.release().ptr());
  }
  segments.clear();
  return list;
}

py::dict ResultWriter::by_id(const Guesses::OfKind& guesses, const py::tuple& labels) {
  py::dict all;
  for (const auto& [own, guess] : guesses) {
    all[id(own)] = make(guess_type_, label_of(labels, guess.label), py::float_(guess.confidence),
                        id(guess.target), label_of(labels, guess.next_label));
  }
  return all;
}

py::object ResultWriter::update(const Stream& stream, const Guesses& guesses, News& news) {
  return make(update_type_, py::float_(stream.time()), by_id(guesses.people, person_labels_),
              by_id(guesses.objects, object_labels_), segments(news.started), segments(news.ended),
              person_labels_, py::float_(stream.settled()));
}

}  // namespace geovis::bindings
