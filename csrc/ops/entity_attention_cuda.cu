#include "gpu/calls.h"
#include "gpu/quads.cuh"
#include "ops/entity_attention.h"

namespace geovis::gpu {
namespace {

static_assert(kMostNeighbours <= kWarp, "a lane takes a slot");

constexpr int kBatch = 4;  // slots whose loads are in flight together

// A warp for each entity and kind of neighbour. It walks along the message, which is a sender's row
// and then its pair's, with kAhead quads in flight for each lane and slot.
//
// A sender's mix is never formed. It is a share of the row plus a `context` that is the same in
// every column, so its products split into sums.
template <class T, bool kAligned, int kAhead>
__global__ void __launch_bounds__(kThreads, kAhead > 1 ? 1 : 3)
    entity_attention_kernel(const EntityAttentionCall<T> __grid_constant__ op) {
  using Quad = Quads<T, kAligned>;
  take_turn();
  const int row = (blockIdx.x * kWarps + warp()) / 2, kind = warp() % 2;
  if (row >= op.rows) return;
  const int first_slot = op.links.first_slot(kind), count = op.links.end_slot(kind) - first_slot;
  const int width = op.width, pair_start = (width + 3) / 4 * 4, end = pair_start + op.pair_width;
  const T* own = op.entities + int64_t{row} * op.entity_stride;
  const T* pairs = op.pairs + (int64_t{row} * op.links.slots + first_slot) * op.pair_width;
  const float pool_bias = *op.pool_bias, temperature = rsqrtf(width);

  const int link = lane() < count ? op.links.row(row)[first_slot + lane()] : -1;
  const int sender = is_row(link, op.rows) ? link : -1;
  const auto load_slots = [&](float4(&quads)[kAhead][kBatch], int first, int column) {
#pragma unroll
    for (int b = 0; b < kBatch; ++b) {
      const int entity = __shfl_sync(kAllLanes, sender, first + b);
      const T* sent = op.entities + int64_t{entity} * op.entity_stride;
      const T* pair = pairs + (first + b) * op.pair_width - pair_start;
#pragma unroll
      for (int a = 0; a < kAhead; ++a) {
        const int i = column + 4 * (a * kWarp + lane());
        quads[a][b] = Quad::load(i < pair_start ? sent : pair, i,
                                 entity < 0       ? 0
                                 : i < pair_start ? width
                                                  : end);
      }
    }
  };

  int neighbours = 0;  // the sender's own
  for (int first = 0; first < op.links.slots; first += 8) {
#pragma unroll
    for (int slot = first; slot < first + 8; ++slot) {
      neighbours +=
          is_row(sender >= 0 && slot < op.links.slots ? op.links.row(sender)[slot] : -1, op.rows);
    }
  }

  float logit = 0, pooled = 0, own_sum = 0;
  for (int first = 0; first < count; first += kBatch) {
    float logits[kBatch] = {}, pools[kBatch] = {};
    own_sum = 0;
    for (int column = 0; column < end; column += 4 * kWarp * kAhead) {
      float4 query[kAhead], pool[kAhead], quads[kAhead][kBatch];
#pragma unroll
      for (int a = 0; a < kAhead; ++a) {
        const int i = column + 4 * (a * kWarp + lane());
        query[a] = Quad::load(i < pair_start ? own : op.pair_score - pair_start, i,
                              i < pair_start ? width : end);
        pool[a] = Quad::load(op.pool, i, width);
      }
      load_slots(quads, first, column);
#pragma unroll
      for (int a = 0; a < kAhead; ++a) {
        if (column + 4 * (a * kWarp + lane()) < pair_start) {
          own_sum += sum(query[a]);
          query[a] = scaled(kLambda * temperature, query[a]);
        }
#pragma unroll
        for (int b = 0; b < kBatch; ++b) {
          logits[b] = dot(query[a], quads[a][b], logits[b]);
          pools[b] = dot(pool[a], quads[a][b], pools[b]);
        }
      }
    }
#pragma unroll
    for (int b = 0; b < kBatch; ++b) {
      const float2 sums{warp_sum(logits[b]), warp_sum(pools[b])};
      if (lane() == first + b) logit = sums.x, pooled = sums.y;
    }
  }
  const float context = (1 - kLambda) * __fdividef(pooled + pool_bias, fmaxf(neighbours, 1));
  logit = fmaf(temperature * context, warp_sum(own_sum), logit);

  // "Nobody" has logit 0 and no message.
  const float peak = warp_max(sender < 0 ? 0 : fmaxf(logit, 0));
  const float weight = sender < 0 ? 0 : __expf(logit - peak);
  const float share = __fdividef(1, warp_sum(weight) + __expf(-peak));
  const float shared_context = share * warp_sum(weight * context);

  T* message = op.out + int64_t{row} * op.out_stride + kind * (width + op.pair_width);
  for (int column = 0; column < end; column += 4 * kWarp * kAhead) {
    float4 sums[kAhead] = {}, quads[kAhead][kBatch];
    for (int first = 0; first < count; first += kBatch) {
      load_slots(quads, first, column);
#pragma unroll
      for (int b = 0; b < kBatch; ++b) {
        const float factor = __shfl_sync(kAllLanes, weight, first + b);
#pragma unroll
        for (int a = 0; a < kAhead; ++a) sums[a] = scaled(factor, quads[a][b], sums[a]);
      }
    }
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      const int i = column + 4 * (a * kWarp + lane());
      const bool of_sender = i < pair_start;
      const float added = of_sender ? shared_context : 0;
      Quad::store(
          of_sender ? message : message + width - pair_start, i, of_sender ? width : end,
          scaled(of_sender ? kLambda * share : share, sums[a], {added, added, added, added}));
    }
  }
}

}  // namespace

template <class T>
void enqueue(Queue& queue, const EntityAttentionCall<T>& call) {
  const int64_t blocks = divide_up(2 * int64_t{call.rows}, kWarps);
  auto kernel = entity_attention_kernel<T, false, 1>;
  if (in_quads<T>({call.entities, call.pairs, call.pool, call.pair_score, call.out},
                  {call.width, call.pair_width, call.entity_stride, call.out_stride})) {
    // With few blocks, only a warp's own loads can hide each other's latency.
    const bool ahead = blocks <= queue.device.multiprocessors && call.width > 4 * kWarp;
    kernel = ahead ? entity_attention_kernel<T, true, 5> : entity_attention_kernel<T, true, 1>;
  }
  queue.add(kernel, blocks, call);
}

template void enqueue(Queue&, const EntityAttentionCall<float>&);
template void enqueue(Queue&, const EntityAttentionCall<__half>&);

}  // namespace geovis::gpu

void geovis::entity_attention(Cuda cuda, const EntityAttention& layer, Matrix entities,
                              Matrix pairs, Links links, Matrix out, Scratch&) {
  gpu::enqueue(cuda.queue, gpu::EntityAttentionCall<float>{
                               entities.data, pairs.data, links, layer.pool, layer.pool_bias,
                               layer.pair_score, out.data, entities.rows, entities.columns,
                               pairs.columns, entities.stride, out.stride});
}
