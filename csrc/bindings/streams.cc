#include "bindings/streams.h"

#include <cmath>
#include <optional>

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
    Claim bound;  // null if it has no frame
    Frame frame;
    bool checked = false, has_segments = false, has_new_problem = false;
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

  py::object news(ResultWriter& results) {
    const py::module_ types = py::module_::import("geovis_edge.data.update");
    const py::object started = types.attr("ByCamera")(), ended = types.attr("ByCamera")();
    py::dict refused, problems;
    for (size_t index = 0; index < all.size(); ++index) {
      const Turn& turn = all[index];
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
    return types.attr("News")(started, ended, refused, problems);
  }

  std::vector<Turn> all;
  std::function<void(int)> on_settled;

 private:
  int size() const override { return static_cast<int>(all.size()); }

  Stream* turn(int index, Frame& frame) override {
    Turn& turn = all[index];
    if (!turn.bound || turn.refusal) return nullptr;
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
    turn.has_segments = !stream.news.started.empty() || !stream.news.ended.empty();
    const Problem problem = stream.checkup().problem();
    turn.has_new_problem = std::exchange(bound.told, problem) != problem;
    if (turn.has_new_problem) bound.explanation = stream.checkup().explain(problem);
    if (on_settled) on_settled(index);
  }
};

void read_and_check(Turns::Turn& turn, py::handle frame) {
  turn.frame = turn.bound->reader.read(frame);
  turn.bound->stream.check(turn.frame);
  turn.checked = true;
}

// The guesses for the slots of one kind, (cameras, slots).
struct GuessArrays {
  GuessArrays(py::ssize_t cameras, py::ssize_t slots)
      : slots(slots),
        labels({cameras, slots}),
        confidences({cameras, slots}),
        targets(labels.size()) {
    std::fill_n(label_data, labels.size(), -1);
    std::fill_n(confidence_data, labels.size(), 0.f);
  }

  // It needs no GIL.
  void write(int camera, const Roster& roster, const Sightings& seen) {
    size_t next = 0;
    for (int row = 0; row < seen.count; ++row) {
      const Track* const track = seen.empty_slot(row) ? nullptr : roster.find(seen.ids[row], next);
      if (!track) continue;
      const Guess guess = track->guess(false);
      const py::ssize_t at = camera * slots + row;
      label_data[at] = guess.label, confidence_data[at] = guess.confidence,
      targets[at] = guess.target;
    }
  }

  py::array target_array(ResultWriter& results) const {
    // numpy fills it with null pointers.
    py::array array(py::dtype("O"), {labels.shape(0), slots});
    PyObject** item = static_cast<PyObject**>(array.mutable_data());
    for (const Id* target : targets) *item++ = results.id(target).release().ptr();
    return array;
  }

  const py::ssize_t slots;
  py::array_t<int32_t> labels;
  Floats confidences;
  std::vector<const Id*> targets;
  int32_t* const label_data = labels.mutable_data();
  float* const confidence_data = confidences.mutable_data();
};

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
  turns.run_and_warn(*owner);
  return owner->results.update(stream, stream.news);
}

py::object BoundStream::guesses() {
  const Claim claimed = claim(*this);
  News none;
  return owner->results.update(stream, none);
}

py::object BoundStream::close() {
  const Claim claimed = claim(*this);
  stream.close();
  stream.settle();
  return owner->results.update(stream, stream.news);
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
  turns.run_and_warn(owner);
  py::dict updates;
  for (size_t s = 0; s < turns.all.size(); ++s) {
    Stream& stream = turns.all[s].bound->stream;
    updates[streams[s]] = owner.results.update(stream, stream.news);
  }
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
  return turns.news(owner.results);
}

py::tuple step_arrays(BoundEngine& owner, const py::list& streams, const Times& times,
                      const py::tuple& people, const py::tuple& objects) {
  const int cameras = static_cast<int>(streams.size());
  if (times.size() != cameras || cameras == 0) fail<InputError>("each camera needs a time.");
  Turns turns(cameras);
  for (int c = 0; c < cameras; ++c) turns.all[c].bound = claim(streams[c], owner);
  const BoundStream& first = *turns.all[0].bound;
  HeldSightings held[2];
  Sightings rows[] = {held[0].read(people[1], people[0], py::none(), people[2],
                                   first.reader.skeleton(), first.reader.keypoints()),
                      held[1].read(objects[1], objects[0], objects[3], objects[2], {}, 0)};
  rows[0].padded = rows[1].padded = true;
  const int slots[] = {rows[0].count / cameras, rows[1].count / cameras};
  const bool labels_objects = first.stream.labels_objects();
  for (int c = 0; c < cameras; ++c) {
    const auto slice = [&](int kind) {
      return rows[kind].slice(c * slots[kind], (c + 1) * slots[kind]);
    };
    turns.all[c].frame = {times.data()[c], slice(0), slice(1)};
    if (std::isnan(times.data()[c])) turns.all[c].bound.reset();
  }

  GuessArrays of_people(cameras, slots[0]), of_objects(cameras, labels_objects ? slots[1] : 0);
  turns.on_settled = [&](int c) {
    const Turns::Turn& turn = turns.all[c];
    of_people.write(c, turn.bound->stream.people(), turn.frame.people);
    if (labels_objects) of_objects.write(c, turn.bound->stream.objects(), turn.frame.objects);
  };
  turns.run_and_warn(owner);
  return py::make_tuple(turns.news(owner.results), of_people.labels, of_people.confidences,
                        of_people.target_array(owner.results), of_objects.labels,
                        of_objects.confidences);
}

}  // namespace geovis::bindings
