#include "gpu/network.h"

#include <algorithm>
#include <utility>

#include "gpu/weights.h"
#include "models/families.h"

namespace geovis::gpu {
namespace {

constexpr size_t kMostGraphs = 256;
// A longer one is a recording's, whose size may never come again.
constexpr size_t kMostKernelsInGraph = 128;

float* take(Scratch& scratch, int64_t count) {
  constexpr int kColumns = 64;
  return scratch.matrix(static_cast<int>(divide_up(count, kColumns)), kColumns).data;
}

template <class Model>
class NativeNetwork final : public GpuNetwork {
 public:
  NativeNetwork(Model model, std::unique_ptr<GpuWeights> store, bool half, FeatureSpec features)
      : GpuNetwork(std::move(features), model.state_width(), true),
        model_(std::move(model)),
        store_(std::move(store)),
        half_(half) {}

 private:
  Matrix enqueue(Queue& queue, const Inputs& inputs, const Outputs& outputs,
                 Scratch& scratch) const override {
    model_.forward(Cuda{queue, half_}, inputs, outputs, scratch);
    return outputs.state;
  }

  const Model model_;
  const std::unique_ptr<GpuWeights> store_;
  const bool half_;
};

}  // namespace

GpuNetwork::GpuNetwork(FeatureSpec features, int state_width, bool replayable)
    : features_(std::move(features)), state_width_(state_width), replayable_(replayable) {}

std::shared_ptr<float> GpuNetwork::state_memory(size_t count) const {
  const OnDevice on(device_);
  return device_memory(count);
}

void GpuNetwork::step(const Inputs& inputs, const Outputs& outputs, const StateRoute* routes,
                      Scratch&) const {
  const std::lock_guard lock(mutex_);
  const OnDevice on(device_);
  const Bucket bucket = Bucket::around(inputs, features_);
  pinned_.reset();
  float* const pinned = take(pinned_, PaddedStep(bucket, features_, outputs, nullptr).end);
  PaddedStep host(bucket, features_, outputs, pinned);
  host.fill(inputs, features_);
  const Matrix pinned_state = host.outputs.state;
  const int64_t state_size = routes ? 0 : int64_t{inputs.tracks.count} * state_width_;
  std::copy_n(outputs.state.data, state_size, pinned_state.data);
  std::fill_n(host.routes, bucket.tracks, StateRoute{});
  for (int t = 0; t < inputs.tracks.count; ++t)
    host.routes[t] = routes ? routes[t] : StateRoute{pinned_state.row(t), pinned_state.row(t)};
  try {
    launch(bucket, host);
    check(cudaStreamSynchronize(stream_.get()), "running a step");
  } catch (...) {
    // What was launched must end before its memory is used again.
    cudaStreamSynchronize(stream_.get());
    throw;
  }
  host.read(outputs);
  std::copy_n(pinned_state.data, state_size, outputs.state.data);
}

void GpuNetwork::launch(Bucket bucket, const PaddedStep& host) const {
  // A graph holds addresses.
  const auto forget_stale_graphs = [this] {
    const size_t moves = pinned_.moves() + scratch_.moves();
    if (std::exchange(moves_, moves) != moves || graphs_.size() > kMostGraphs) graphs_.clear();
  };
  forget_stale_graphs();
  auto found = graphs_.find(bucket.key());
  if (found == graphs_.end()) {
    scratch_.reset();
    const PaddedStep device(bucket, features_, host.outputs, take(scratch_, host.end));
    Queue queue;
    gpu::enqueue(queue, host.upload_to(device));
    const Matrix state = enqueue(queue, device.inputs, device.outputs, scratch_);
    gpu::enqueue(queue, host.download_from(device, state));
    if (!replayable_ || queue.size() > kMostKernelsInGraph) return queue.send(stream_.get());
    forget_stale_graphs();
    found = graphs_.emplace(bucket.key(), queue.to_graph()).first;
  }
  check(cudaGraphLaunch(found->second.get(), stream_.get()), "launching a step");
}

std::shared_ptr<Network> native_network(const std::string& family, bool half,
                                        const Tensors& tensors, const FeatureSpec& features,
                                        const DecodingSpec& decoding) {
  current_device();
  auto store = std::make_unique<GpuWeights>(half);
  Weights weights(tensors, *store);
  return with_model<Cuda>(family, weights, features, decoding,
                          [&](auto model) -> std::shared_ptr<Network> {
                            return std::make_shared<NativeNetwork<decltype(model)>>(
                                std::move(model), std::move(store), half, features);
                          });
}

}  // namespace geovis::gpu
