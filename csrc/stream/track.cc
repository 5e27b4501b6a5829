#include "stream/track.h"

#include <cstring>

namespace geovis {

Track::Track(const TrackShape& shape, SlotCutter& cutter) {
  cutter.cut<Track>(1);
  const int width = shape.pose_width, joints = shape.joints_width;
  const size_t alignment = joints ? kCacheLine : sizeof(float);
  previous = {kNever, {cutter.cut<float>(2 * width, alignment), width}};
  latest = {kNever, {cutter.cut<float>(2 * width), width}};
  if (joints) {
    motion.body.joints = {cutter.cut<float>(JointMotion::kPlanes * joints), joints};
    motion.body.torso = cutter.cut<RunningMedian>(1);
  }
  zone_slots = cutter.cut<int32_t>(2 * shape.zone_slots);
  if (shape.decoder) labeller_.emplace(*shape.decoder, cutter);
  appearance = cutter.cut<float>(shape.appearance);
}

size_t Track::bytes(const TrackShape& shape) {
  SlotCutter measure;
  static_cast<void>(Track(shape, measure));
  return measure.used();
}

Track::Owned Track::make(Arena& arena, const TrackShape& shape, const Id& id, double time,
                         News& news) {
  const size_t size = bytes(shape);
  const Slot slot = arena.take(size);
  std::memset(slot.memory, 0, size);
  SlotCutter cutter(slot.memory);
  Owned track(new (slot.memory) Track(shape, cutter));
  track->slot = slot;
  track->arena_ = &arena;
  track->bytes_ = size;
  track->news_ = &news;
  track->who.id = id;
  track->first_seen = time;
  std::fill_n(track->zone_slots, 2 * shape.zone_slots, -1);
  if (shape.joints_width) {
    RunningMedian& torso = *track->motion.body.torso;
    std::fill(std::begin(torso.arrived), std::end(torso.arrived), kInfinity);
    std::fill(std::begin(torso.sorted), std::end(torso.sorted), kInfinity);
    torso.sorted[0] = -kInfinity;
  }
  return track;
}

void Track::Free::operator()(Track* track) const {
  Arena& arena = *track->arena_;
  const Slot slot = track->slot;
  const size_t bytes = track->bytes_;
  track->~Track();
  arena.give_back(slot, bytes);
}

void Track::part(int64_t step, double end) {
  if (labeller_ && !begins) partings_.push_back({step, end, who});
  begins = true;
}

void Track::finish_partings(int64_t step) {
  while (!partings_.empty() && partings_.front().step <= step) {
    labeller_->finish(partings_.front().end, {partings_.front().who, *news_});
    partings_.erase(partings_.begin());
  }
}

void Track::observe(int64_t step, double time, const RowScores& scores) {
  if (!labeller_) return;
  finish_partings(step);
  labeller_->observe(step, time, scores, {partings_.empty() ? who : partings_.front().who, *news_});
}

void Track::settle(int64_t step) {
  finish_partings(kAllSteps);
  if (labeller_ && last_row < step) labeller_->advance(step, {who, *news_});
}

Guess Track::guess(bool with_next_label) const {
  return labeller_ ? labeller_->guess(with_next_label) : Guess{};
}

}  // namespace geovis
