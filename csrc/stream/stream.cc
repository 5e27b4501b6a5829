#include "stream/stream.h"

#include <algorithm>
#include <cmath>

#include "errors.h"
#include "stream/rules.h"

namespace geovis {
namespace {

using rules::kTimeTolerance;

bool any_visible(const Point* points, int count) {
  return std::any_of(points, points + count, [](Point point) { return point.visible(); });
}

bool any_nan(const float* values, int count) {
  int found = 0;
  for (int i = 0; i < count; ++i) found |= std::isnan(values[i]);
  return found;
}

}  // namespace

Stream::Stream(const FeatureSpec& features, const DecodingSpec* decoding, Camera camera)
    : features_(features), decoding_(decoding), camera_(std::move(camera)) {
  const Point size = camera_.size;
  check_ = {
      camera_.body.keypoints, size, features.person_appearance, features.object_appearance, {}};
  for (const auto& [name, box] : camera_.zones) {
    check_.zone_names.push_back(name);
    Track& zone = *zones_.emplace_back(make_track({name}, false, 0));
    const Point corners[] = {{box[0] * size.x, box[1] * size.y},
                             {box[2] * size.x, box[3] * size.y}};
    zone.motion.step_object(corners, 1);
    zone.labeller.reset();
    set_name(zone, name);
  }
}

void Stream::check(const Frame& frame) const {
  if (closed_) fail<InputError>("this stream is closed. Open a new one.");
  check_(frame, time_);
}

void Stream::take(const Frame& frame, Batch& batch, const Overflow& overflow) {
  const double time = frame.time;
  if (time_ == FrameCheck::kBeforeFirstFrame) first_time_ = time;
  if (time - time_ > rules::kObjectMemory + kTimeTolerance) {
    // Everything expires below, so the steps of the gap need not run.
    next_step_ = std::ceil((time - first_time_ - kTimeTolerance) * features_.rate);
  }
  expire(people_, time, rules::kPersonMemory);
  expire(objects_, time, rules::kObjectMemory);
  sight_people(frame.people, time);
  if (!features_.zones_only) sight_objects(frame.objects, time);
  time_before_ = std::exchange(time_, time);
  const int64_t first_step = next_step_;
  const auto time_of = [this](int64_t step) { return first_time_ + step / features_.rate; };
  // Counted first, so that the stream stays whole if `overflow` throws.
  while (time_of(next_step_) <= time + kTimeTolerance) ++next_step_;
  int others = batch.size();
  for (int64_t step = first_step; step < next_step_; ++step) {
    if (overflow.run && batch.size() - others >= overflow.rows) {
      overflow.run();
      others = 0;
    }
    run_step(step, time_of(step), batch);
  }
}

void Stream::prefetch_tracks(bool contents) const {
  for (const auto* tracks : {&people_.all(), &objects_.all(), &zones_}) {
    for (const SharedTrack& track : *tracks) {
      if (!contents) {
        prefetch(track.get(), sizeof(Track));
        continue;
      }
      prefetch(track->id.get(), sizeof(Id));
      prefetch_all(track->previous.points, track->latest.points, track->motion.keypoints,
                   track->state);
      if (track->labeller) track->labeller->prefetch();
    }
  }
  // GCC drops a function that only prefetches.
  asm volatile("");
}

void Stream::close() {
  for (TrackTable* table : {&people_, &objects_}) depart(*table, [](const Track&) { return true; });
  closed_ = true;
}

void Stream::settle() {
  for (const SharedTrack& person : people_.all()) {
    if (person->undecoded_rows == 0) person->labeller->advance(next_step_ - 1, news);
  }
  const auto finished = [this](const SharedTrack& track) {
    if (track->undecoded_rows > 0) return false;
    if (track->labeller) track->labeller->finish(track->end, news);
    return true;
  };
  departed_.erase(std::remove_if(departed_.begin(), departed_.end(), finished), departed_.end());
}

void Stream::take_guesses() {
  for (int kind = 0; kind < 2; ++kind) {
    const std::vector<SharedTrack>& tracks = (kind == 0 ? people_ : objects_).all();
    const bool labelled = kind == 0 || decoding_->objects.classes;
    guesses[kind].resize(labelled ? tracks.size() : 0);
    for (size_t t = 0; t < guesses[kind].size(); ++t) {
      guesses[kind][t].id = tracks[t]->id;
      guesses[kind][t].guess = tracks[t]->labeller->guess();
    }
  }
}

SharedTrack Stream::make_track(const Id& id, bool is_person, double time) {
  auto track = std::make_shared<Track>();
  track->id = std::make_shared<const Id>(id);
  track->first_seen = time;
  track->appearance.resize(is_person ? features_.person_appearance : features_.object_inputs());
  track->motion.is_person = is_person;
  track->motion.keypoints.resize(is_person ? features_.joints : 2);
  track->news = &news;
  if (decoding_ && (is_person || decoding_->objects.classes)) {
    track->labeller.emplace(*decoding_, is_person, track->id,
                            is_person ? features_.near_objects : 0);
  }
  return track;
}

void Stream::set_name(Track& track, const std::string& name) const {
  for (size_t n = 0; n < features_.names.size() && !name.empty(); ++n) {
    track.appearance[features_.object_appearance + n] = features_.names[n] == name;
  }
}

// Stores `points_` as a sighting.
void Stream::record(TrackTable& table, const Sightings& seen, int row, double time) {
  const bool is_person = &table == &people_;
  Track* track = table.find(seen.ids[row], row);
  if (track && is_person && jumped(*track, time)) {
    depart(table, [track](const Track& other) { return &other == track; });
    track = nullptr;
  }
  if (!track) {
    table.add(make_track(seen.ids[row], is_person, time));
    track = table.all().back().get();
  }
  std::swap(track->previous, track->latest);
  track->latest.time = time;
  track->latest.points = points_;
  const int width = is_person ? features_.person_appearance : features_.object_appearance;
  if (width && !any_nan(seen.appearance_row(row), width)) {
    std::copy_n(seen.appearance_row(row), width, track->appearance.begin());
  }
  if (seen.names) set_name(*track, seen.names[row]);
}

void Stream::sight_people(const Sightings& people, double time) {
  points_.resize(camera_.body.points);
  for (int row = 0; row < people.count; ++row) {
    if (!people.ids[row].tracked()) {
      ++untracked_;
      continue;
    }
    camera_.body.locate(people.row(row), people.width, points_.data());
    if (any_visible(points_.data(), features_.joints)) record(people_, people, row, time);
  }
}

void Stream::sight_objects(const Sightings& objects, double time) {
  for (int row = 0; row < objects.count; ++row) {
    const float* box = objects.row(row);
    if (!objects.ids[row].tracked()) {
      ++untracked_;
    } else if (!any_nan(box, 4) && (box[2] > box[0] || box[3] > box[1])) {
      points_ = {{box[0], box[1]}, {box[2], box[3]}};
      record(objects_, objects, row, time);
    }
  }
}

// True if most joints in `points_` are too far from where the person was last seen.
bool Stream::jumped(const Track& person, double time) const {
  const Body& body = camera_.body;
  // A hand, or any skeleton that is not a body, may well move by its own size in a step.
  if (body.bones.empty()) return false;
  const float torso = person.last_step ? person.motion.scale : body.torso_length(points_.data());
  const double away = std::max(time - person.latest.time - 0.1, 0.);
  const float limit = torso * (rules::kLongestJump + rules::kRunningSpeed * away);
  int votes = 0;
  for (int j = 0; j < features_.joints; ++j) {
    const float moved = (points_[j] - person.latest.points[j]).squared();
    votes += (moved > limit * limit) - (moved <= limit * limit);
  }
  return votes > 0;
}

void Stream::expire(TrackTable& table, double time, double memory) {
  int excess = static_cast<int>(table.all().size()) - rules::kMostRemembered;
  depart(table, [&](const Track& track) {
    if (time - track.latest.time > memory + kTimeTolerance) return true;
    return track.latest.time < time_ && excess-- > 0;
  });
}

template <class Predicate>
void Stream::depart(TrackTable& table, Predicate leaves) {
  const size_t first = departed_.size();
  table.remove(leaves, departed_);
  for (size_t d = first; d < departed_.size(); ++d) {
    Track& track = *departed_[d];
    const double held = track.motion.is_person ? 0 : rules::kObjectMemory;
    track.end = std::min(track.latest.time + held, time_);
  }
}

// The track's points at step time `at`, or null if it was not in sight then.
const Point* Stream::resample(const Track& track, double at) {
  const Sample &before = track.previous, &after = track.latest;
  if (after.time != time_) {
    const bool since_last_step = after.time > at - 1 / features_.rate + kTimeTolerance;
    return since_last_step ? after.points.data() : nullptr;
  }
  if (at >= time_ - kTimeTolerance) return after.points.data();
  const double gap = after.time - before.time;
  if (gap > rules::kLongestInterpolation + kTimeTolerance) {
    return before.time == time_before_ && !before.points.empty() ? before.points.data() : nullptr;
  }
  const float share = (at - before.time) / gap;
  points_.resize(after.points.size());
  for (size_t p = 0; p < points_.size(); ++p) {
    const Point between = before.points[p] + (after.points[p] - before.points[p]) * share;
    points_[p] = between.visible() ? between : share < 0.5f ? before.points[p] : after.points[p];
  }
  return points_.data();
}

void Stream::run_step(int64_t step, double at, Batch& batch) {
  const auto elapsed = [step](const Track& track) {
    return track.last_step ? static_cast<int>(std::min<int64_t>(step - *track.last_step, 1000)) : 1;
  };
  scene_.people.clear();
  scene_.objects.clear();
  for (const SharedTrack& person : people_.all()) {
    const Point* points = resample(*person, at);
    if (!points || !any_visible(points, features_.joints)) continue;
    person->motion.step_person(points, camera_.body, elapsed(*person), camera_.size.y / 5);
    scene_.people.add(person, features_.reach);
  }
  for (const SharedTrack& object : objects_.all()) {
    const Point* corners = resample(*object, at);
    if (!corners && !object->last_step) continue;
    object->motion.step_object(corners, elapsed(*object));
    scene_.objects.add(object, features_.reach);
  }
  if (scene_.people.tracks.empty() && scene_.objects.tracks.empty()) return;
  for (const SharedTrack& zone : zones_) scene_.objects.add(zone, features_.reach);
  scene_.append_rows(features_, camera_.size, step, at, batch);
}

}  // namespace geovis
