#include "stream/features.h"
#include "stream/lanes.h"

namespace geovis {
namespace {

constexpr int kCrowd = 24;  // among fewer, ruling a sender out first saves nothing

// What distances need of an entity in each lane.
struct Shapes {
  template <class Fill>
  GEOVIS_INLINE explicit Shapes(Fill fill)
      : x(fill(&Outline::reach_x)),
        y(fill(&Outline::reach_y)),
        box(fill(&Outline::box)),
        origin(fill(&Outline::origin)) {}

  GEOVIS_INLINE Points centre() const { return {origin.a, origin.b}; }
  // The square of the gap between what this reaches with and the other's box.
  GEOVIS_INLINE Vector gap_to(const Shapes& other) const {
    const Points low{other.box.a, other.box.b}, high{other.box.c, other.box.d};
    const auto gap = [&](Points probe) { return outside(probe, low, high).squared(); };
    return smaller(smaller(gap({x.a, y.a}), gap({x.b, y.b})),
                   smaller(gap({x.c, y.c}), gap({x.d, y.d})));
  }

  FourVectors x, y, box, origin;
};

// Fills one kind of slots for a receiver in each lane. `slots` is the first receiver's.
GEOVIS_INLINE void find_nearest(const Neighbourhood& scene, const Shapes& receivers, int first,
                                bool of_people, int32_t* slots) {
  const int count = of_people ? scene.near_people : scene.near_objects;
  const int begin = of_people ? 0 : scene.people, end = of_people ? scene.people : scene.all;
  const int lanes = smaller(scene.receivers - first, kLanes);
  const IntVector own = lane_numbers() + first;
  Vector ranks[kMostNeighbours];
  IntVector nearest[kMostNeighbours];
  for (int s = 0; s < count; ++s) ranks[s] = splat(kInfinity), nearest[s] = IntVector{} - 1;

  for (int index = begin; index < end && count; ++index) {
    const Outline& outline = scene.outlines[index];
    const Shapes sender([&](Quad Outline::* field) {
      const Quad& quad = outline.*field;
      return FourVectors{splat(quad[0]), splat(quad[1]), splat(quad[2]), splat(quad[3])};
    });
    const Vector apart = (receivers.centre() - sender.centre()).squared();
    const Vector span = receivers.origin.d + sender.origin.d;
    if (end - begin > kCrowd && !lane_bits(apart <= span * span)) continue;

    Vector gap = receivers.gap_to(sender), scale = receivers.origin.c;
    if (of_people && first + lanes > scene.people) {
      gap = own < scene.people ? gap : sender.gap_to(receivers);
      scale = own < scene.people ? scale : sender.origin.c;
    }
    // Centres break the tie between boxes that are both touched, so that order never matters.
    const Vector distance = (sqrt(gap) + 0.02f * sqrt(apart)) / scale;
    // A hidden object ranks behind every visible one.
    const float handicap = of_people || outline.flags[0] ? 0 : scene.reach;
    Vector rank =
        (distance <= scene.reach) & (own != index) ? distance + handicap : splat(kInfinity);
    IntVector moving = IntVector{} + index, placed{};
    for (int s = 0; s < count && s <= index - begin; ++s) {
      const Vector old_rank = ranks[s];
      const IntVector old = nearest[s];
      placed |= rank < old_rank;
      ranks[s] = placed ? rank : old_rank, rank = placed ? old_rank : rank;
      nearest[s] = placed ? moving : old, moving = placed ? old : moving;
    }
  }
  const int width = scene.near_people + scene.near_objects;
  for (int s = 0; s < count; ++s) {
    for (int lane = 0; lane < lanes; ++lane) slots[lane * width + s] = nearest[s][lane];
  }
}

}  // namespace

template <>
[[gnu::flatten]] void find_neighbours<Isa::GEOVIS_ISA>(const Neighbourhood& scene, int32_t* slots) {
  for (int first = 0; first < scene.receivers; first += kLanes) {
    const Shapes receivers([&](Quad Outline::* field) {
      return gathered([&](int lane) {
        return scene.outlines[smaller(first + lane, scene.receivers - 1)].*field;
      });
    });
    int32_t* const own = slots + first * (scene.near_people + scene.near_objects);
    find_nearest(scene, receivers, first, true, own);
    find_nearest(scene, receivers, first, false, own + scene.near_people);
  }
}

}  // namespace geovis
