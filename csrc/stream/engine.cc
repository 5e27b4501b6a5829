#include "stream/engine.h"

#include <algorithm>

namespace geovis {
namespace {

constexpr int kLeastStreamsForThread = 2;  // fewer do not repay waking one

}  // namespace

Engine::Engine(FeatureSpec features, DecodingSpec decoding, std::shared_ptr<const Network> network,
               int threads)
    : features(std::move(features)),
      decoding(std::move(decoding)),
      network_(std::move(network)),
      threads_(threads) {}

Stream::Context Engine::context(bool live, bool labels_objects) {
  return {features,
          kernels_,
          arena_,
          &people_,
          labels_objects && objects_.classes ? &objects_ : nullptr,
          live};
}

void Engine::push(Round& round) {
  const int count = round.size();
  const int shares = std::max(std::min(threads_, count / kLeastStreamsForThread), 1);
  if (shares == 1) return push_on_this_thread(round, 0, count);
  pool_.run(shares, [&](int share) {
    push_on_this_thread(round, int64_t{count} * share / shares,
                        int64_t{count} * (share + 1) / shares);
  });
}

Overflow Engine::overflow_into(Workspace& workspace) const {
  return {network_->preferred_rows(), [this, &workspace] {
            run(workspace);
            workspace.batch.clear();
          }};
}

void Engine::push_on_this_thread(Round& round, int begin, int end) {
  std::unique_ptr<Workspace> workspace = for_pushes_.lend();
  const Overflow overflow = overflow_into(*workspace);
  Buffer<std::pair<Stream*, int>>& waiting = workspace->waiting;
  Frame frames[2];
  Stream* next = begin < end ? round.turn(begin, frames[begin % 2]) : nullptr;
  for (int index = begin; index < end; ++index) {
    Stream* const stream = next;
    next = index + 1 < end ? round.turn(index + 1, frames[(index + 1) % 2]) : nullptr;
    if (next) next->fetch_slots();
    if (stream) {
      stream->take(frames[index % 2], workspace->scene, workspace->batch, overflow);
      *waiting.add(1) = {stream, index};
    }
    if (index + 1 < end && workspace->batch.size() < overflow.rows) continue;
    overflow.run();
    for (const auto& [stream, its_index] : waiting) {
      stream->settle();
      round.settled(its_index);
    }
    waiting.clear();
  }
  for_pushes_.take_back(std::move(workspace));
}

Outputs Engine::make_room(const Inputs& inputs, Workspace& workspace) const {
  const auto matrix = [](Buffer<float>& values, int rows, int columns) {
    return Matrix{values.reset(static_cast<size_t>(rows) * columns, kMostLanes), rows, columns,
                  columns};
  };
  const int people = inputs.people.rows, objects = inputs.objects.rows, window = decoding.window;
  return {
      matrix(workspace.person_scores, people, (window + 1) * decoding.people.scored_classes()),
      matrix(workspace.object_scores, objects, (window + 1) * decoding.objects.scored_classes()),
      matrix(workspace.target_scores, people * features.near_objects, window),
      matrix(workspace.gates, people + objects, 1),
      matrix(workspace.state, inputs.tracks.count, network_->state_width())};
}

void Engine::run(Workspace& workspace, StepRange steps) const {
  Batch& batch = workspace.batch;
  if (batch.size() == 0) return;
  const Inputs inputs = batch.lay_out(features);
  Outputs outputs = make_room(inputs, workspace);
  if (!batch.labels_objects && network_->skips_object_scores()) outputs.object_scores.rows = 0;
  StateRoute* route = workspace.routes.reset(inputs.tracks.count);
  for (const Track* track : batch.columns())
    *route++ = {track->has_state ? track->slot.state : nullptr, track->slot.state};
  workspace.scratch.reset();
  network_->step(inputs, outputs, workspace.routes.begin(), workspace.scratch);
  for (Track* track : batch.columns()) track->has_state = true;

  float* const totals =
      workspace.totals.reset(std::max(people_.totals_size(), objects_.totals_size()));
  const auto decode = [&](const Rows& rows, Matrix scores, int candidates) {
    for (int r = 0; r < rows.size(); ++r) {
      const auto [track, step, time] = rows.sources[r];
      if (!steps.holds(step)) continue;
      track->observe(step, time,
                     {scores.row(r), outputs.target_scores.row(r * candidates),
                      rows.candidates.begin() + r * candidates, totals});
    }
  };
  decode(batch.people, outputs.person_scores, features.near_objects);
  if (batch.labels_objects) decode(batch.objects, outputs.object_scores, 0);
}

}  // namespace geovis
