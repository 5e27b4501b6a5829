#include "gpu/calls.h"
#include "gpu/threads.cuh"
#include "ops/entity_attention.h"

namespace geovis::gpu {
namespace {

static_assert(kMostNeighbours <= kWarp, "a lane counts two of a sender's slots");

struct Slot {
  float logit;
  float context;  // the part of the sender's mix that is the same in every column
  int sender;     // -1 if there is none
};

// A warp's work. The sender is never formed: its product with the entity splits into sums.
template <class T, int kAhead>
__device__ __forceinline__ Slot score(const EntityAttentionCall<T>& op, int row, int slot) {
  const int sender = op.links.row(row)[slot], width = op.width, slots = op.links.slots;
  const float pool_bias = *op.pool_bias;
  const T* pair = op.pairs + (int64_t{row} * slots + slot) * op.pair_width;
  float paired = 0;
  along_row<2>(op.pair_width, [&](int i) {
    paired += value_at(pair, i, op.pair_width) * value_at(op.pair_score, i, op.pair_width);
  });
  if (!is_row(sender, op.rows)) return {0, 0, -1};

  int32_t heard[2];
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    heard[h] = h * kWarp + lane() < slots ? op.links.row(sender)[h * kWarp + lane()] : -1;
  }
  const T* own = op.entities + int64_t{row} * op.entity_stride;
  const T* sent = op.entities + int64_t{sender} * op.entity_stride;
  float product = 0, pooled = 0, own_sum = 0;
  along_row<kAhead>(width, [&](int i) {
    const float mine = value_at(own, i, width), theirs = value_at(sent, i, width);
    product += mine * theirs;
    pooled += theirs * value_at(op.pool, i, width);
    own_sum += mine;
  });
  const float temperature = rsqrtf(width);
  const float neighbours = warp_sum(is_row(heard[0], op.rows) + is_row(heard[1], op.rows));
  const float context =
      (1 - kLambda) * __fdividef(warp_sum(pooled) + pool_bias, fmaxf(neighbours, 1));
  const float direct = warp_sum(kLambda * temperature * product + paired);
  return {direct + temperature * context * warp_sum(own_sum), context, sender};
}

// A block for each entity: its warps score the slots, and then half of them take each message.
template <class T, int kAhead>
__global__ void __launch_bounds__(kThreads, kAhead > 2 ? 2 : 4)
    entity_attention_kernel(const EntityAttentionCall<T> __grid_constant__ op) {
  __shared__ Slot scored[2 * kMostNeighbours];
  take_turn();
  const int row = blockIdx.x;
  for (int slot = warp(); slot < op.links.slots; slot += kWarps) {
    const Slot result = score<T, kAhead>(op, row, slot);
    if (lane() == 0) scored[slot] = result;
  }
  __syncthreads();

  constexpr int kTeam = kThreads / 2,
                kEach = kAhead / 4 + 1;  // threads of a kind, and columns of one
  const int kind = threadIdx.x / kTeam, first_slot = op.links.first_slot(kind);
  const int count = op.links.end_slot(kind) - first_slot, columns = op.width + op.pair_width;
  const Slot* slots = scored + first_slot;
  // "Nobody" has logit 0 and no message.
  float peak = 0;
#pragma unroll 4
  for (int s = 0; s < count; ++s) peak = fmaxf(peak, slots[s].logit);

  const T* pairs = op.pairs + (int64_t{row} * op.links.slots + first_slot) * op.pair_width;
  T* message = op.out + int64_t{row} * op.out_stride + kind * columns;
  for (int first = threadIdx.x % kTeam; first < columns; first += kEach * kTeam) {
    float total = __expf(-peak), sums[kEach] = {};
#pragma unroll 4
    for (int s = 0; s < count; ++s) {
      const auto [logit, context, sender] = slots[s];
      const float weight = sender < 0 ? 0 : __expf(logit - peak);
      const T* sent = op.entities + int64_t{sender} * op.entity_stride;
      total += weight;
#pragma unroll
      for (int e = 0; e < kEach; ++e) {
        const int i = first + e * kTeam;
        const T* from = i < op.width ? sent : pairs + s * op.pair_width - op.width;
        const float value = value_at(from, i, sender < 0 ? 0 : columns);
        sums[e] += weight * (i < op.width ? kLambda * value + context : value);
      }
    }
    const float share = __fdividef(1, total);
#pragma unroll
    for (int e = 0; e < kEach; ++e) {
      if (first + e * kTeam < columns) message[first + e * kTeam] = T(sums[e] * share);
    }
  }
}

}  // namespace

template <class T>
void enqueue(Queue& queue, const EntityAttentionCall<T>& call) {
  queue.add(
      call.width <= 2 * kWarp ? entity_attention_kernel<T, 2> : entity_attention_kernel<T, 16>,
      call.rows, call);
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
