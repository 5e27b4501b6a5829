#include "stream/recording.h"

namespace geovis {

Recording::Recording(const Engine& engine, Camera camera)
    : stream(engine.features, &engine.decoding, std::move(camera)), engine_(engine) {
  if (!engine.decoding.offline) overflow_ = engine.overflow_into(*workspace_);
}

void Recording::take(const Frame& frame) {
  Batch& batch = workspace_->batch;
  stream.check(frame);
  stream.take(frame, batch, overflow_);
  if (!engine_.decoding.offline) {
    if (batch.size() < engine_.network().preferred_rows()) return;
    run(stream.next_step());
    batch.clear();
  } else if (stream.next_step() - decoded_steps_ >= kWindowSteps + kMarginSteps) {
    run(stream.next_step() - kMarginSteps);
    batch.drop_before(decoded_steps_ - kMarginSteps, engine_.features);
  }
}

void Recording::finish() {
  stream.close();
  run(stream.next_step());
  workspace_->batch.clear();
  engine_.for_recordings().take_back(std::move(workspace_));
}

void Recording::run(int64_t end) {
  engine_.run(*workspace_, {decoded_steps_, end});
  decoded_steps_ = end;
  stream.news.started.clear();
  stream.settle();
}

}  // namespace geovis
