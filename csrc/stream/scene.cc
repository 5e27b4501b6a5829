#include "stream/scene.h"

#include <algorithm>
#include <cstring>

#include "stream/rules.h"

namespace geovis {
namespace {

constexpr float kAtRest = 0.15f;  // an object's drift, in its own size

// A zone keeps its slot while it stays among the nearest. `first` is the first zone's member.
void keep_slots(int32_t* nearest, int count, int first, int32_t* held) {
  int32_t* const ranked = held + count;
  bool changed = false;
  for (int s = 0; s < count; ++s) {
    const int32_t zone = nearest[s] < 0 ? -1 : nearest[s] - first;
    changed |= std::exchange(ranked[s], zone) != zone;
  }
  if (changed) {
    const auto lacks = [count](const int32_t* zones, int32_t zone) {
      return std::find(zones, zones + count, zone) == zones + count;
    };
    for (int s = 0; s < count; ++s) held[s] = lacks(ranked, held[s]) ? -1 : held[s];
    for (int n = 0; n < count && ranked[n] >= 0; ++n) {
      if (lacks(held, ranked[n])) *std::find(held, held + count, -1) = ranked[n];
    }
  }
  for (int s = 0; s < count; ++s) nearest[s] = held[s] < 0 ? -1 : first + held[s];
}

}  // namespace

void Scene::begin(size_t most_members) {
  size_ = people_ = 0;
  tracks_.reset(most_members);
  members_.reset(most_members);
  outlines_.reset(most_members);
}

void Scene::step(const Setting& setting, int64_t step, double time, Batch& batch) {
  const auto& [spec, kernels, body, picture, lets_objects_rest, state_bytes] = setting;
  kernels.step_people(members_.begin(), people_, body.roles, picture.y / 5, spec.reach,
                      outlines_.begin());
  kernels.step_objects(members_.begin() + people_, size_ - people_, spec.reach,
                       outlines_.begin() + people_);
  if (lets_objects_rest && !spec.zones_only) drop_resting_objects(spec.rate);
  link(spec, kernels, batch);
  append_rows(setting, 0, people_, step, time, batch.people);
  if (!spec.zones_only) append_rows(setting, people_, size_ - people_, step, time, batch.objects);
}

// Such an object's state and label have settled, and nobody's depend on it.
void Scene::drop_resting_objects(double rate) {
  const int longest = static_cast<int>(rules::kLongestRest * rate);
  int kept = people_;
  for (int o = people_; o < size_; ++o) {
    Track& object = *tracks_[o];
    const auto near = [own = outlines_[o].origin](const Outline& person) {
      const float span = person.origin[3] + own[3];
      return Point{person.origin[0] - own[0], person.origin[1] - own[1]}.squared() <= span * span;
    };
    const float jitter = kAtRest * object.motion.scale;
    const bool rests = std::none_of(outlines_.begin(), outlines_.begin() + people_, near) &&
                       object.motion.drift.squared() <= jitter * jitter;
    object.rested = rests ? std::min(object.rested, longest) + 1 : 0;
    if (object.rested > longest) continue;
    if (kept < o)
      tracks_[kept] = &object, members_[kept] = members_[o], outlines_[kept] = outlines_[o];
    ++kept;
  }
  size_ = kept;
}

void Scene::append_rows(const Setting& setting, int first, int count, int64_t step, double time,
                        Rows& rows) {
  if (count == 0) return;
  const FeatureSpec& spec = setting.spec;
  const Quad picture{setting.picture.x / 2, setting.picture.y / 2, setting.picture.y / 4};
  const Quad* const frame = spec.absolute ? &picture : nullptr;
  const bool people = first < people_;
  float* const keypoints = rows.keypoints.add(
      static_cast<size_t>(count) * (people ? spec.joints : 2) * kKeypointFeatures,
      3 * kKeypointFeatures);
  if (people) {
    setting.kernels.write_joint_features(&members_[0], &outlines_[0], count, spec.joints, frame,
                                         keypoints);
  } else {
    setting.kernels.write_corner_features(&members_[first], &outlines_[first], count, frame,
                                          keypoints);
  }
  const int width = people ? spec.person_appearance : spec.object_inputs();
  Rows::Source* const sources = rows.sources.add(count);
  for (int m = 0; m < count; ++m) {
    Track& track = *tracks_[first + m];
    // The first moment reaches back to the first sighting, which may lie between two steps.
    sources[m] = {&track, step, std::exchange(track.begins, false) ? track.first_seen : time};
    track.last_row = step;
    fetch(track.slot.state, setting.state_bytes);
    if (width) std::copy_n(track.appearance, width, rows.appearance.add(width));
  }
}

// Writes the links, the pairs and the candidates of rows that are not yet appended.
void Scene::link(const FeatureSpec& spec, const Kernels& kernels, Batch& batch) {
  const int people = people_, receivers = spec.zones_only ? people : size_;
  const int width = spec.neighbours(), near_people = spec.near_people,
            near_objects = spec.near_objects;
  const size_t all_slots = static_cast<size_t>(receivers) * width,
               person_slots = static_cast<size_t>(people) * width;
  int32_t* const slots = slots_.reset(all_slots);
  const Outline* const outlines = outlines_.begin();
  kernels.find_neighbours(
      {outlines, people, size_, receivers, near_people, near_objects, spec.reach}, slots);

  const auto blank_pairs = [](Rows& rows, size_t count) {
    float* const features = rows.pairs.add(count * kPairFeatures);
    std::fill_n(features, count * kPairFeatures, 0.f);
    return features;
  };
  float* const of_people = blank_pairs(batch.people, person_slots);
  float* const of_objects = blank_pairs(batch.objects, all_slots - person_slots);
  int32_t* links = batch.people.links.add(person_slots);
  const int first_person = batch.people.size(), first_object = batch.objects.size() - people;
  // Which slots are filled cannot be predicted, so each is written, and kept only if it is.
  Pair* pair = pairs_.reset(all_slots, kMostLanes);
  const auto add = [&](int receiver, int32_t sender, int first_row, float* features) {
    *links++ = sender < 0 ? -1 : first_row + sender;
    *pair = {outlines + receiver, outlines + std::max(sender, 0), features};
    pair += sender >= 0;
  };

  const Id** candidates = batch.people.candidates.add(static_cast<size_t>(people) * near_objects);
  float* features = of_people;
  for (int p = 0; p < people; ++p) {
    int32_t* const own = slots + p * width;
    if (spec.zones_only)
      keep_slots(own + near_people, near_objects, people, tracks_[p]->zone_slots);
    for (int s = 0; s < near_people; ++s, features += kPairFeatures)
      add(p, own[s], first_person, features);
    for (int s = near_people; s < width; ++s, features += kPairFeatures) {
      add(p, own[s], first_object, features);
      const Id* const id = &tracks_[std::max(own[s], 0)]->who.id;
      *candidates++ = own[s] < 0 ? nullptr : id;
    }
  }

  // An object has its pair with a person from that person's side, so it is often written already.
  auto* repeat = repeats_.reset(all_slots - person_slots, 1);
  links = batch.objects.links.add(all_slots - person_slots);
  features = of_objects;
  for (int o = people; o < receivers; ++o) {
    const int32_t* const own = slots + o * width;
    for (int s = 0; s < near_people; ++s, features += kPairFeatures) {
      const int person = std::max(own[s], 0);
      int written = -1;
      for (int at = person * width + near_people; at < (person + 1) * width; ++at)
        written = slots[at] == o ? at : written;
      *links++ = own[s] < 0 ? -1 : first_person + person;
      *pair = {outlines + person, outlines + o, features};
      *repeat = {of_people + (own[s] < 0 ? 0 : std::max(written, 0)) * kPairFeatures, features};
      pair += (own[s] >= 0) & (written < 0);
      repeat += (own[s] >= 0) & (written >= 0);
    }
    for (int s = near_people; s < width; ++s, features += kPairFeatures)
      add(o, own[s], first_object, features);
  }
  kernels.write_pair_features(pairs_.begin(), static_cast<int>(pair - pairs_.begin()));
  for (const auto* next = repeats_.begin(); next != repeat; ++next)
    std::memcpy(next->second, next->first, kPairFeatures * sizeof(float));
}

}  // namespace geovis
