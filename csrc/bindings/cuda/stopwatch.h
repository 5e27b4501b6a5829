// Times another network's steps, apart from the features and the decoding around them.
#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "models/network.h"

namespace geovis::bindings {

// For one thread.
class Stopwatch final : public Network {
 public:
  explicit Stopwatch(std::shared_ptr<Network> network) : network_(std::move(network)) {}

  int state_width() const override { return network_->state_width(); }
  int preferred_rows() const override { return network_->preferred_rows(); }
  bool skips_object_scores() const override { return network_->skips_object_scores(); }
  std::shared_ptr<float> state_memory(size_t count) const override {
    return network_->state_memory(count);
  }
  std::pmr::memory_resource* input_memory() const override { return network_->input_memory(); }

  void forward(const Inputs& inputs, const Outputs& outputs, Scratch& scratch) const override {
    network_->forward(inputs, outputs, scratch);
  }

  void step(const Inputs& inputs, const Outputs& outputs, const StateRoute* routes,
            Scratch& scratch) const override {
    const auto start = std::chrono::steady_clock::now();
    network_->step(inputs, outputs, routes, scratch);
    spent_ += std::chrono::steady_clock::now() - start;
  }

  // Milliseconds since the last lap.
  double lap() { return std::exchange(spent_, {}).count(); }

 private:
  const std::shared_ptr<Network> network_;
  mutable std::chrono::duration<double, std::milli> spent_{};
};

}  // namespace geovis::bindings
