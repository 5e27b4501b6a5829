// A step on a GPU: one upload, the network's kernels and one download, as one launch.
#pragma once

#include <map>
#include <mutex>

#include "gpu/bucket.h"
#include "gpu/runtime.h"
#include "models/weights.h"

namespace geovis::gpu {

class GpuNetwork : public Network {
 public:
  int state_width() const override { return state_width_; }
  int preferred_rows() const override { return 2048; }
  std::shared_ptr<float> state_memory(size_t count) const override;
  std::pmr::memory_resource* input_memory() const override { return pinned_resource(); }
  void forward(const Inputs& inputs, const Outputs& outputs, Scratch& scratch) const override {
    step(inputs, outputs, nullptr, scratch);
  }
  // Threads take turns. Without routes, the state is that of `outputs`.
  void step(const Inputs& inputs, const Outputs& outputs, const StateRoute* routes,
            Scratch&) const override;

 protected:
  // `replayable` says that `enqueue` only adds to the queue, and the same for the same sizes.
  GpuNetwork(FeatureSpec features, int state_width, bool replayable);

  // The forward pass on GPU memory. Returns where it leaves the next state.
  virtual Matrix enqueue(Queue& queue, const Inputs& inputs, const Outputs& outputs,
                         Scratch& scratch) const = 0;

  const FeatureSpec features_;
  const int device_ = current_device().index;
  const OwnedStream stream_ = new_stream();

 private:
  void launch(Bucket bucket, const PaddedStep& host) const;

  const int state_width_;
  const bool replayable_;

  mutable std::mutex mutex_;  // for all below
  mutable Scratch pinned_{pinned_memory}, scratch_{device_memory};
  mutable std::map<std::array<int, 4>, Graph> graphs_;
  mutable size_t moves_ = 0;  // of the two above, when the graphs were made
};

// The models of csrc/models on our kernels.
std::shared_ptr<Network> native_network(const std::string& family, bool half,
                                        const Tensors& tensors, const FeatureSpec& features,
                                        const DecodingSpec& decoding);

}  // namespace geovis::gpu
