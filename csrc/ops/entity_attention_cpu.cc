#include "ops/entity_attention.h"
#include "ops/simd.h"

namespace geovis {
namespace {

constexpr int kMostSlots = 2 * kMostNeighbours;

// A value for each slot of kLanes rows: the softmax has a lane for each row.
using BySlot = float[kMostSlots][kLanes];

// A sender is kLambda times its row, plus one number: its context.
struct Attention {
  const EntityAttention& layer;
  Matrix entities, pairs;
  Links links;
  float *contexts, *totals;  // of each row

  void describe_rows() const {
    for (int first = 0; first < entities.rows; first += 2) {
      const int second = smaller(first + 1, entities.rows - 1);
      Vector terms[4]{};
      each_vector(entities.columns, [&](int i, int left) {
        const Vector a = load(entities.row(first) + i, left),
                     b = load(entities.row(second) + i, left);
        terms[0] += a * load(layer.pool + i, left);
        terms[1] += b * load(layer.pool + i, left);
        terms[2] += a;
        terms[3] += b;
      });
      const Quad four = sums(terms);
      for (int r = first; r <= second; ++r) {
        int neighbours = 0;
        for (int slot = 0; slot < links.slots; ++slot) neighbours += links.row(r)[slot] >= 0;
        contexts[r] = (1 - kLambda) * (four[r - first] + *layer.pool_bias) / larger(neighbours, 1);
        totals[r] = four[2 + r - first];
      }
    }
  }

  // The filled slots' logits, and their senders' contexts.
  void score(int first_row, int rows, BySlot logits, BySlot heard) const {
    // Gathered without a branch, since which slots are filled cannot be predicted.
    int cells[kMostSlots * kLanes + 4], count = 0;
    for (int lane = 0; lane < rows; ++lane) {
      const int32_t* const senders = links.row(first_row + lane);
      for (int slot = 0; slot < links.slots; ++slot) {
        cells[count] = slot * kLanes + lane;
        count += senders[slot] >= 0;
      }
    }
    for (int n = 0; n < 3 && count; ++n) cells[count + n] = cells[count - 1];

    const float temperature = 1 / __builtin_sqrtf(entities.columns);
    for (int first = 0; first < count; first += 4) {
      const float *own[4], *sent[4], *paired[4];
      Quad shared;
      for (int n = 0; n < 4; ++n) {
        const unsigned slot = cells[first + n] / unsigned{kLanes},
                       lane = cells[first + n] % unsigned{kLanes};
        const int row = first_row + lane, sender = links.row(row)[slot];
        own[n] = entities.row(row);
        sent[n] = entities.row(sender);
        paired[n] = pairs.row(row * links.slots + slot);
        heard[slot][lane] = contexts[sender];
        shared[n] = totals[row] * contexts[sender];
      }
      Vector terms[4]{}, pair_terms[4]{};
      each_vector(entities.columns, [&](int i, int left) {
        for (int n = 0; n < 4; ++n) terms[n] += load(own[n] + i, left) * load(sent[n] + i, left);
      });
      each_vector(pairs.columns, [&](int i, int left) {
        const Vector score = load(layer.pair_score + i, left);
        for (int n = 0; n < 4; ++n) pair_terms[n] += load(paired[n] + i, left) * score;
      });
      for (int n = 0; n < 4; ++n) terms[n] = terms[n] * (kLambda * temperature) + pair_terms[n];
      const Quad four = sums(terms) + shared * temperature;
      for (int n = 0; n < 4; ++n)
        logits[cells[first + n] / unsigned{kLanes}][cells[first + n] % unsigned{kLanes}] = four[n];
    }
  }

  void attend(int first_row, int rows, Matrix out) const {
    constexpr float kEmpty = -__builtin_inff();
    alignas(Vector) BySlot weights, heard;
    for (int slot = 0; slot < links.slots; ++slot)
      store(weights[slot], splat(kEmpty)), store(heard[slot], Vector{});
    score(first_row, rows, weights, heard);

    for (int kind = 0; kind < 2; ++kind) {
      const int begin = links.first_slot(kind), end = links.end_slot(kind);
      // The option "nobody", which sends no message, has the logit 0.
      Vector peak{};
      for (int slot = begin; slot < end; ++slot) peak = larger(peak, load(weights[slot]));
      Vector total = exp(-peak), context{};
      for (int slot = begin; slot < end; ++slot) {
        const Vector logit = load(weights[slot]);
        const Vector weight = logit == kEmpty ? Vector{} : exp(logit - peak);
        store(weights[slot], weight);
        total += weight, context += weight * load(heard[slot]);
      }
      const Vector share = 1 / total;

      // Empty slots are weighed too, by 0, which costs less than a branch.
      const auto weigh = [&](auto row_of, Matrix to, Vector gain, Vector offset) {
        each_span(to.columns, [&](int i, int left, auto vectors) {
          for (int lane = 0; lane < rows; ++lane) {
            Vector message[vectors]{};
            for (int slot = begin; slot < end; ++slot) {
              const float* row = row_of(first_row + lane, slot) + i;
              for (int v = 0; v < vectors; ++v)
                message[v] += weights[slot][lane] * load(row + v * kLanes, left);
            }
            for (int v = 0; v < vectors; ++v) {
              store(to.row(first_row + lane) + i + v * kLanes,
                    message[v] * gain[lane] + offset[lane], left);
            }
          }
        });
      };
      const auto sender = [entities = entities, links = links](int row, int slot) {
        const int link = links.row(row)[slot];
        return entities.row(link + ((row - link) & link >> 31));  // its own row, if empty
      };
      const auto pair = [pairs = pairs, slots = links.slots](int row, int slot) {
        return pairs.row(row * slots + slot);
      };
      const int first = kind * (entities.columns + pairs.columns);
      weigh(sender, out.slice_columns(first, entities.columns), kLambda * share, context * share);
      weigh(pair, out.slice_columns(first + entities.columns, pairs.columns), share, Vector{});
    }
  }
};

}  // namespace

template <Isa isa>
void entity_attention(Cpu<isa>, const EntityAttention& layer, Matrix entities, Matrix pairs,
                      Links links, Matrix out, Scratch& scratch) {
  const Matrix terms = scratch.matrix(2, entities.rows);
  const Attention attention{layer, entities, pairs, links, terms.row(0), terms.row(1)};
  attention.describe_rows();
  for (int row = 0; row < entities.rows; row += kLanes)
    attention.attend(row, smaller(kLanes, entities.rows - row), out);
}

template void entity_attention(ThisCpu, const EntityAttention&, Matrix, Matrix, Links, Matrix,
                               Scratch&);

}  // namespace geovis
