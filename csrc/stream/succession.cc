#include "stream/succession.h"

#include <cmath>

#include "stream/rules.h"

namespace geovis {
namespace {

using rules::kTimeTolerance;

// What still passes for the same person. Lengths are in torsos.
constexpr float kPlace = 0.6f, kPlaceInSecond = 0.4f, kLongestGuess = 1.5f;  // the last in seconds
constexpr float kLeastWay = 0.7f;  // of the way that a walker would have gone
constexpr float kPose = 0.5f, kSizeRatio = 1.4f;
constexpr float kStill = 0.15f;  // drift
constexpr float kDouble = 0.3f;
constexpr float kFallSeconds = 2, kFallDrop = 0.4f, kFallReach = 4.5f, kFallRatio = 1.8f;
constexpr float kFallMisfit = 0.9f;  // behind any good ordinary fit
constexpr float kFarthest = 10;      // between any joints of two poses that are worth comparing
constexpr size_t kMostAtOnce = 100;  // new ids in a frame, which bounds the comparisons

// A track with what each comparison needs.
struct Figure {
  Figure(Track& track, const Body& body)
      : track(&track),
        torso(track.last_step == kNoStep ? body.torso_length(track.latest.pose)
                                         : track.motion.scale) {
    for (int j = 0; j < body.roles.joints && !place.visible(); ++j) place = track.latest.pose[j];
  }

  Track* track;
  float torso;
  Point place{kMissing, kMissing};
  float best = kInfinity, second = kInfinity;  // misfits with the other side

  void offer(float misfit) {
    second = std::min(second, std::max(best, misfit));
    best = std::min(best, misfit);
  }
  // Where two people could be meant, neither is.
  bool clear() const { return best <= 1 && second >= std::max(2 * best, best + 0.4f); }
};

// How the shared joints moved together, and how far apart from that, in torsos.
struct Difference {
  Point shift{kMissing, kMissing};
  float pose = kMissing;
  float growth = kMissing;  // the log of the ratio of their spreads
};

Difference compare(const Figure& old, const Figure& now, int joints) {
  const float farthest = kFarthest * old.torso;
  if (!((now.place - old.place).squared() < farthest * farthest)) return {};
  const Pose before = old.track->latest.pose, after = now.track->latest.pose;
  const auto [shift, shared] = mean_move(before, after, joints);
  if (shared < std::min(3, joints)) return {};
  const auto each_shared = [&](auto visit) {
    for (int j = 0; j < joints; ++j) {
      if ((after[j] - before[j]).visible()) visit(before[j], after[j] - shift);
    }
  };
  Point centre;
  each_shared([&, share = 1.f / shared](Point a, Point) { centre += a * share; });
  float apart = 0, old_spread = 0, spread = 0;
  each_shared([&](Point a, Point b) {
    apart += (b - a).length(), old_spread += (a - centre).length(), spread += (b - centre).length();
  });
  return {shift * (1 / old.torso), apart / shared / old.torso, std::log(spread / old_spread)};
}

bool upright(Point upwards) { return -upwards.y > std::abs(upwards.x); }

// Up to 1 if `now` may be `old`.
float misfit(const Figure& old, const Figure& now, const Body& body, double rate) {
  const auto [shift, pose, spreading] = compare(old, now, body.roles.joints);
  if (!shift.visible()) return kInfinity;
  const float gap = now.track->latest.time - old.track->latest.time;
  const Point drift = old.track->motion.drift * (1 / old.torso);
  if (gap > rules::kPersonMemory + kTimeTolerance && drift.length() > kStill) return kInfinity;

  // They went on, or stopped on the way. Whoever is seen much later at the very spot where a walker
  // vanished has come in by the same door.
  const float guessed = std::min(gap, kLongestGuess);
  const Point way = drift * (static_cast<float>(rate) / 3 * guessed);
  const float along = std::clamp(shift.dot(way) / (way.squared() + 1e-6f),
                                 std::clamp(gap - 0.75f, 0.f, kLeastWay), 1.f);
  const float place = (shift - way * along).length() / (kPlace + kPlaceInSecond * guessed);
  // One frame's bones are a rough measure, and a spread changes with the pose.
  const float growth = std::fmin(std::abs(std::log(now.torso / old.torso)), std::abs(spreading));
  const float ordinary = std::max({place, pose / kPose, growth / std::log(kSizeRatio)});

  // Trackers lose a box that turns from tall to wide.
  const Point up = body.upwards(now.track->latest.pose);
  const bool toppled = up.visible() && upright(body.upwards(old.track->latest.pose));
  const bool fell = gap <= kFallSeconds && (toppled || drift.y > kFallDrop) && !upright(up) &&
                    shift.y > kFallDrop && shift.length() < kFallReach &&
                    growth < std::log(kFallRatio);
  return fell ? std::min(ordinary, kFallMisfit) : ordinary;
}

// `heir` is a newcomer's track, which ends here.
void hand_over(Roster& people, Track& old, Track& heir, int64_t next_step, int appearance) {
  old.part(next_step, old.latest.time);
  const auto first = old.who.first_id ? old.who.first_id : std::make_shared<const Id>(old.who.id);
  old.who = {heir.who.id, *first == heir.who.id ? nullptr : first};
  old.previous.time = kNever;
  old.first_seen = old.latest.time = heir.latest.time;
  old.sides = {};
  old.inheritable = false;
  std::copy_n(heir.latest.pose.x, 2 * heir.latest.pose.width, old.latest.pose.x);
  std::copy_n(heir.appearance, appearance, old.appearance);

  people.depart([&](const Track& track) { return &track == &old; });
  const auto owner = std::find_if(people.departed.begin(), people.departed.end(),
                                  [&](const Track::Owned& track) { return track.get() == &old; });
  for (Roster::Entry& entry : people.known) {
    if (entry.track.get() == &heir) entry.track = std::move(*owner);
  }
  people.departed.erase(owner);
}

// The id is back as somebody else's, so nobody else may go by it.
void disinherit(Roster& people, const Track& owner, double time, int64_t next_step) {
  const Id& id = owner.who.id;
  const auto claims = [&](const Track& track) {
    return &track != &owner && (track.who.first_id ? *track.who.first_id : track.who.id) == id;
  };
  for (const Track::Owned& track : people.departed) track->inheritable &= !claims(*track);
  for (const Roster::Entry& entry : people.known) {
    Track& track = *entry.track;
    if (!claims(track)) continue;
    if (!track.begins) {
      track.first_seen = (track.latest.time == time ? track.previous : track.latest).time;
      track.part(next_step, track.first_seen);
    }
    track.who.first_id = nullptr;
  }
}

}  // namespace

MeanMove mean_move(Pose before, Pose after, int joints) {
  Point sum;
  int shared = 0;
  for (int j = 0; j < joints; ++j) {
    if (const Point move = after[j] - before[j]; move.visible()) sum += move, ++shared;
  }
  return {sum * (1.f / std::max(shared, 1)), shared};
}

void place_newcomers(Roster& people, const Body& body, double time, int64_t next_step, double rate,
                     int appearance) {
  std::vector<Figure> newcomers, vanished, present;
  for (const Roster::Entry& entry : people.known) {
    const bool here = entry->latest.time == time;
    if (here || !entry->newcomer)
      (!here ? vanished : entry->newcomer ? newcomers : present).emplace_back(*entry.track, body);
  }
  for (const Track::Owned& track : people.departed) {
    if (track->inheritable &&
        time - track->latest.time <= rules::kLongestSuccession + kTimeTolerance)
      vanished.emplace_back(*track, body);
  }

  if (newcomers.size() > kMostAtOnce) vanished.clear(), present.clear();
  std::vector<Figure*> favourites(newcomers.size());
  std::vector<const Track*> placed;
  for (size_t n = 0; n < newcomers.size(); ++n) {
    for (Figure& old : vanished) {
      const float value = misfit(old, newcomers[n], body, rate);
      if (value < newcomers[n].best) favourites[n] = &old;
      newcomers[n].offer(value);
      old.offer(value);
    }
  }
  for (size_t n = 0; n < newcomers.size(); ++n) {
    const Figure &now = newcomers[n], *const old = favourites[n];
    Track* track = now.track;
    const auto doubled = [&](const Figure& other) {
      const Difference difference = compare(other, now, body.roles.joints);
      return difference.shift.length() + difference.pose <= kDouble;
    };
    if (now.clear() && old->clear() && old->best == now.best) {
      hand_over(people, *(track = old->track), *now.track, next_step, appearance);
    } else if (time - track->first_seen < rules::kLongestDouble &&
               std::any_of(present.begin(), present.end(), doubled)) {
      continue;
    } else {
      track->newcomer = false;
      track->first_seen = time;
      track->previous.time = kNever;
    }
    placed.push_back(track);
  }
  for (const Track* owner : placed) disinherit(people, *owner, time, next_step);
}

}  // namespace geovis
