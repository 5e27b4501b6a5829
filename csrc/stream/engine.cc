#include "stream/engine.h"

#include <algorithm>

namespace geovis {
namespace {

constexpr int kLeastStreamsForThread = 2;     // fewer do not repay waking one
constexpr int kLeastStreamsForPrefetch = 96;  // fewer stay in the last-level cache

}  // namespace

Engine::Engine(FeatureSpec features, DecodingSpec decoding, std::shared_ptr<const Network> network,
               int threads)
    : features(std::move(features)),
      decoding(std::move(decoding)),
      network_(std::move(network)),
      threads_(threads),
      for_pushes_(network_->input_memory()) {}

void Engine::push(Stream* const* streams, const Frame* frames, int count) {
  const int shares = std::max(std::min(threads_, count / kLeastStreamsForThread), 1);
  if (shares == 1) return push_on_this_thread(streams, frames, count);
  pool_.run(shares, [&](int share) {
    const int begin = int64_t{count} * share / shares, end = int64_t{count} * (share + 1) / shares;
    push_on_this_thread(streams + begin, frames + begin, end - begin);
  });
}

Overflow Engine::overflow_into(Workspace& workspace) const {
  return {network_->preferred_rows(), [this, &workspace] {
            run(workspace);
            workspace.batch.clear();
          }};
}

void Engine::push_on_this_thread(Stream* const* streams, const Frame* frames, int count) {
  std::unique_ptr<Workspace> workspace = for_pushes_.lend();
  const Overflow overflow = overflow_into(*workspace);
  Batch& batch = workspace->batch;
  for (int s = 0, settled = 0; s < count; ++s) {
    if (count >= kLeastStreamsForPrefetch && s + 3 < count) {
      prefetch(streams[s + 3], sizeof(Stream));
      streams[s + 2]->prefetch_tracks(false);
      streams[s + 1]->prefetch_tracks(true);
    }
    try {
      streams[s]->take(frames[s], batch, overflow);
    } catch (...) {
      // These rows will never be decoded, and their tracks must still be able to end.
      for (const Rows* rows : {&batch.people, &batch.objects}) {
        for (const Rows::Source& row : rows->sources) row.track->undecoded_rows = 0;
      }
      throw;
    }
    if (s + 1 < count && batch.size() < overflow.rows) continue;
    overflow.run();
    for (; settled <= s; ++settled) {
      streams[settled]->settle();
      streams[settled]->take_guesses();
    }
  }
  for_pushes_.take_back(std::move(workspace));
}

Outputs Engine::make_room(const Inputs& inputs, Workspace& workspace) const {
  const auto matrix = [](std::vector<float>& values, int rows, int columns) {
    values.resize(static_cast<size_t>(rows) * columns);
    return Matrix{values.data(), rows, columns, columns};
  };
  const int people = inputs.people.rows, objects = inputs.objects.rows, window = decoding.window;
  return {
      matrix(workspace.person_scores, people, (window + 1) * decoding.people.scored_classes()),
      matrix(workspace.object_scores, objects, (window + 1) * decoding.objects.scored_classes()),
      matrix(workspace.target_scores, people * features.near_objects, window),
      matrix(workspace.gates, people + objects, 1),
      matrix(workspace.state, inputs.tracks.count, network_->state_width())};
}

void Engine::forward_with_state(const Inputs& inputs, Outputs outputs, Workspace& workspace) const {
  const std::vector<Track*>& tracks = workspace.batch.columns();
  workspace.scratch.reset();
  if (network_->keeps_state() && !decoding.offline) {
    workspace.kept.clear();
    for (Track* track : tracks) workspace.kept.push_back(&track->kept_state);
    outputs.kept = workspace.kept.data();
    return network_->forward(inputs, outputs, workspace.scratch);
  }
  const Matrix state = outputs.state;
  for (int c = 0; c < state.rows; ++c) {
    std::vector<float>& carried = tracks[c]->state;
    carried.resize(state.columns);
    std::copy(carried.begin(), carried.end(), state.row(c));
  }
  network_->forward(inputs, outputs, workspace.scratch);
  // An offline window starts afresh: its margins stand in for carried state.
  for (int c = 0; c < state.rows && !decoding.offline; ++c) {
    std::copy_n(state.row(c), state.columns, tracks[c]->state.begin());
  }
}

void Engine::run(Workspace& workspace, StepRange steps) const {
  Batch& batch = workspace.batch;
  if (batch.size() == 0) return;
  // Counted first, so that a track can still end if the network throws.
  for (const Rows* rows : {&batch.people, &batch.objects}) {
    for (const Rows::Source& row : rows->sources)
      row.track->undecoded_rows -= steps.holds(row.step);
  }
  const Inputs inputs = batch.lay_out(features);
  const Outputs outputs = make_room(inputs, workspace);
  forward_with_state(inputs, outputs, workspace);

  const auto decode = [&](const Rows& rows, Matrix scores, int candidates) {
    for (int r = 0; r < rows.size(); ++r) {
      const auto& [track, step, time] = rows.sources[r];
      if (!steps.holds(step) || !track->labeller) continue;
      const RowScores row{scores.row(r), outputs.target_scores.row(r * candidates),
                          rows.candidates.data() + r * candidates};
      track->labeller->observe(step, time, row, *track->news);
    }
  };
  decode(batch.people, outputs.person_scores, features.near_objects);
  decode(batch.objects, outputs.object_scores, 0);
}

}  // namespace geovis
