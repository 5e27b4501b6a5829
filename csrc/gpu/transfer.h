// A step's upload and download. They are kernels on pinned memory, which start sooner than the
// copy engine does, and which move each track's state in the same launch.
#pragma once

#include "gpu/queue.h"
#include "models/network.h"

namespace geovis::gpu {

// Where this step's values of a tensor lie. The rest of the tensor is padding.
struct Source {
  const float* values;
  int64_t count;
};

constexpr int kSources = 7;  // each kind's three tensors, then all the indices

struct Upload {
  const Source* sources;
  float* to;
  int64_t
      starts[kSources + 1];  // of each tensor in `to`, in multiples of 4, and the last one's end
  const StateRoute* routes;  // one for each row of `state`
  Matrix state;
};

struct Download {
  const float* from;
  float* to;
  int64_t count;  // a multiple of 4
  const StateRoute* routes;
  Matrix state;
};

void enqueue(Queue& queue, const Upload& upload);
void enqueue(Queue& queue, const Download& download);

// To ask whether the kernels were built for a GPU.
const void* any_kernel();

}  // namespace geovis::gpu
