// Rows for one call of the network. A row is one entity at one step, of any stream.
#pragma once

#include <cstdint>
#include <vector>

#include "models/network.h"
#include "stream/buffer.h"
#include "stream/track.h"

namespace geovis {

// The rows of one kind, each stream's in order of time.
struct Rows {
  struct Source {
    Track* track;
    int64_t step;
    double time;
  };

  explicit Rows(std::pmr::memory_resource* memory)
      : keypoints(memory), pairs(memory), appearance(memory) {}

  Buffer<Source> sources;
  Buffer<float> keypoints, pairs, appearance;
  Buffer<int32_t> links;         // each slot's row among its own kind, or -1
  Buffer<const Id*> candidates;  // the ids in a person's object slots

  int size() const { return static_cast<int>(sources.size()); }
};

class Batch {
 public:
  explicit Batch(std::pmr::memory_resource* memory) : people(memory), objects(memory) {}
  Batch() : Batch(std::pmr::new_delete_resource()) {}

  Rows people, objects;
  bool labels_objects = false;  // whether any of its streams does

  int size() const { return people.size() + objects.size(); }
  // Numbers the rows, people first, and gives each track a column.
  Inputs lay_out(const FeatureSpec& spec);
  const Buffer<Track*>& columns() const { return columns_; }

  void clear();
  // For a batch that holds one stream.
  void drop_before(int64_t step, const FeatureSpec& spec);

 private:
  Buffer<Track*> columns_;
  Buffer<int32_t> links_, tracks_, places_, lengths_;
};

}  // namespace geovis
