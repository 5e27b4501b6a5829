#include "ops/entity_attention.h"
#include "ops/simd.h"

namespace geovis {
namespace {

constexpr float kLambda = 0.5f;

}  // namespace

template <Isa isa>
void entity_attention(Cpu<isa>, const EntityAttention& layer, Matrix entities, Matrix pairs,
                      Links links, Matrix out, Scratch& scratch) {
  const int width = entities.columns, pair_width = pairs.columns;
  const Matrix senders = scratch.matrix(entities.rows, width);
  for (int r = 0; r < entities.rows; ++r) {
    int neighbours = 0;
    for (int slot = 0; slot < links.slots; ++slot) neighbours += links.row(r)[slot] >= 0;
    const float pooled = dot(entities.row(r), layer.pool, width) + *layer.pool_bias;
    const float context = (1 - kLambda) * pooled / larger(neighbours, 1);
    for (int i = 0; i < width; i += kLanes) {
      store(senders.row(r) + i, kLambda * load(entities.row(r) + i, width - i) + context,
            width - i);
    }
  }

  const float temperature = 1 / __builtin_sqrtf(width);
  for (int r = 0; r < entities.rows; ++r) {
    for (int kind = 0; kind < 2; ++kind) {
      const float *sent[kMostNeighbours], *paired[kMostNeighbours];
      // The last place is "nobody", with logit 0 and no message.
      float weights[kMostNeighbours + 1], peak = 0;
      int count = 0;
      for (int slot = links.first_slot(kind); slot < links.end_slot(kind); ++slot) {
        if (links.row(r)[slot] < 0) continue;
        sent[count] = senders.row(links.row(r)[slot]);
        paired[count] = pairs.row(r * links.slots + slot);
        weights[count] = dot(entities.row(r), sent[count], width) * temperature +
                         dot(paired[count], layer.pair_score, pair_width);
        peak = larger(peak, weights[count++]);
      }
      weights[count] = 0;
      float total = 0;
      for (int n = 0; n <= count; ++n) total += weights[n] = __builtin_expf(weights[n] - peak);

      const auto aggregate = [&](const float* const* rows, float* to, int columns) {
        for (int i = 0; i < columns; i += kLanes) {
          Vector message{};
          for (int n = 0; n < count; ++n) message += weights[n] * load(rows[n] + i, columns - i);
          store(to + i, message * (1 / total), columns - i);
        }
      };
      float* message = out.row(r) + kind * (width + pair_width);
      aggregate(sent, message, width);
      aggregate(paired, message + width, pair_width);
    }
  }
}

template void entity_attention(ThisCpu, const EntityAttention&, Matrix, Matrix, Links, Matrix,
                               Scratch&);

}  // namespace geovis
