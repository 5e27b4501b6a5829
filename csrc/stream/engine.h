// Runs streams through a network. It may be shared between threads; a stream may not.
#pragma once

#include <limits>
#include <memory>

#include "models/network.h"
#include "stream/stream.h"
#include "stream/thread_pool.h"
#include "stream/workspace.h"

namespace geovis {

// Steps [begin, end).
struct StepRange {
  int64_t begin = 0, end = std::numeric_limits<int64_t>::max();

  bool holds(int64_t step) const { return begin <= step && step < end; }
};

class Engine {
 public:
  Engine(FeatureSpec features, DecodingSpec decoding, std::shared_ptr<const Network> network,
         int threads);

  const FeatureSpec features;
  const DecodingSpec decoding;

  // Gives each stream its frame, which must have passed the stream's check.
  void push(Stream* const* streams, const Frame* frames, int count);

  // Runs the workspace's batch, and decodes the rows of `steps`.
  void run(Workspace& workspace, StepRange steps = {}) const;
  // For a live model: runs and clears the batch when it has the network's preferred size.
  Overflow overflow_into(Workspace& workspace) const;
  Outputs make_room(const Inputs& inputs, Workspace& workspace) const;
  const Network& network() const { return *network_; }
  Workspaces& for_recordings() const { return for_recordings_; }

 private:
  void forward_with_state(const Inputs& inputs, Outputs outputs, Workspace& workspace) const;
  void push_on_this_thread(Stream* const* streams, const Frame* frames, int count);

  const std::shared_ptr<const Network> network_;
  const int threads_;
  ThreadPool pool_;
  Workspaces for_pushes_;
  mutable Workspaces for_recordings_{std::pmr::new_delete_resource()};
};

}  // namespace geovis
