#include "stream/scene.h"

#include <algorithm>
#include <array>

#include "stream/features.h"

namespace geovis {
namespace {

using Slots = std::array<int, kMostNeighbours>;  // indices of members, or -1

template <class T>
T* grow(std::vector<T>& values, size_t count) {
  values.resize(values.size() + count);
  return values.data() + values.size() - count;
}

// A pair with a person in it is described from that person's side, in torso lengths.
std::pair<const Motion&, const Motion&> subject_first(const Motion& receiver,
                                                      const Motion& sender) {
  if (sender.is_person && !receiver.is_person) return {sender, receiver};
  return {receiver, sender};
}

Slots nearest(const Motion& receiver, Members::Area area, const Members& senders, int count,
              float reach) {
  Slots slots;
  std::array<float, kMostNeighbours> ranks;
  std::fill_n(slots.begin(), count, -1);
  int filled = 0;
  for (int s = 0, end = count ? senders.areas.size() : 0; s < end; ++s) {
    const float span = area.radius + senders.areas[s].radius;
    if ((senders.areas[s].centre - area.centre).squared() > span * span) continue;
    const Motion& sender = senders[s].motion;
    if (&sender == &receiver) continue;
    const auto [subject, other] = subject_first(receiver, sender);
    const float distance = pair_distance(subject, other);
    if (!(distance <= reach)) continue;
    // A hidden object ranks behind every visible one.
    const float rank = distance + (sender.is_person || sender.low.missed == 0 ? 0 : reach);
    if (filled == count && rank >= ranks[count - 1]) continue;
    int at = filled < count ? filled++ : count - 1;
    for (; at > 0 && ranks[at - 1] > rank; --at) {
      ranks[at] = ranks[at - 1];
      slots[at] = slots[at - 1];
    }
    ranks[at] = rank;
    slots[at] = s;
  }
  return slots;
}

// A zone keeps its slot while it stays among the nearest.
Slots keep_slots(const Slots& nearest, const Members& zones, std::vector<const Track*>& held) {
  const int count = static_cast<int>(held.size());
  Slots slots;
  std::fill_n(slots.begin(), count, -1);
  for (bool newcomers : {false, true}) {
    for (int n = 0; n < count && nearest[n] >= 0; ++n) {
      const auto old = std::find(held.begin(), held.end(), &zones[nearest[n]]);
      if ((old == held.end()) != newcomers) continue;
      const auto vacant = std::find(slots.begin(), slots.begin() + count, -1);
      slots[newcomers ? vacant - slots.begin() : old - held.begin()] = nearest[n];
    }
  }
  for (int s = 0; s < count; ++s) held[s] = slots[s] < 0 ? nullptr : &zones[slots[s]];
  return slots;
}

void append_pairs(const Motion& receiver, const Members& senders, const Slots& slots, int count,
                  int first_row, Rows& rows) {
  float* pairs = grow(rows.pairs, count * kPairFeatures);
  for (int s = 0; s < count; ++s, pairs += kPairFeatures) {
    rows.links.push_back(slots[s] < 0 ? -1 : first_row + slots[s]);
    if (slots[s] < 0) continue;
    const auto [subject, other] = subject_first(receiver, senders[slots[s]].motion);
    write_pair_features(subject, other, pairs);
  }
}

}  // namespace

void Members::add(const SharedTrack& track, float reach) {
  const Motion& motion = track->motion;
  float extent = (motion.high.position - motion.low.position).squared();
  for (int p = 0; p < 3; ++p) {
    extent =
        std::max(extent, (Point{motion.reach_x[p], motion.reach_y[p]} - motion.origin).squared());
  }
  tracks.push_back(&track);
  areas.push_back({motion.origin, std::sqrt(extent) + reach * motion.scale});
}

void Scene::append_rows(const FeatureSpec& spec, Point picture, int64_t step, double time,
                        Batch& batch) const {
  const int first_person = batch.people.size(), first_object = batch.objects.size();
  const auto append = [&](const Members& kind, size_t index, Rows& rows) {
    const SharedTrack& shared = *kind.tracks[index];
    const Members::Area area = kind.areas[index];
    Track& track = *shared;
    const Motion& motion = track.motion;
    // The first moment reaches back to the first sighting, which may lie between two steps.
    rows.sources.push_back({shared, step, track.last_step ? time : track.first_seen});
    track.last_step = step;
    ++track.undecoded_rows;
    write_keypoint_features(motion, spec.absolute ? picture * 0.5f : motion.origin,
                            spec.absolute ? picture.y / 4 : motion.scale,
                            grow(rows.keypoints, motion.keypoints.size() * kKeypointFeatures));
    rows.appearance.insert(rows.appearance.end(), track.appearance.begin(), track.appearance.end());

    append_pairs(motion, people, nearest(motion, area, people, spec.near_people, spec.reach),
                 spec.near_people, first_person, rows);
    Slots slots = nearest(motion, area, objects, spec.near_objects, spec.reach);
    if (spec.zones_only) {
      track.zone_slots.resize(spec.near_objects);
      slots = keep_slots(slots, objects, track.zone_slots);
    }
    append_pairs(motion, objects, slots, spec.near_objects, first_object, rows);
    for (int s = 0; s < spec.near_objects && motion.is_person; ++s) {
      rows.candidates.push_back(slots[s] < 0 ? nullptr : objects[slots[s]].id);
    }
  };
  for (size_t p = 0; p < people.tracks.size(); ++p) append(people, p, batch.people);
  if (spec.zones_only) return;
  for (size_t o = 0; o < objects.tracks.size(); ++o) append(objects, o, batch.objects);
}

}  // namespace geovis
