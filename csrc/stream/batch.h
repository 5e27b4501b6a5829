// Rows for one call of the network. A row is one entity at one step, of any stream.
#pragma once

#include <cstdint>
#include <vector>

#include "models/network.h"
#include "stream/features.h"
#include "stream/track.h"

namespace geovis {

// The rows of one kind, each stream's in order of time.
struct Rows {
  struct Source {
    SharedTrack track;
    int64_t step;
    double time;
  };

  explicit Rows(std::pmr::memory_resource* memory)
      : keypoints(memory), pairs(memory), appearance(memory) {}

  std::vector<Source> sources;
  std::pmr::vector<float> keypoints, pairs, appearance;
  std::vector<int32_t> links;        // each slot's row among its own kind, or -1
  std::vector<SharedId> candidates;  // the ids in a person's object slots

  int size() const { return static_cast<int>(sources.size()); }
};

class Batch {
 public:
  explicit Batch(std::pmr::memory_resource* memory) : people(memory), objects(memory) {}
  Batch() : Batch(std::pmr::new_delete_resource()) {}

  Rows people, objects;
  std::vector<Pair> pairs_to_write;  // scratch, which all streams share

  int size() const { return people.size() + objects.size(); }
  // Numbers the rows, people first, and gives each track a column.
  Inputs lay_out(const FeatureSpec& spec);
  const std::vector<Track*>& columns() const { return columns_; }

  void clear();
  // For a batch that holds one stream.
  void drop_before(int64_t step, const FeatureSpec& spec);

 private:
  std::vector<Track*> columns_;
  std::vector<int32_t> links_, tracks_, places_, lengths_;
};

}  // namespace geovis
