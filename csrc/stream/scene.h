// The entities present at one step, and the rows that they become.
#pragma once

#include <vector>

#include "stream/batch.h"

namespace geovis {

struct Scene {
  std::vector<const SharedTrack*> people, objects;  // zones are among the objects

  // Finds each entity's nearest neighbours, and appends its features.
  void append_rows(const FeatureSpec& spec, Point picture, int64_t step, double time,
                   Batch& batch) const;
};

}  // namespace geovis
