#include "gpu/calls.h"
#include "gpu/threads.cuh"
#include "ops/channel_fusion.h"

namespace geovis::gpu {
namespace {

// A block for each entity. Its warps squeeze the entity and its neighbours anew, which costs less
// than a second launch to share their means.
template <class T, int kAhead>
__global__ void __launch_bounds__(kThreads)
    channel_fusion_kernel(const ChannelFusionCall<T> __grid_constant__ op) {
  __shared__ float3 squeezed[1 + 2 * kMostNeighbours];  // two means, and 1 if present
  take_turn();
  const int row = blockIdx.x, width = op.width, slots = op.links.slots;

  // A lane for each hidden unit. These loads overlap with the squeeze.
  struct Unit {
    float weights[4], bias, excite[2];
  };
  const auto unit_at = [&](int h) {
    Unit unit{{},
              value_at(op.squeeze_bias, h, op.hidden),
              {value_at(op.excite, h, op.hidden), value_at(op.excite + op.hidden, h, op.hidden)}};
#pragma unroll
    for (int d = 0; d < 4; ++d) unit.weights[d] = value_at(op.squeeze, 4 * h + d, 4 * op.hidden);
    return unit;
  };
  Unit unit = unit_at(lane());
  const float2 excite_bias{static_cast<float>(op.excite_bias[0]),
                           static_cast<float>(op.excite_bias[1])};

  for (int member = warp(); member <= slots; member += kWarps) {
    const int entity = member == slots ? row : op.links.row(row)[member];
    const bool present = is_row(entity, op.rows);
    const int64_t start = present ? int64_t{entity} * width : 0;
    float2 sums{};
    along_row<kAhead>(present ? width : 0, [&](int i) {
      sums.x += value_at(op.geometry + start, i, width);
      sums.y += value_at(op.appearance + start, i, width);
    });
    sums = {warp_sum(sums.x), warp_sum(sums.y)};
    if (lane() == 0) squeezed[member] = {sums.x, sums.y, present ? 1.f : 0.f};
  }
  __syncthreads();

  float3 around{};
#pragma unroll 8
  for (int slot = 0; slot < slots; ++slot) {
    around = {around.x + squeezed[slot].x, around.y + squeezed[slot].y,
              around.z + squeezed[slot].z};
  }
  const float mean = __fdividef(1, width), share = __fdividef(mean, fmaxf(around.z, 1));
  const float descriptor[] = {squeezed[slots].x * mean, squeezed[slots].y * mean, around.x * share,
                              around.y * share};
  float2 logits{};
  for (int first = 0; first < op.hidden; first += kWarp) {
    if (first) unit = unit_at(first + lane());
    float hidden = unit.bias;
#pragma unroll
    for (int d = 0; d < 4; ++d) hidden += unit.weights[d] * descriptor[d];
    logits.x += unit.excite[0] * fmaxf(hidden, 0);
    logits.y += unit.excite[1] * fmaxf(hidden, 0);
  }
  const float2 scale{sigmoid(warp_sum(logits.x) + excite_bias.x),
                     sigmoid(warp_sum(logits.y) + excite_bias.y)};

  const int64_t start = int64_t{row} * width;
  for (int i = threadIdx.x; i < width; i += kThreads) {
    const float geometry = op.geometry[start + i], appearance = op.appearance[start + i];
    op.out[2 * start + i] = T(scale.x * geometry);
    op.out[2 * start + width + i] = T(scale.y * appearance);
  }
}

}  // namespace

template <class T>
void enqueue(Queue& queue, const ChannelFusionCall<T>& call) {
  queue.add(call.width <= 2 * kWarp ? channel_fusion_kernel<T, 2> : channel_fusion_kernel<T, 8>,
            call.rows, call);
}

template void enqueue(Queue&, const ChannelFusionCall<float>&);
template void enqueue(Queue&, const ChannelFusionCall<__half>&);

}  // namespace geovis::gpu

void geovis::channel_fusion(Cuda cuda, const ChannelFusion& layer, Matrix geometry,
                            Matrix appearance, Links links, Matrix out, Scratch&) {
  gpu::enqueue(cuda.queue,
               gpu::ChannelFusionCall<float>{geometry.data, appearance.data, links, layer.squeeze,
                                             layer.squeeze_bias, layer.excite, layer.excite_bias,
                                             out.data, out.rows, geometry.columns, layer.hidden});
}
