// The entities present at one step, and the rows that they become.
#pragma once

#include <vector>

#include "stream/batch.h"

namespace geovis {

// The entities of one kind.
struct Members {
  // Two entities can be neighbours only if their areas overlap.
  struct Area {
    Point centre;
    float radius;
    int member;
  };

  std::vector<const SharedTrack*> tracks;
  std::vector<Area> areas;
  std::vector<Area> sorted;  // a crowd's areas again, from left to right
  float widest = 0;          // radius

  void clear() {
    tracks.clear();
    areas.clear();
    widest = 0;
  }
  void add(const SharedTrack& track, float reach);
  // Call once all are added.
  void index();
  // Some of the areas, with all that overlap `area`.
  std::pair<const Area*, const Area*> around(Area area) const;
  Track& operator[](int index) const { return **tracks[index]; }
};

struct Scene {
  Members people, objects;  // zones are among the objects

  // Finds each entity's nearest neighbours, and appends its features.
  void append_rows(const FeatureSpec& spec, Point picture, int64_t step, double time, Batch& batch);
};

}  // namespace geovis
