#include "bindings/recordings.h"

#include <deque>
#include <unordered_map>

#include "bindings/tensors.h"
#include "stream/recording.h"

namespace geovis::bindings {
namespace {

void read_tracks(py::handle tracks, const std::function<void(const Frame&)>& take) {
  FrameReader reader(tracks.attr("skeleton"));
  // A path may hold bytes that are not UTF-8.
  const auto source = tracks.attr("source").attr("encode")("utf-8", "replace").cast<std::string>();
  for (py::handle chunk : tracks.attr("chunks")()) reader.read_chunk(chunk, source, take);
}

}  // namespace

py::tuple recognize(BoundEngine& owner, const Camera& camera, py::handle tracks,
                    bool labels_objects, double overhang) {
  Stream::Context context = owner.engine.context(false, labels_objects);
  context.overhang = overhang;
  Recording recording(owner.engine, context, camera);
  read_tracks(tracks, [&](const Frame& frame) { recording.take(frame); });
  {
    const py::gil_scoped_release unlocked;
    recording.finish();
  }
  const Checkup& checkup = recording.stream.checkup();
  const Problem problem = checkup.problem();
  return py::make_tuple(
      owner.results.segments(recording.stream.news.ended),
      problem == Problem::kNone ? py::object(py::none()) : py::str(checkup.explain(problem)),
      Checkup::fatal(problem));
}

py::dict featurize(const FeatureSpec& spec, const std::vector<Camera>& cameras,
                   const std::vector<py::object>& recordings) {
  Arena arena;
  const Stream::Context context{spec, Kernels::chosen(), arena, nullptr, nullptr, false};
  std::deque<Stream> streams;  // whose tracks the rows refer to
  Scene scene;
  Batch batch;
  std::vector<int> people_ends, object_ends;
  for (size_t r = 0; r < recordings.size(); ++r) {
    Stream& stream = streams.emplace_back(context, cameras.at(r));
    read_tracks(recordings[r], [&](const Frame& frame) {
      stream.check(frame);
      stream.take(frame, scene, batch);
    });
    people_ends.push_back(batch.people.size());
    object_ends.push_back(batch.objects.size());
  }

  py::list ids;
  std::unordered_map<const Id*, int> numbers;
  const auto number = [&](const Id* id) {
    if (!id) return -1;
    const auto [entry, added] = numbers.emplace(id, static_cast<int>(numbers.size()));
    if (added) ids.append(to_python(*id));
    return entry->second;
  };
  std::vector<int> row_ids, row_recordings, candidates;
  std::vector<double> times;
  for (const Rows* rows : {&batch.people, &batch.objects}) {
    const std::vector<int>& ends = rows == &batch.people ? people_ends : object_ends;
    for (int r = 0, recording = 0; r < rows->size(); ++r) {
      while (r == ends[recording]) ++recording;
      row_ids.push_back(number(&rows->sources[r].track->who.id));
      row_recordings.push_back(recording);
      times.push_back(rows->sources[r].time);
    }
  }
  for (const Id* id : batch.people.candidates) candidates.push_back(number(id));

  const auto array = [](const auto& values) { return py::array(values.size(), values.data()); };
  using namespace py::literals;
  return py::dict(
      "inputs"_a = to_python(batch.lay_out(spec), spec), "ids"_a = ids,
      "row_ids"_a = array(row_ids), "recordings"_a = array(row_recordings),
      "times"_a = array(times),
      "candidates"_a = array(candidates).reshape({batch.people.size(), spec.near_objects}));
}

}  // namespace geovis::bindings
