// The CPU's kernels' view of a row's neighbours.
#pragma once

#include "ops/simd.h"

namespace geovis {
namespace {

// Each row of `out` gets the maximum of 0 and of its slots of one kind. Empty ones hold zeros.
GEOVIS_INLINE void slot_maximum(Matrix values, Links links, int kind, Matrix out) {
  const int first = links.first_slot(kind), end = links.end_slot(kind);
  each_span(values.columns, [&](int i, int left, auto vectors) {
    for (int r = 0; r < out.rows; ++r) {
      Vector peaks[vectors]{};
      for (int slot = first; slot < end; ++slot) {
        const float* row = values.row(r * links.slots + slot) + i;
        for (int v = 0; v < vectors; ++v) peaks[v] = larger(peaks[v], load(row + v * kLanes, left));
      }
      for (int v = 0; v < vectors; ++v) store(out.row(r) + i + v * kLanes, peaks[v], left);
    }
  });
}

}  // namespace
}  // namespace geovis
