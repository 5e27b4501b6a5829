// One direction of a GRU over each track's rows.
#pragma once

#include "ops/linear.h"
#include "ops/scratch.h"

namespace geovis {

struct Gru {
  Linear input, hidden;  // gates in PyTorch's order: r, z, n
  bool reverse;
};

// `state` has a row for each track, and is updated. Where `gates` is given, a row whose gate is
// not positive costs nothing: its track's state is held. The CPU leaves out rows past `in`'s.
template <Isa isa>
void gru(Cpu<isa>, const Gru& layer, Matrix in, TrackRows tracks, const float* gates, Matrix state,
         Matrix out, Scratch& scratch);
void gru(Cuda, const Gru& layer, Matrix in, TrackRows tracks, const float* gates, Matrix state,
         Matrix out, Scratch& scratch);

}  // namespace geovis
