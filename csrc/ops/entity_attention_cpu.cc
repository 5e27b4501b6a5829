#include "ops/entity_attention.h"
#include "ops/slots.h"

namespace geovis {

template <Isa isa>
void entity_attention(Cpu<isa>, const EntityAttention& layer, Matrix entities, Matrix pairs,
                      Links links, Matrix out, Scratch& scratch) {
  const int width = entities.columns, pair_width = pairs.columns;
  const Matrix senders = scratch.matrix(entities.rows, width);
  for (int first = 0; first < entities.rows; first += 4) {
    const float* rows[4];
    for (int r = 0; r < 4; ++r) rows[r] = entities.row(smaller(first + r, entities.rows - 1));
    Vector terms[4]{};
    each_vector(width, [&](int i, int left) {
      for (int r = 0; r < 4; ++r) terms[r] += load(rows[r] + i, left) * load(layer.pool + i, left);
    });
    const Quad pooled = sums(terms) + *layer.pool_bias;
    for (int r = 0; r < smaller(4, entities.rows - first); ++r) {
      int neighbours = 0;
      for (int slot = 0; slot < links.slots; ++slot) neighbours += links.row(first + r)[slot] >= 0;
      const float context = (1 - kLambda) * pooled[r] / larger(neighbours, 1);
      each_vector(width, [&, to = senders.row(first + r)](int i, int left) {
        store(to + i, kLambda * load(rows[r] + i, left) + context, left);
      });
    }
  }

  // Each pass is over all links, so that none waits for its own exponential.
  const int places = entities.rows * links.slots;
  float* const weights = scratch.matrix(1, places + kLanes).data;
  for (int at = 0; at < places + kLanes; ++at) weights[at] = 0;
  const float temperature = 1 / __builtin_sqrtf(width);
  constexpr int kRun = 256;
  for (int at = 0, row = 0, slot = 0; at < places;) {
    int filled[kRun], receivers[kRun], count = 0;
    for (; at < places && count < kRun; ++at) {
      filled[count] = at;
      receivers[count] = row;
      count += links.data[at] >= 0;
      if (++slot == links.slots) slot = 0, ++row;
    }
    for (int first = 0; first < count; first += 4) {
      const float *own[4], *sent[4], *paired[4];
      for (int n = 0; n < 4; ++n) {
        const int link = smaller(first + n, count - 1);
        own[n] = entities.row(receivers[link]);
        sent[n] = senders.row(links.data[filled[link]]);
        paired[n] = pairs.row(filled[link]);
      }
      Vector terms[4]{};
      each_vector(width, [&](int i, int left) {
        for (int n = 0; n < 4; ++n) terms[n] += load(own[n] + i, left) * load(sent[n] + i, left);
      });
      for (int n = 0; n < 4; ++n) terms[n] *= temperature;
      each_vector(pair_width, [&](int i, int left) {
        const Vector score = load(layer.pair_score + i, left);
        for (int n = 0; n < 4; ++n) terms[n] += load(paired[n] + i, left) * score;
      });
      const Quad logits = sums(terms);
      for (int n = 0; n < 4; ++n) weights[filled[smaller(first + n, count - 1)]] = logits[n];
    }
  }

  // "Nobody" has the logit 0, as an empty slot has so far, and sends no message.
  float* const nobody = scratch.matrix(1, 2 * entities.rows + kLanes).data;
  for (int r = 0; r < entities.rows; ++r) {
    for (int kind = 0; kind < 2; ++kind) {
      float *const logits = weights + r * links.slots, peak = 0;
      const int first = links.first_slot(kind), end = links.end_slot(kind);
      for (int slot = first; slot < end; ++slot) peak = larger(peak, logits[slot]);
      for (int slot = first; slot < end; ++slot) logits[slot] -= peak;
      nobody[2 * r + kind] = -peak;
    }
  }
  store(nobody + 2 * entities.rows, Vector{});
  for (int i = 0; i < places; i += kLanes) store(weights + i, exp(load(weights + i)));
  for (int i = 0; i < 2 * entities.rows; i += kLanes) store(nobody + i, exp(load(nobody + i)));

  for (int r = 0; r < entities.rows; ++r) {
    for (int kind = 0; kind < 2; ++kind) {
      const FilledSlots slots(links, r, kind);
      float total = nobody[2 * r + kind];
      for (int n = 0; n < slots.count; ++n) total += weights[slots.places[n]];
      const float share = 1 / total;
      const auto aggregate = [&](auto row_of, float* to, int columns) {
        each_span(columns, [&](int i, int left, auto vectors) {
          Vector message[vectors]{};
          for (int n = 0; n < slots.count; ++n) {
            const float *row = row_of(slots.places[n]) + i, weight = weights[slots.places[n]];
            for (int v = 0; v < vectors; ++v) message[v] += weight * load(row + v * kLanes, left);
          }
          for (int v = 0; v < vectors; ++v) store(to + i + v * kLanes, message[v] * share, left);
        });
      };
      float* message = out.row(r) + kind * (width + pair_width);
      aggregate([&](int at) { return senders.row(links.data[at]); }, message, width);
      aggregate([&](int at) { return pairs.row(at); }, message + width, pair_width);
    }
  }
}

template void entity_attention(ThisCpu, const EntityAttention&, Matrix, Matrix, Links, Matrix,
                               Scratch&);

}  // namespace geovis
