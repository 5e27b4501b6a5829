#include "stream/recording.h"

namespace geovis {

Recording::Recording(Engine& engine, const Stream::Context& context, const Camera& camera)
    : stream(context, camera), engine_(engine) {
  if (!engine.decoding.offline) overflow_ = engine.overflow_into(*workspace_);
}

void Recording::take(const Frame& frame) {
  stream.check(frame);
  stream.take(frame, workspace_->scene, workspace_->batch, overflow_);
  const int64_t next = stream.next_step();
  if (!engine_.decoding.offline) {
    if (workspace_->batch.size() >= overflow_.rows) run(next, next);
  } else if (next - decoded_steps_ >= kWindowSteps + kMarginSteps) {
    run(next - kMarginSteps, next - 2 * kMarginSteps);
  }
}

void Recording::finish() {
  stream.close();
  run(kAllSteps, kAllSteps);
  engine_.for_recordings().take_back(std::move(workspace_));
}

// Decodes the steps up to `end`, and keeps the rows from `kept_from` on.
void Recording::run(int64_t end, int64_t kept_from) {
  engine_.run(*workspace_, {decoded_steps_, end});
  decoded_steps_ = end;
  Batch& batch = workspace_->batch;
  kept_from == end ? batch.clear() : batch.drop_before(kept_from, engine_.features);
  stream.settle(end, kept_from);
  stream.news.started.clear();
}

}  // namespace geovis
