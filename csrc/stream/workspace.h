// The memory of one call, kept for the next so that a warm step allocates nothing.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "stream/stream.h"

namespace geovis {

struct Workspace {
  Workspace() = default;
  explicit Workspace(std::pmr::memory_resource* input_memory) : batch(input_memory) {}

  Batch batch;
  Scene scene;
  Scratch scratch;
  Buffer<float> state, person_scores, object_scores, target_scores, gates, totals;
  Buffer<StateRoute> routes;
  Buffer<std::pair<Stream*, int>> waiting;  // whose rows the batch holds, and their indices
};

// One for each call that runs at the same time.
class Workspaces {
 public:
  explicit Workspaces(std::pmr::memory_resource* input_memory) : input_memory_(input_memory) {}

  std::unique_ptr<Workspace> lend() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>(input_memory_);
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  // Its batch must be empty. After an error, it is not given back.
  void take_back(std::unique_ptr<Workspace> workspace) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::pmr::memory_resource* const input_memory_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace geovis
