#include "stream/stream.h"

#include <algorithm>
#include <cmath>

#include "errors.h"
#include "stream/rules.h"
#include "stream/succession.h"

namespace geovis {
namespace {

using rules::kTimeTolerance;

bool any_nan(const float* values, int count) {
  int found = 0;
  for (int i = 0; i < count; ++i) found |= std::isnan(values[i]);
  return found;
}

TrackShape person_shape(const Stream::Context& context, const Body& body) {
  const FeatureSpec& spec = context.features;
  const int lanes = context.kernels.lanes;
  return {whole_vectors(body.points, lanes), whole_vectors(spec.joints, lanes),
          spec.person_appearance, spec.zones_only ? spec.near_objects : 0, context.people};
}

}  // namespace

Stream::Stream(const Context& context, const Camera& camera)
    : context_(context),
      body_(camera.body),
      rotate_(camera.rotate),
      size_(rotate_ % 180 ? Point{camera.size.y, camera.size.x} : camera.size),
      check_{&context.kernels,
             body_->keypoints,
             camera.size,
             context.features.person_appearance,
             context.features.object_appearance,
             {}},
      checkup_(context.live, rotate_),
      person_shape_(person_shape(context, *body_)),
      object_shape_{2, 0, context.features.object_inputs(), 0, context.objects} {
  if (body_->roles.joints != context.features.joints)
    fail<InputError>("the camera was fitted to another model's joints.");
  TrackShape zone_shape = object_shape_;
  zone_shape.decoder = nullptr;
  for (const auto& [name, box] : camera.zones) {
    Id& id = check_.zones.emplace_back();
    id.set(name);
    Track& zone = *zones_.emplace_back(make_track(id, zone_shape, 0));
    const Point size = camera.size;
    const float pixels[] = {box[0] * size.x, box[1] * size.y, box[2] * size.x, box[3] * size.y};
    set_corners(pixels, zone.latest.pose);
    set_name(zone, name);
  }
}

void Stream::check(const Frame& frame) const {
  if (closed_) fail<InputError>("this stream is closed. Open a new one.");
  check_(frame, time_);
}

void Stream::take(const Frame& frame, Scene& scene, Batch& batch, const Overflow& overflow) {
  const double time = frame.time, rate = context_.features.rate;
  if (time_ == kNever) first_time_ = time;
  expire(people_, time, rules::kPersonMemory);
  expire(objects_, time, rules::kObjectMemory);
  if (time - time_ > rules::kObjectMemory + kTimeTolerance) {
    // Everything has expired, so the steps of the gap need not run.
    next_step_ = std::ceil((time - first_time_ - kTimeTolerance) * rate);
  }
  sight_people(frame.people, time, scene);
  if (!context_.features.zones_only) sight_objects(frame.objects, time);
  time_before_ = std::exchange(time_, time);
  const int64_t first_step = next_step_;
  const auto time_of = [&](int64_t step) { return first_time_ + step / rate; };
  // Counted first, so that the stream stays whole if `overflow` throws.
  while (time_of(next_step_) <= time + kTimeTolerance) ++next_step_;
  int others = batch.size();
  for (int64_t step = first_step; step < next_step_; ++step) {
    if (overflow.run && batch.size() - others >= overflow.rows) {
      overflow.run();
      others = 0;
    }
    run_step(step, time_of(step), scene, batch);
  }
}

void Stream::fetch_slots() const {
  for (const Roster::Entry& person : people_.known) fetch(person.track.get(), person_bytes_);
  for (const Roster::Entry& object : objects_.known) fetch(object.track.get(), object_bytes_);
  for (const Track::Owned& zone : zones_) fetch(zone.get(), sizeof(Track));
}

void Stream::close() {
  for (Roster* roster : {&people_, &objects_}) depart(*roster, [](const Track&) { return true; });
  closed_ = true;
}

void Stream::settle(int64_t decoded, int64_t dropped) {
  const auto settle = [&](Track& track) {
    if (track.last_row < decoded) track.settle(next_step_ - 1);
  };
  for (Roster* roster : {&people_, &objects_}) {
    if (roster == &objects_ && !labels_objects()) break;
    for (const Roster::Entry& entry : roster->known) settle(*entry.track);
    for (const Track::Owned& track : roster->departed) settle(*track);
  }
  settled_ = time_;
  for (const Roster::Entry& person : people_.known)
    settled_ = std::min(settled_, person->open_since());

  const auto free_if = [&](Roster& roster, auto unwanted) {
    std::vector<Track::Owned>& tracks = roster.departed;
    const auto done = [&](const Track::Owned& t) { return t->last_row < dropped && unwanted(*t); };
    tracks.erase(std::remove_if(tracks.begin(), tracks.end(), done), tracks.end());
  };
  free_if(people_, [&](const Track& person) {
    return closed_ || !person.inheritable ||
           time_ - person.latest.time > rules::kLongestSuccession + kTimeTolerance;
  });
  // People's moments point to the ids of their candidates.
  free_if(objects_, [&](const Track& object) {
    const auto waits = [&](const auto& person) { return person->waits_on(object.last_row); };
    return std::none_of(people_.known.begin(), people_.known.end(), waits) &&
           std::none_of(people_.departed.begin(), people_.departed.end(), waits);
  });
}

Track::Owned Stream::make_track(const Id& id, const TrackShape& shape, double time) {
  return Track::make(context_.arena, shape, id, time, news);
}

void Stream::set_name(Track& track, const std::string& name) const {
  const FeatureSpec& spec = context_.features;
  for (size_t n = 0; n < spec.names.size() && !name.empty(); ++n)
    track.appearance[spec.object_appearance + n] = spec.names[n] == name;
}

void Stream::turn_upright(Pose pose, int points) const {
  for (int p = 0; p < points && rotate_; ++p) {
    const auto [x, y] = pose[p];
    pose.set(p, rotate_ == 90    ? Point{size_.x - y, x}
                : rotate_ == 180 ? Point{size_.x - x, size_.y - y}
                                 : Point{y, size_.y - x});
  }
}

void Stream::set_corners(const float* box, Pose corners) const {
  corners.set(0, {box[0], box[1]});
  corners.set(1, {box[2], box[3]});
  if (!rotate_) return;
  turn_upright(corners, 2);
  std::sort(corners.x, corners.x + 2);
  std::sort(corners.y(), corners.y() + 2);
}

// The caller fills in the pose.
void Stream::record(Track& track, const Sightings& seen, int row, int appearance, double time) {
  std::swap(track.previous, track.latest);
  track.latest.time = time;
  if (appearance && !any_nan(seen.appearance_row(row), appearance))
    std::copy_n(seen.appearance_row(row), appearance, track.appearance);
  if (seen.names) set_name(track, seen.names[row]);
}

void Stream::sight_people(const Sightings& people, double time, Scene& scene) {
  if (people.count == 0) return;
  const Body& body = *body_;
  const int values = people.count * people.width, channels = people.width / body.keypoints;
  const int plane = values + kMostLanes, width = person_shape_.pose_width;
  float* const marked = scene.marked.reset(2 * plane);
  context_.kernels.mark_missing(people.values, values, channels, {marked, plane});

  // All are located first: a vector that is read right after its lanes are written has to wait.
  float* const poses = scene.located.reset(2 * width * people.count);
  std::fill(scene.located.begin(), scene.located.end(), 0.f);
  int* const rows = scene.usable_rows.reset(people.count);
  int count = 0;
  for (int row = 0; row < people.count; ++row) {
    const Pose pose{poses + 2 * width * count, width};
    const bool tracked = people.ids[row].tracked();
    if (tracked && body.locate({marked + row * people.width, plane}, channels, pose)) {
      turn_upright(pose, body.points);
      rows[count++] = row;
    } else if (!people.empty_slot(row)) {
      untracked_ += !tracked;
      checkup_.skip(people, row, body.keypoints);
    }
  }
  if (count == 0) return;

  const int examined = static_cast<uint32_t>(frames_++) % count;
  bool newcomers = false;
  size_t next = 0;
  for (int n = 0; n < count; ++n) {
    const Pose pose{poses + 2 * width * n, width};
    const Id& id = people.ids[rows[n]];
    Track* person = people_.find(id, next);
    if (person && !follow(*person, pose, time)) {
      depart(people_, [person](const Track& other) { return &other == person; });
      person = nullptr;
    }
    if (!person) {
      person = &people_.add(make_track(id, person_shape_, time));
      person->newcomer = context_.people;
    }
    newcomers |= person->newcomer;
    if (n == examined) checkup_.examine(people, rows[n], count, body, *person, pose, time, time_);
    record(*person, people, rows[n], person_shape_.appearance, time);
    std::copy_n(pose.x, 2 * width, person->latest.pose.x);
  }
  if (newcomers)
    place_newcomers(people_, body, time, next_step_, context_.features.rate,
                    person_shape_.appearance);
}

void Stream::sight_objects(const Sightings& objects, double time) {
  size_t next = 0;
  for (int row = 0; row < objects.count; ++row) {
    const float* box = objects.row(row);
    const Id& id = objects.ids[row];
    if (!id.tracked()) {
      untracked_ += !objects.padded;
    } else if (!any_nan(box, 4) && (box[2] > box[0] || box[3] > box[1])) {
      Track* object = objects_.find(id, next);
      if (!object) object = &objects_.add(make_track(id, object_shape_, time));
      record(*object, objects, row, context_.features.object_appearance, time);
      set_corners(box, object->latest.pose);
    }
  }
}

// False if most joints are too far from where the person was last seen. Else it makes their left
// and right agree.
bool Stream::follow(Track& person, Pose pose, double time) const {
  const Body& body = *body_;
  // A hand, or any skeleton that is not a body, may well move by its own size in a step.
  if (body.bones.empty()) return true;
  const float torso = person.last_step == kNoStep ? body.torso_length(pose) : person.motion.scale;
  const double gap = time - person.latest.time;
  const double run = rules::kRunningSpeed * std::max(gap - 0.1, 0.);
  const Pose before = person.latest.pose;
  const int joints = body.roles.joints;
  const auto compare = [&](float limit) {
    return context_.kernels.compare_poses(before, pose, joints, Sides::kNotableMove * torso,
                                          torso * (limit + run));
  };
  const Moves moves = compare(rules::kLongestJump);
  if (2 * moves.far > moves.shared) {
    // Estimators lose most of someone who falls, and find a few joints well below.
    const Point shift = mean_move(before, pose, joints).shift;
    const bool may_fall = shift.y > std::abs(shift.x) || 2 * moves.shared < joints;
    if (!may_fall || 2 * compare(rules::kLongestFall).far > moves.shared) return false;
  }

  if (moves.any_notable) {
    person.sides.reconcile(body, before, pose, person.motion.body.joints, torso, gap);
  } else {
    person.sides.keep(gap);
  }
  return true;
}

void Stream::expire(Roster& roster, double time, double memory) {
  int excess = static_cast<int>(roster.known.size()) - rules::kMostRemembered;
  depart(roster, [&](Track& track) {
    if (time - track.latest.time <= memory + kTimeTolerance)
      return excess > 0 && track.latest.time < time_ && excess-- > 0;
    track.inheritable = !track.newcomer;
    return true;
  });
}

template <class Predicate>
void Stream::depart(Roster& roster, Predicate leaves) {
  roster.depart([&](Track& track) {
    if (!leaves(track)) return false;
    const double seen = track.latest.time;
    track.part(next_step_, &roster == &people_ ? seen + context_.overhang
                                               : std::min(seen + rules::kObjectMemory, time_));
    return true;
  });
}

// The track's pose at step time `at`, which is null if it was not in sight then.
Pose Stream::resample(const Track& track, double at, float* room) const {
  const Track::Sample &before = track.previous, &after = track.latest;
  if (after.time != time_) {
    const bool since_last_step = after.time > at - 1 / context_.features.rate + kTimeTolerance;
    return since_last_step ? after.pose : Pose{};
  }
  if (at >= time_ - kTimeTolerance) return after.pose;
  const double gap = after.time - before.time;
  if (gap > rules::kLongestInterpolation + kTimeTolerance)
    return before.time == time_before_ && before.time != kNever ? before.pose : Pose{};
  const float share = (at - before.time) / gap;
  const float *const from = before.pose.x, *const to = after.pose.x;
  const float* const nearer = share < 0.5f ? from : to;
  for (int v = 0; v < 2 * after.pose.width; ++v) {
    const float between = from[v] + (to[v] - from[v]) * share, held = nearer[v];
    room[v] = between == between ? between : held;
  }
  return {room, after.pose.width};
}

void Stream::run_step(int64_t step, double at, Scene& scene, Batch& batch) {
  const int person_size = 2 * person_shape_.pose_width, object_size = 4;
  const size_t people = people_.known.size(), objects = objects_.known.size();
  float* room = scene.located.reset(people * person_size + objects * object_size);
  scene.begin(people + objects + zones_.size());
  for (const Roster::Entry& person : people_.known) {
    if (person->newcomer) continue;
    const Pose pose = resample(*person.track, at, room);
    if (!pose.x) continue;
    room += person_size;
    scene.add(*person.track, pose, step, body_->torso_length(pose));
  }
  scene.end_people();
  for (const Roster::Entry& object : objects_.known) {
    const Pose corners = resample(*object.track, at, room);
    room += object_size;
    if (corners.x || object->last_step != kNoStep) scene.add(*object.track, corners, step, 0);
  }
  if (scene.empty()) return;
  for (const Track::Owned& zone : zones_) scene.add(*zone, zone->latest.pose, step, 0);
  scene.step({context_.features, context_.kernels, *body_, size_, context_.people != nullptr,
              context_.arena.state_bytes()},
             step, at, batch);
  batch.labels_objects |= labels_objects();
}

}  // namespace geovis
