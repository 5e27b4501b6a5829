#include "bindings/streams.h"

#include <deque>
#include <unordered_map>

#include "bindings/tensors.h"
#include "errors.h"
#include "stream/recording.h"

namespace geovis::bindings {
namespace {

// Gives a stream to one call at a time.
class Claim {
 public:
  explicit Claim(BoundStream& stream) : stream_(stream) {
    if (stream.busy.exchange(true, std::memory_order_acquire)) {
      fail<InputError>("another thread is using this stream. Give each thread its own.");
    }
  }
  Claim(const Claim&) = delete;
  ~Claim() {
    stream_.reader.release();
    stream_.busy.store(false, std::memory_order_release);
  }

 private:
  BoundStream& stream_;
};

void read_tracks(py::handle tracks, const std::function<void(const Frame&)>& take) {
  FrameReader reader(tracks.attr("skeleton"));
  // A path may hold bytes that are not UTF-8.
  const auto source = tracks.attr("source").attr("encode")("utf-8", "replace").cast<std::string>();
  for (py::handle chunk : tracks.attr("chunks")()) reader.read_chunk(chunk, source, take);
}

}  // namespace

BoundStream::BoundStream(std::shared_ptr<BoundEngine> engine, Camera camera, py::object skeleton)
    : owner(std::move(engine)),
      reader(std::move(skeleton)),
      stream(owner->engine.features, &owner->engine.decoding, std::move(camera)) {}

py::object BoundStream::push(py::handle python_frame) {
  const Claim claim(*this);
  const Frame frame = reader.read(python_frame);
  stream.check(frame);
  {
    const py::gil_scoped_release unlocked;
    Stream* const one = &stream;
    owner->engine.push(&one, &frame, 1);
  }
  return update();
}

py::object BoundStream::close() {
  const Claim claim(*this);
  stream.close();
  stream.settle();
  stream.take_guesses();
  return update();
}

py::list push_all(BoundEngine& owner, const std::vector<BoundStream*>& bound,
                  const std::vector<py::object>& python_frames, const py::list& names) {
  std::deque<Claim> claims;
  std::vector<Stream*> streams;
  std::vector<Frame> frames;
  for (size_t s = 0; s < bound.size(); ++s) {
    try {
      if (bound[s]->owner.get() != &owner) fail<InputError>("it belongs to another recognizer.");
      claims.emplace_back(*bound[s]);
      frames.push_back(bound[s]->reader.read(python_frames.at(s)));
      streams.push_back(&bound[s]->stream);
      streams.back()->check(frames.back());
    } catch (const InputError& error) {
      fail<InputError>(py::repr(names[s]).cast<std::string>(), ": ", error.what());
    }
  }
  {
    const py::gil_scoped_release unlocked;
    owner.engine.push(streams.data(), frames.data(), static_cast<int>(streams.size()));
  }
  py::list updates;
  for (BoundStream* stream : bound) updates.append(stream->update());
  return updates;
}

py::list recognize(const BoundEngine& owner, Camera camera, py::handle tracks) {
  Recording recording(owner.engine, std::move(camera));
  read_tracks(tracks, [&](const Frame& frame) { recording.take(frame); });
  {
    const py::gil_scoped_release unlocked;
    recording.finish();
  }
  return owner.results.segments(recording.stream.news.ended);
}

py::dict featurize(const FeatureSpec& spec, const std::vector<Camera>& cameras,
                   const std::vector<py::object>& recordings) {
  Batch batch;
  std::vector<int> people_ends, object_ends;
  for (size_t r = 0; r < recordings.size(); ++r) {
    Stream stream(spec, nullptr, cameras.at(r));
    read_tracks(recordings[r], [&](const Frame& frame) {
      stream.check(frame);
      stream.take(frame, batch);
    });
    people_ends.push_back(batch.people.size());
    object_ends.push_back(batch.objects.size());
  }

  py::list ids;
  std::unordered_map<const Id*, int> numbers;
  const auto number = [&](const SharedId& id) {
    if (!id) return -1;
    const auto [entry, added] = numbers.emplace(id.get(), static_cast<int>(numbers.size()));
    if (added) ids.append(to_python(id.get()));
    return entry->second;
  };
  std::vector<int> row_ids, row_recordings, candidates;
  std::vector<double> times;
  for (const Rows* rows : {&batch.people, &batch.objects}) {
    const std::vector<int>& ends = rows == &batch.people ? people_ends : object_ends;
    for (int r = 0, recording = 0; r < rows->size(); ++r) {
      while (r == ends[recording]) ++recording;
      row_ids.push_back(number(rows->sources[r].track->id));
      row_recordings.push_back(recording);
      times.push_back(rows->sources[r].time);
    }
  }
  for (const SharedId& id : batch.people.candidates) candidates.push_back(number(id));

  const auto array = [](const auto& values) { return py::array(values.size(), values.data()); };
  using namespace py::literals;
  return py::dict(
      "inputs"_a = to_python(batch.lay_out(spec), spec), "ids"_a = ids,
      "row_ids"_a = array(row_ids), "recordings"_a = array(row_recordings),
      "times"_a = array(times),
      "candidates"_a = array(candidates).reshape({batch.people.size(), spec.near_objects}));
}

}  // namespace geovis::bindings
