#include "bindings/streams.h"

#include <cmath>
#include <optional>

#include "bindings/arrays.h"
#include "errors.h"

namespace geovis::bindings {
namespace {

// Gives a stream to one call at a time.
struct Release {
  void operator()(BoundStream* stream) const {
    stream->reader.release();
    stream->busy.store(false, std::memory_order_release);
  }
};
using Claim = std::unique_ptr<BoundStream, Release>;

Claim claim(BoundStream& stream) {
  // Only the holder of the GIL comes here, so nobody can claim it between these two lines.
  if (stream.busy.load(std::memory_order_acquire))
    fail<InputError>(
        "another thread is using this stream, or it is given twice. Give each thread its own.");
  stream.busy.store(true, std::memory_order_relaxed);
  return Claim(&stream);
}

Claim claim(py::handle python_stream, const BoundEngine& owner) {
  static PyObject* const field = PyUnicode_InternFromString("_native");
  py::detail::make_caster<BoundStream> native;
  if (!native.load(py::getattr(python_stream, field, py::handle(Py_False)), false))
    fail<InputError>("expected a stream, as Recognizer.stream makes it.");
  BoundStream& stream = native;
  if (stream.owner.get() != &owner) fail<InputError>("it belongs to another recognizer.");
  return claim(stream);
}

void warn_of_problem(const BoundStream& stream) {
  if (stream.told == Problem::kNone) return;
  const std::string text = "stream \"" + stream.name + "\": " + stream.explanation;
  if (PyErr_WarnEx(PyExc_UserWarning, text.c_str(), 2)) throw py::error_already_set();
}

// One frame for each of many streams. A stream that refuses its frame sits the round out.
class Turns final : public Round {
 public:
  struct Turn {
    Claim bound;  // null if it could not be had
    Frame frame;
    bool absent = false, checked = false, has_segments = false, has_new_problem = false;
    double settled = kNever;
    std::optional<std::string> refusal;
  };

  explicit Turns(size_t count) : all(count) {}

  // Calls fill(turn, index) for each, and notes its InputError.
  template <class Fill>
  void fill(Fill fill) {
    for (size_t index = 0; index < all.size(); ++index) {
      try {
        fill(all[index], index);
      } catch (const InputError& error) {
        all[index].refusal = error.what();
      }
    }
  }

  void run(BoundEngine& owner) {
    const py::gil_scoped_release unlocked;
    owner.engine.push(*this);
  }

  void run_and_warn(BoundEngine& owner) {
    run(owner);
    for (const Turn& turn : all) {
      if (turn.has_new_problem) warn_of_problem(*turn.bound);
    }
  }

  // As the Python type of that name, with `more` fields than News has.
  template <class... More>
  py::object news(ResultWriter& results, const char* type, const More&... more) {
    const py::module_& types = results.types;
    py::list settled(all.size());
    const py::object started = types.attr("ByCamera")(), ended = types.attr("ByCamera")();
    py::dict refused, problems;
    for (size_t index = 0; index < all.size(); ++index) {
      const Turn& turn = all[index];
      PyList_SET_ITEM(settled.ptr(), index, py::float_(turn.settled).release().ptr());
      if (!turn.refusal && !turn.has_new_problem && !turn.has_segments) continue;
      const py::int_ key(index);
      if (turn.refusal) {
        refused[key] = py::module_::import("geovis_edge.errors").attr("InputError")(*turn.refusal);
        continue;
      }
      if (turn.has_new_problem) problems[key] = turn.bound->problem();
      News& news = turn.bound->stream.news;
      if (!news.started.empty()) started[key] = results.segments(news.started);
      if (!news.ended.empty()) ended[key] = results.segments(news.ended);
    }
    return types.attr(type)(started, ended, refused, problems, settled, more...);
  }

  std::vector<Turn> all;
  std::function<void(Turn&, int index)> on_settled;

 private:
  int size() const override { return static_cast<int>(all.size()); }

  Stream* turn(int index, Frame& frame) override {
    if (index + 1 < size()) {
      const Sightings& next = all[index + 1].frame.people;
      fetch(next.values, sizeof(float) * next.count * next.width);
    }
    Turn& turn = all[index];
    if (!turn.bound) return nullptr;
    turn.settled = turn.bound->stream.settled();
    if (turn.refusal || turn.absent) return nullptr;
    try {
      if (!turn.checked) turn.bound->stream.check(turn.frame);
    } catch (const InputError& error) {
      turn.refusal = error.what();
      return nullptr;
    }
    frame = turn.frame;
    return &turn.bound->stream;
  }

  void settled(int index) override {
    Turn& turn = all[index];
    BoundStream& bound = *turn.bound;
    const Stream& stream = bound.stream;
    turn.settled = stream.settled();
    turn.has_segments = !stream.news.started.empty() || !stream.news.ended.empty();
    const Problem problem = stream.checkup().problem();
    turn.has_new_problem = std::exchange(bound.told, problem) != problem;
    if (turn.has_new_problem) bound.explanation = stream.checkup().explain(problem);
    if (on_settled) on_settled(turn, index);
  }
};

void take_guesses(Turns::Turn& turn, int) { turn.bound->newest.take(turn.bound->stream); }

void read_and_check(Turns::Turn& turn, py::handle frame) {
  turn.frame = turn.bound->reader.read(frame);
  turn.bound->stream.check(turn.frame);
  turn.checked = true;
}

}  // namespace

BoundStream::BoundStream(std::shared_ptr<BoundEngine> engine, const Camera& camera,
                         py::object skeleton, std::string name, bool labels_objects)
    : owner(std::move(engine)),
      stream(owner->engine.context(true, labels_objects), camera),
      reader(std::move(skeleton)),
      name(std::move(name)) {}

py::object BoundStream::push(py::handle frame) {
  Turns turns(1);
  turns.all[0].bound = claim(*this);
  read_and_check(turns.all[0], frame);
  turns.on_settled = take_guesses;
  turns.run_and_warn(*owner);
  return update(stream.news);
}

py::object BoundStream::guesses() {
  const Claim claimed = claim(*this);
  News none;
  newest.take(stream);
  return update(none);
}

py::object BoundStream::close() {
  const Claim claimed = claim(*this);
  stream.close();
  stream.settle();
  newest.take(stream);
  return update(stream.news);
}

py::object BoundStream::problem() const {
  return told == Problem::kNone ? py::object(py::none()) : py::str(explanation);
}

py::dict push_all(BoundEngine& owner, const py::list& streams, const py::list& frames) {
  Turns turns(streams.size());
  turns.fill([&](Turns::Turn& turn, size_t s) {
    turn.bound = claim(streams[s], owner);
    read_and_check(turn, frames[s]);
  });
  for (size_t s = 0; s < turns.all.size(); ++s) {
    if (const auto& refusal = turns.all[s].refusal)
      fail<InputError>(py::repr(streams[s]).cast<std::string>(), ": ", *refusal);
  }
  turns.on_settled = take_guesses;
  turns.run_and_warn(owner);
  py::dict updates;
  for (size_t s = 0; s < turns.all.size(); ++s)
    updates[streams[s]] = turns.all[s].bound->update(turns.all[s].bound->stream.news);
  return updates;
}

py::object step(BoundEngine& owner, const py::list& streams, py::handle frames) {
  if (py::len(frames) != streams.size())
    fail<InputError>("got ", py::len(frames), " frames for ", streams.size(), " streams.");
  const bool listed = PyList_Check(frames.ptr());
  std::optional<HeldChunk> chunk;
  Turns turns(streams.size());
  int keypoints = 0;
  turns.fill([&](Turns::Turn& turn, size_t s) {
    turn.bound = claim(streams[s], owner);
    FrameReader& reader = turn.bound->reader;
    if (listed) return void(turn.frame = reader.read(frames[py::int_(s)]));
    if (!chunk) chunk.emplace(frames, reader.skeleton(), keypoints = reader.keypoints());
    turn.frame = (*chunk)[s];
    if (turn.frame.people.count && reader.keypoints() != keypoints)
      fail<InputError>("people have ",
                       reader.skeleton().attr("mismatch")(keypoints).cast<std::string>());
  });
  turns.run(owner);
  return turns.news(owner.results, "News");
}

py::object step_arrays(BoundEngine& owner, const py::list& streams, const py::tuple& fields) {
  const int cameras = static_cast<int>(streams.size());
  Turns turns(cameras);
  for (int c = 0; c < cameras; ++c) turns.all[c].bound = claim(streams[c], owner);
  const BoundStream& first = *turns.all.at(0).bound;
  const HeldArrays frames(fields, cameras, first.reader);
  for (int c = 0; c < cameras; ++c) {
    turns.all[c].frame = frames[c];
    turns.all[c].absent = std::isnan(turns.all[c].frame.time);
  }

  const bool labels_objects = first.stream.labels_objects();
  GuessArrays people(cameras, frames.person_slots());
  GuessArrays objects(cameras, labels_objects ? frames.object_slots() : 0);
  turns.on_settled = [&](const Turns::Turn& turn, int c) {
    people.write(c, turn.bound->stream.people(), turn.frame.people);
    if (labels_objects) objects.write(c, turn.bound->stream.objects(), turn.frame.objects);
  };
  turns.run_and_warn(owner);
  return turns.news(owner.results, "BatchUpdate", people.labels, people.confidences,
                    people.target_array(owner.results), objects.labels, objects.confidences);
}

}  // namespace geovis::bindings
