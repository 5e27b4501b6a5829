#include "gpu/threads.cuh"
#include "ops/keypoint_attention.h"

namespace geovis::gpu {
namespace {

constexpr int kFeatures = kKeypointFeatures;

struct Keypoints {
  KeypointAttention layer;
  Matrix people, objects;
  Links links;
  Matrix out;

  __device__ int joints() const { return people.columns / kFeatures; }

  // Null if the entity is absent or has no such keypoint.
  __device__ const float* of(int entity, int keypoint) const {
    const bool is_person = entity < people.rows;
    if (entity < 0 || keypoint >= (is_person ? joints() : 2)) return nullptr;
    return (is_person ? people.row(entity) : objects.row(entity - people.rows)) +
           keypoint * kFeatures;
  }

  // An entity hears its own keypoints, then those of its person slots and its object slots.
  __device__ const float* sender(int entity, int own, int index) const {
    if (index < own) return of(entity, index);
    const int of_people = index - own, of_objects = of_people - links.near_people * joints();
    return of_objects < 0
               ? of(links.row(entity)[of_people / joints()], of_people % joints())
               : of(links.row(entity)[links.near_people + of_objects / 2], of_objects % 2);
  }
};

// A warp for each receiving keypoint. Each lane keeps a running softmax over its senders.
__global__ void __launch_bounds__(kThreads)
    keypoint_attention_kernel(const Keypoints __grid_constant__ op) {
  release_next();
  float receiver[kFeatures], sender[kFeatures];
#pragma unroll
  for (int f = 0; f < kFeatures; ++f) {
    receiver[f] = op.layer.receiver[f];
    sender[f] = op.layer.sender[f];
  }
  const int row = blockIdx.x * kWarps + warp(), joints = op.joints();
  const int of_objects = row - op.people.rows * joints, own_count = of_objects < 0 ? joints : 2;
  const int entity = of_objects < 0 ? row / joints : op.people.rows + of_objects / 2;
  const float* own = op.of(entity, of_objects < 0 ? row % joints : of_objects % 2);
  const int around = op.links.near_people * (joints - 2) + op.links.slots * 2;
  const int senders = own_count + (op.layer.across_scene ? around : 0);
  await_previous();
  if (row >= op.out.rows) return;

  float received = 0;
#pragma unroll
  for (int f = 0; f < kFeatures; ++f) received += own[f] * receiver[f];
  float peak = -3e38f, total = 0, sums[kFeatures] = {};
  for (int index = lane(); index < senders; index += kWarp) {
    const float* sent = op.sender(entity, own_count, index);
    if (!sent) continue;
    float values[kFeatures], logit = received;
#pragma unroll
    for (int f = 0; f < kFeatures; ++f) logit += (values[f] = sent[f]) * sender[f];
    logit = fmaxf(logit, kLeak * logit);
    const float higher = fmaxf(peak, logit);
    const float kept = __expf(peak - higher), weight = __expf(logit - higher);
    total = total * kept + weight;
#pragma unroll
    for (int f = 0; f < kFeatures; ++f) sums[f] = sums[f] * kept + weight * values[f];
    peak = higher;
  }

  const float scale = __expf(peak - warp_max(peak)), share = scale / warp_sum(total * scale);
  float result = value_at(own, lane(), kFeatures);
#pragma unroll
  for (int f = 0; f < kFeatures; ++f) {
    const float mean = warp_sum(sums[f] * share);
    if (lane() == kFeatures + f) result = mean;
  }
  if (lane() < 2 * kFeatures) op.out.row(row)[lane()] = result;
}

}  // namespace
}  // namespace geovis::gpu

void geovis::keypoint_attention(Cuda cuda, const KeypointAttention& layer, Matrix people,
                                Matrix objects, Links links, Matrix out, Scratch&) {
  cuda.queue.add(gpu::keypoint_attention_kernel, gpu::divide_up(out.rows, gpu::kWarps),
                 gpu::Keypoints{layer, people, objects, links, out});
}
