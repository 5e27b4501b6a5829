// Runs streams through a network. It may be shared between threads; a stream may not.
#pragma once

#include <memory>

#include "models/network.h"
#include "stream/stream.h"
#include "stream/thread_pool.h"
#include "stream/workspace.h"

namespace geovis {

// Steps [begin, end).
struct StepRange {
  int64_t begin = 0, end = kAllSteps;

  bool holds(int64_t step) const { return begin <= step && step < end; }
};

// The streams of one push, and their frames.
class Round {
 public:
  virtual int size() const = 0;
  // Both are called on any thread, while that stream's data is in the cache. The first gives a
  // stream and a frame that has passed its check, or null if there is nothing to settle.
  virtual Stream* turn(int index, Frame& frame) = 0;
  virtual void settled(int index) = 0;

 protected:
  ~Round() = default;
};

class Engine {
 public:
  Engine(FeatureSpec features, DecodingSpec decoding, std::shared_ptr<const Network> network,
         int threads);

  const FeatureSpec features;
  const DecodingSpec decoding;

  // For a stream of this engine.
  Stream::Context context(bool live, bool labels_objects);
  void push(Round& round);

  // Runs the workspace's batch, and decodes the rows of `steps`.
  void run(Workspace& workspace, StepRange steps = {}) const;
  // For a live model: runs and clears the batch when it has the network's preferred size.
  Overflow overflow_into(Workspace& workspace) const;
  Outputs make_room(const Inputs& inputs, Workspace& workspace) const;
  const Network& network() const { return *network_; }
  Workspaces& for_recordings() { return for_recordings_; }

 private:
  void push_on_this_thread(Round& round, int begin, int end);

  const std::shared_ptr<const Network> network_;
  const int threads_;
  const Kernels& kernels_ = Kernels::chosen();
  const Decoder people_{decoding, true, features.near_objects, kernels_};
  const Decoder objects_{decoding, false, 0, kernels_};
  // An offline window starts afresh, since its margins stand in for carried state.
  Arena arena_{decoding.offline ? nullptr : network_.get()};
  ThreadPool pool_;
  Workspaces for_pushes_{network_->input_memory()};
  Workspaces for_recordings_{std::pmr::new_delete_resource()};
};

}  // namespace geovis
