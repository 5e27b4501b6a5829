// A step's upload and download. They are kernels on pinned memory, which start sooner than the
// copy engine does, and which move each track's state in the same launch.
#pragma once

#include "gpu/queue.h"
#include "ops/matrix.h"

namespace geovis::gpu {

// Where a track's state is read and where it is written. Null is zeros, and nowhere.
struct StateRoute {
  const float* from;
  float* to;
};

struct Transfer {
  const float* from;
  float* to;
  int64_t count;             // a multiple of 4
  const StateRoute* routes;  // one for each row of `state`
  Matrix state;
};

// The copy, and the routes' sources into `state`.
void upload(Queue& queue, const Transfer& transfer);
// The copy, and `state` to the routes' targets.
void download(Queue& queue, const Transfer& transfer);

// To ask whether the kernels were built for a GPU.
const void* any_kernel();

}  // namespace geovis::gpu
