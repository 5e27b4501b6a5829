#include "ops/entity_attention.h"
#include "ops/simd.h"

namespace geovis {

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
    each_vector(width, [&](int i, int left) {
      store(senders.row(r) + i, kLambda * load(entities.row(r) + i, left) + context, left);
    });
  }

  const float temperature = 1 / __builtin_sqrtf(width);
  for (int r = 0; r < entities.rows; ++r) {
    for (int kind = 0; kind < 2; ++kind) {
      const float *sent[kMostNeighbours], *paired[kMostNeighbours];
      float weights[kMostNeighbours + kLanes];
      int count = 0;
      float peak = 0;
      for (int slot = links.first_slot(kind); slot < links.end_slot(kind); ++slot) {
        if (links.row(r)[slot] < 0) continue;
        sent[count] = senders.row(links.row(r)[slot]);
        paired[count] = pairs.row(r * links.slots + slot);
        weights[count] = sum(products(entities.row(r), sent[count], width) * temperature +
                             products(paired[count], layer.pair_score, pair_width));
        peak = larger(peak, weights[count++]);
      }
      // The next place is "nobody", with logit 0 and no message.
      store(weights + count, Vector{});
      for (int n = 0; n <= count; n += kLanes) store(weights + n, exp(load(weights + n) - peak));
      float total = 0;
      for (int n = 0; n <= count; ++n) total += weights[n];
      const float share = 1 / total;

      const auto aggregate = [&](const float* const* rows, float* to, int columns) {
        each_vector(columns, [&](int i, int left) {
          Vector message{};
          for (int n = 0; n < count; ++n) message += weights[n] * load(rows[n] + i, left);
          store(to + i, message * share, left);
        });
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
