#include "ops/keypoint_attention.h"
#include "ops/simd.h"

namespace geovis {

template <Isa isa>
void keypoint_attention(Cpu<isa>, const KeypointAttention& layer, Matrix people, Matrix objects,
                        Links links, Matrix out, Scratch& scratch) {
  constexpr int kFeatures = kKeypointFeatures;
  const int joints = people.columns / kFeatures, person_keypoints = people.rows * joints;
  const auto first_of = [&](int entity) {
    return entity < people.rows ? entity * joints : person_keypoints + 2 * (entity - people.rows);
  };

  const Matrix terms = scratch.matrix(2, out.rows + kLanes);
  float *const receiving = terms.row(0), *const sending = terms.row(1);
  for (int k = 0; k < out.rows; ++k) {
    const float* own = k < person_keypoints ? people.data + k * kFeatures
                                            : objects.data + (k - person_keypoints) * kFeatures;
    std::memcpy(out.row(k), own, sizeof(float) * kFeatures);
    receiving[k] = dot(own, layer.receiver, kFeatures);
    sending[k] = dot(own, layer.sender, kFeatures);
  }
  store(receiving + out.rows, Vector{});

  for (int entity = 0; entity < people.rows + objects.rows; ++entity) {
    const auto each_sender = [&](auto&& visit) {
      for (int slot = -1; slot < (layer.across_scene ? links.slots : 0); ++slot) {
        const int sender = slot < 0 ? entity : links.row(entity)[slot];
        if (sender < 0) continue;
        for (int k = first_of(sender), end = first_of(sender + 1); k < end; ++k) visit(k);
      }
    };
    float strongest = -__builtin_inff();
    each_sender([&](int k) { strongest = larger(strongest, sending[k]); });

    // A lane for each receiving keypoint.
    for (int first = first_of(entity), end = first_of(entity + 1); first < end; first += kLanes) {
      const Vector own = load(receiving + first);
      const auto logit = [&](float sent) { return larger(own + sent, kLeak * (own + sent)); };
      const Vector peak = logit(strongest);
      Vector total{}, means[kFeatures]{};
      each_sender([&](int k) {
        const Vector weight = exp(logit(sending[k]) - peak);
        total += weight;
        for (int f = 0; f < kFeatures; ++f) means[f] += weight * out.row(k)[f];
      });
      const Vector share = 1 / total;
      for (int f = 0; f < kFeatures; ++f) means[f] *= share;
      for (int lane = 0; lane < smaller(kLanes, end - first); ++lane) {
        for (int f = 0; f < kFeatures; ++f) out.row(first + lane)[kFeatures + f] = means[f][lane];
      }
    }
  }
}

template void keypoint_attention(ThisCpu, const KeypointAttention&, Matrix, Matrix, Links, Matrix,
                                 Scratch&);

}  // namespace geovis
