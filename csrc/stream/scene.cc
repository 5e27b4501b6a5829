#include "stream/scene.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "ops/simd.h"
#include "stream/features.h"

namespace geovis {
namespace {

constexpr size_t kCrowd = 24;  // fewer are not worth sorting

using Slots = std::array<int, kMostNeighbours>;  // indices of members, or -1

template <class Vector>
auto* grow(Vector& values, size_t count) {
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
  // A rank above a member's index. Ranks are never negative, so their bits sort as they do.
  std::array<uint64_t, kMostNeighbours> best;
  std::fill_n(best.begin(), count, ~uint64_t{0});
  for (auto [near, end] = senders.around(area); near != end && count; ++near) {
    const float span = area.radius + near->radius;
    if ((near->centre - area.centre).squared() > span * span) continue;
    const Motion& sender = senders[near->member].motion;
    if (&sender == &receiver) continue;
    const auto [subject, other] = subject_first(receiver, sender);
    const float distance = pair_distance(subject, other);
    // A hidden object ranks behind every visible one.
    const float rank = distance + (sender.is_person || sender.low.missed == 0 ? 0 : reach);
    uint32_t bits;
    std::memcpy(&bits, &rank, sizeof bits);
    // Sorted in without a branch, so that the next distance need not wait for this one.
    uint64_t key = (uint64_t{bits} << 32 | near->member) | -uint64_t{!(distance <= reach)};
    for (int s = 0; s < count; ++s) {
      const uint64_t kept = std::min(best[s], key);
      key ^= std::exchange(best[s], kept) ^ kept;
    }
  }
  Slots slots;
  for (int s = 0; s < count; ++s) slots[s] = static_cast<int32_t>(best[s]);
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

// Where the rows of one kind go at one step.
struct Room {
  float *keypoints, *pairs;
  int32_t* links;
};

Room make_room(Rows& rows, size_t count, int keypoints, int slots) {
  return {grow(rows.keypoints, count * keypoints * kKeypointFeatures),
          grow(rows.pairs, count * slots * kPairFeatures), grow(rows.links, count * slots)};
}

}  // namespace

void Members::add(const SharedTrack& track, float reach) {
  const Motion& motion = track->motion;
  const Quad x = motion.reach_x - motion.origin.x, y = motion.reach_y - motion.origin.y;
  const float extent =
      larger((motion.high.position - motion.low.position).squared(), largest(x * x + y * y));
  const float radius = std::sqrt(extent) + reach * motion.scale;
  areas.push_back({motion.origin, radius, static_cast<int>(tracks.size())});
  tracks.push_back(&track);
  widest = larger(widest, radius);
}

void Members::index() {
  if (areas.size() < kCrowd) return;
  sorted = areas;
  std::sort(sorted.begin(), sorted.end(), [](Area a, Area b) { return a.centre.x < b.centre.x; });
}

std::pair<const Members::Area*, const Members::Area*> Members::around(Area area) const {
  if (areas.size() < kCrowd) return {areas.data(), areas.data() + areas.size()};
  const auto first_past = [this](float x) {
    return std::partition_point(sorted.data(), sorted.data() + sorted.size(),
                                [x](Area other) { return other.centre.x <= x; });
  };
  const float span = area.radius + widest;
  return {first_past(area.centre.x - span), first_past(area.centre.x + span)};
}

void Scene::append_rows(const FeatureSpec& spec, Point picture, int64_t step, double time,
                        Batch& batch) {
  people.index();
  objects.index();
  const int first_person = batch.people.size(), first_object = batch.objects.size();
  std::vector<Pair>& pairs = batch.pairs_to_write;
  pairs.clear();
  const auto link = [&pairs](const Motion& receiver, const Members& senders, const Slots& slots,
                             int count, int first_row, Room& room) {
    for (int s = 0; s < count; ++s, room.pairs += kPairFeatures) {
      *room.links++ = slots[s] < 0 ? -1 : first_row + slots[s];
      if (slots[s] < 0) continue;
      const auto [subject, other] = subject_first(receiver, senders[slots[s]].motion);
      pairs.push_back({&subject, &other, room.pairs});
    }
  };
  const auto append = [&](const Members& kind, size_t index, Rows& rows, Room& room) {
    const SharedTrack& shared = *kind.tracks[index];
    const Members::Area area = kind.areas[index];
    Track& track = *shared;
    const Motion& motion = track.motion;
    // The first moment reaches back to the first sighting, which may lie between two steps.
    rows.sources.push_back({shared, step, track.last_step ? time : track.first_seen});
    track.last_step = step;
    ++track.undecoded_rows;
    write_keypoint_features(motion, spec.absolute ? picture * 0.5f : motion.origin,
                            spec.absolute ? picture.y / 4 : motion.scale, room.keypoints);
    room.keypoints += motion.keypoints.size() * kKeypointFeatures;
    rows.appearance.insert(rows.appearance.end(), track.appearance.begin(), track.appearance.end());

    link(motion, people, nearest(motion, area, people, spec.near_people, spec.reach),
         spec.near_people, first_person, room);
    Slots slots = nearest(motion, area, objects, spec.near_objects, spec.reach);
    if (spec.zones_only) {
      track.zone_slots.resize(spec.near_objects);
      slots = keep_slots(slots, objects, track.zone_slots);
    }
    link(motion, objects, slots, spec.near_objects, first_object, room);
    for (int s = 0; s < spec.near_objects && motion.is_person; ++s) {
      rows.candidates.push_back(slots[s] < 0 ? nullptr : objects[slots[s]].id);
    }
  };
  const auto append_all = [&](const Members& kind, Rows& rows, int keypoints) {
    Room room = make_room(rows, kind.tracks.size(), keypoints, spec.neighbours());
    for (size_t index = 0; index < kind.tracks.size(); ++index) append(kind, index, rows, room);
  };
  append_all(people, batch.people, spec.joints);
  if (!spec.zones_only) append_all(objects, batch.objects, 2);
  write_pair_features(pairs.data(), static_cast<int>(pairs.size()));
}

}  // namespace geovis
