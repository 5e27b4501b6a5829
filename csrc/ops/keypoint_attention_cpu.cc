#include "ops/keypoint_attention.h"
#include "ops/simd.h"

namespace geovis {
namespace {

constexpr int kFeatures = kKeypointFeatures, kVectors = (kFeatures + kLanes - 1) / kLanes;

GEOVIS_INLINE Vector features(const float* keypoint, int v) {
  return load(keypoint + v * kLanes, kFeatures - v * kLanes);
}

// Copies one kind's keypoints to `out`, and gives each its two terms of a logit.
void score(const KeypointAttention& layer, const float* keypoints, Matrix out, float* receiving,
           float* sending) {
  for (int first = 0; first < out.rows; first += 4) {
    Vector received[4]{}, sent[4]{};
    GEOVIS_UNROLL
    for (int n = 0; n < 4; ++n) {
      const int k = smaller(first + n, out.rows - 1);
      for (int v = 0; v < kVectors; ++v) {
        const Vector own = features(keypoints + k * kFeatures, v);
        // Whole vectors: the means will overwrite what lies past the features.
        store(out.row(k) + v * kLanes, own);
        received[n] += own * features(layer.receiver, v);
        sent[n] += own * features(layer.sender, v);
      }
    }
    store_quad(receiving + first, sums(received));
    store_quad(sending + first, sums(sent));
  }
}

}  // namespace

template <Isa isa>
void keypoint_attention(Cpu<isa>, const KeypointAttention& layer, Matrix people, Matrix objects,
                        Links links, Matrix out, Scratch& scratch) {
  const int joints = people.columns / kFeatures, person_keypoints = people.rows * joints;
  const auto first_of = [&](int entity) {
    return entity < people.rows ? entity * joints : person_keypoints + 2 * (entity - people.rows);
  };

  const Matrix terms = scratch.matrix(2, out.rows + kLanes);
  float *const receiving = terms.row(0), *const sending = terms.row(1);
  score(layer, people.data, out.slice_rows(0, person_keypoints), receiving, sending);
  score(layer, objects.data, out.slice_rows(person_keypoints, 2 * objects.rows),
        receiving + person_keypoints, sending + person_keypoints);
  store(receiving + out.rows, Vector{});

  const int slots = layer.across_scene ? links.slots : 0;
  float* const weights = scratch.matrix((slots + 1) * larger(joints, 2), kLanes).data;
  for (int entity = 0; entity < people.rows + objects.rows; ++entity) {
    const int begin = first_of(entity), end = first_of(entity + 1);
    // Calls visit(keypoint, its features).
    const auto each_sender = [&](auto&& visit) __attribute__((always_inline)) {
      for (int slot = -1; slot < slots; ++slot) {
        const int sender = slot < 0 ? entity : links.row(entity)[slot];
        if (sender < 0) continue;
        const bool person = sender < people.rows;
        const float* from = person ? people.row(sender) : objects.row(sender - people.rows);
        for (int k = first_of(sender), last = k + (person ? joints : 2); k < last; ++k)
          visit(k, std::exchange(from, from + kFeatures));
      }
    };
    float strongest = -__builtin_inff();
    each_sender([&](int k, const float*) { strongest = larger(strongest, sending[k]); });

    for (int first = begin; first < end; first += kLanes) {
      // A lane for each receiving keypoint.
      const Vector own = load(receiving + first);
      const auto logit = [&](float sent) { return larger(own + sent, kLeak * (own + sent)); };
      const Vector peak = logit(strongest);
      Vector total{};
      float* to = weights;
      each_sender([&](int k, const float*) {
        const Vector weight = exp(logit(sending[k]) - peak);
        total += weight;
        store(std::exchange(to, to + kLanes), weight);
      });
      float shares[kLanes];
      store(shares, 1 / total);

      // A lane for each feature.
      for (int lane = 0, count = smaller(kLanes, end - first); lane < count; lane += 4) {
        Vector means[4][kVectors]{};
        const float* weight = weights + lane;
        each_sender([&](int, const float* sent) {
          for (int v = 0; v < kVectors; ++v) {
            for (int n = 0; n < 4; ++n) means[n][v] += weight[n] * features(sent, v);
          }
          weight += kLanes;
        });
        GEOVIS_UNROLL
        for (int n = 0; n < 4; ++n) {
          for (int v = 0; v < kVectors && lane + n < count; ++v) {
            store(out.row(first + lane + n) + kFeatures + v * kLanes,
                  means[n][v] * shares[lane + n], kFeatures - v * kLanes);
          }
        }
      }
    }
  }
}

template void keypoint_attention(ThisCpu, const KeypointAttention&, Matrix, Matrix, Links, Matrix,
                                 Scratch&);

}  // namespace geovis
