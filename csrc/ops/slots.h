// The CPU's kernels' view of a row's neighbours.
#pragma once

#include "ops/simd.h"

namespace geovis {
namespace {

// The filled slots of one row and kind, as indices into all rows' slots.
struct FilledSlots {
  // Gathered without a branch, since which slots are filled cannot be predicted.
  GEOVIS_INLINE FilledSlots(Links links, int row, int kind) {
    const int first = row * links.slots;
    for (int at = first + links.first_slot(kind); at < first + links.end_slot(kind); ++at) {
      places[count] = at;
      count += links.data[at] >= 0;
    }
  }

  int places[kMostNeighbours];
  int count = 0;
};

// The maximum of 0 and of the filled slots' rows in `values`.
GEOVIS_INLINE void slot_maximum(Matrix values, const FilledSlots& slots, float* out) {
  each_span(values.columns, [&](int i, int left, auto vectors) {
    Vector peaks[vectors]{};
    for (int n = 0; n < slots.count; ++n) {
      const float* row = values.row(slots.places[n]) + i;
      for (int v = 0; v < vectors; ++v) peaks[v] = larger(peaks[v], load(row + v * kLanes, left));
    }
    for (int v = 0; v < vectors; ++v) store(out + i + v * kLanes, peaks[v], left);
  });
}

}  // namespace
}  // namespace geovis
