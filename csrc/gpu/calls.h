// GPU operations that have no form on the CPU, or that take other types than float.
#pragma once

#include "gpu/queue.h"
#include "ops/linear.h"

namespace geovis::gpu {

constexpr int kTileSide = 16;  // a dense layer's weights are packed in square tiles

// A dense layer on each of the nodes that stand side by side in a row. `out` has a row for each.
void linear_on_nodes(Cuda cuda, const Linear& layer, Matrix in, Matrix out);

// The next two are the operations of the same names, on float or __half. Tensors without a stride
// are contiguous.
template <class T>
struct EntityAttentionCall {
  const T *entities, *pairs;
  Links links;
  const T *pool, *pool_bias, *pair_score;
  T* out;
  int rows, width, pair_width, entity_stride, out_stride;
};

template <class T>
struct ChannelFusionCall {
  const T *geometry, *appearance;
  Links links;
  const T *squeeze, *squeeze_bias, *excite, *excite_bias;
  T* out;
  int rows, width, hidden;
};

template <class T>
void enqueue(Queue& queue, const EntityAttentionCall<T>& call);
template <class T>
void enqueue(Queue& queue, const ChannelFusionCall<T>& call);

}  // namespace geovis::gpu
