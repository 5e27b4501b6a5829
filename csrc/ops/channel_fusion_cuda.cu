#include "gpu/calls.h"
#include "gpu/quads.cuh"
#include "ops/channel_fusion.h"

namespace geovis::gpu {
namespace {

constexpr int kBatch = 8;  // neighbours whose loads are in flight together

// A warp for each entity. It sums its neighbours' rows anew, from the cache, which costs less than
// a second launch to share their means.
template <class T, bool kAligned>
__global__ void __launch_bounds__(kThreads, 2)
    channel_fusion_kernel(const ChannelFusionCall<T> __grid_constant__ op) {
  using Quad = Quads<T, kAligned>;
  take_turn();
  const int row = blockIdx.x * kWarps + warp(), width = op.width, slots = op.links.slots;
  if (row >= op.rows) return;
  const T *geometry = op.geometry + int64_t{row} * width,
          *appearance = op.appearance + int64_t{row} * width;

  // A lane for each hidden unit. These loads overlap with the squeeze.
  struct Unit {
    float4 weights;
    float bias, excite[2];
  };
  const auto unit_at = [&](int h) {
    return Unit{Quads<T, false>::load(op.squeeze, 4 * h, 4 * op.hidden),
                value_at(op.squeeze_bias, h, op.hidden),
                {value_at(op.excite, h, op.hidden), value_at(op.excite + op.hidden, h, op.hidden)}};
  };
  Unit unit = unit_at(lane());
  const float2 excite_bias{float(op.excite_bias[0]), float(op.excite_bias[1])};

  // The entity is the member after its slots.
  float4 sums{};
  int neighbours = 0;
  for (int first = 0; first <= slots; first += kBatch) {
    int members[kBatch];
#pragma unroll
    for (int b = 0; b < kBatch; ++b) {
      const int link = first + b < slots ? op.links.row(row)[first + b] : -1;
      neighbours += is_row(link, op.rows);
      members[b] = is_row(link, op.rows) ? link : first + b == slots ? row : -1;
    }
    for (int i = 4 * lane(); i < width; i += 4 * kWarp) {
      float4 quads[kBatch][2];
#pragma unroll
      for (int b = 0; b < kBatch; ++b) {
        const int columns = members[b] < 0 ? 0 : width;
        quads[b][0] = Quad::load(op.geometry + int64_t{members[b]} * width, i, columns);
        quads[b][1] = Quad::load(op.appearance + int64_t{members[b]} * width, i, columns);
      }
#pragma unroll
      for (int b = 0; b < kBatch; ++b) {
        const bool own = first + b == slots;
        const float of_geometry = sum(quads[b][0]), of_appearance = sum(quads[b][1]);
        sums = {own ? sums.x + of_geometry : sums.x, own ? sums.y + of_appearance : sums.y,
                own ? sums.z : sums.z + of_geometry, own ? sums.w : sums.w + of_appearance};
      }
    }
  }
  const float mean = __fdividef(1, width), share = __fdividef(mean, fmaxf(neighbours, 1));
  const float4 descriptor{warp_sum(sums.x) * mean, warp_sum(sums.y) * mean,
                          warp_sum(sums.z) * share, warp_sum(sums.w) * share};

  float2 logits{};
  for (int first = 0; first < op.hidden; first += kWarp) {
    if (first) unit = unit_at(first + lane());
    const float hidden = fmaxf(dot(unit.weights, descriptor, unit.bias), 0);
    logits = {fmaf(unit.excite[0], hidden, logits.x), fmaf(unit.excite[1], hidden, logits.y)};
  }
  const float2 scale{sigmoid(warp_sum(logits.x) + excite_bias.x),
                     sigmoid(warp_sum(logits.y) + excite_bias.y)};

  T* out = op.out + int64_t{row} * 2 * width;
  for (int i = 4 * lane(); i < width; i += 4 * kWarp) {
    const float4 first = Quad::load(geometry, i, width), second = Quad::load(appearance, i, width);
    Quad::store(out, i, width, scaled(scale.x, first));
    Quad::store(out + width, i, width, scaled(scale.y, second));
  }
}

}  // namespace

template <class T>
void enqueue(Queue& queue, const ChannelFusionCall<T>& call) {
  const bool aligned = in_quads<T>({call.geometry, call.appearance, call.out}, {call.width});
  queue.add(aligned ? channel_fusion_kernel<T, true> : channel_fusion_kernel<T, false>,
            divide_up(call.rows, kWarps), call);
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
