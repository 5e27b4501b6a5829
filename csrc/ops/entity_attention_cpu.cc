#include "ops/entity_attention.h"
#include "ops/simd.h"

namespace geovis {
namespace {

// Each pass takes this many rows, so that none waits for its own sum or exponential.
constexpr int kBlock = 16;
constexpr int kMostLinks = kBlock * 2 * kMostNeighbours;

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

  void score(const int* places, const int* receivers, int count, float* logits) const {
    const float temperature = 1 / __builtin_sqrtf(entities.columns);
    for (int first = 0; first < count; first += 4) {
      const float *own[4], *sent[4], *paired[4];
      Quad shared;
      for (int n = 0; n < 4; ++n) {
        const int link = smaller(first + n, count - 1), sender = links.data[places[link]];
        own[n] = entities.row(receivers[link]);
        sent[n] = entities.row(sender);
        paired[n] = pairs.row(places[link]);
        shared[n] = totals[receivers[link]] * contexts[sender];
      }
      Vector terms[4]{};
      each_vector(entities.columns, [&](int i, int left) {
        for (int n = 0; n < 4; ++n) terms[n] += load(own[n] + i, left) * load(sent[n] + i, left);
      });
      for (int n = 0; n < 4; ++n) terms[n] *= kLambda * temperature;
      each_vector(pairs.columns, [&](int i, int left) {
        const Vector score = load(layer.pair_score + i, left);
        for (int n = 0; n < 4; ++n) terms[n] += load(paired[n] + i, left) * score;
      });
      const Quad four = sums(terms) + shared * temperature;
      std::memcpy(logits + first, &four, sizeof four);
    }
  }

  // `nobody` is the weight of the option that sends no message.
  GEOVIS_INLINE void aggregate(const int* places, const float* weights, int count, float nobody,
                               float* out) const {
    float total = nobody, context = 0;
    for (int n = 0; n < count; ++n) {
      total += weights[n];
      context += weights[n] * contexts[links.data[places[n]]];
    }
    const float share = 1 / total;
    const auto weigh = [&](auto row_of, int columns, float gain, float offset, float* to) {
      each_span(columns, [&](int i, int left, auto vectors) {
        Vector message[vectors]{};
        for (int n = 0; n < count; ++n) {
          const float* row = row_of(places[n]) + i;
          for (int v = 0; v < vectors; ++v) message[v] += weights[n] * load(row + v * kLanes, left);
        }
        for (int v = 0; v < vectors; ++v)
          store(to + i + v * kLanes, message[v] * gain + offset, left);
      });
    };
    const Matrix senders = entities, paired = pairs;
    weigh([&, to = links.data](int at) { return senders.row(to[at]); }, senders.columns,
          kLambda * share, context * share, out);
    weigh([&](int at) { return paired.row(at); }, paired.columns, share, 0, out + senders.columns);
  }

  void attend(int first_row, int rows, Matrix out) const {
    // The filled slots, in groups of one row and kind.
    int places[kMostLinks], receivers[kMostLinks], starts[2 * kBlock + 1], count = 0;
    for (int group = 0; group < 2 * rows; ++group) {
      const int row = first_row + group / 2, kind = group % 2;
      starts[group] = count;
      for (int slot = links.first_slot(kind); slot < links.end_slot(kind); ++slot) {
        places[count] = row * links.slots + slot;
        receivers[count] = row;
        count += links.row(row)[slot] >= 0;
      }
    }
    starts[2 * rows] = count;

    // Each group's "nobody", whose logit is 0, stands after all the links.
    float weights[kMostLinks + 2 * kBlock + kLanes];
    score(places, receivers, count, weights);
    store(weights + count + 2 * rows, Vector{});
    for (int group = 0; group < 2 * rows; ++group) {
      float peak = 0;
      for (int n = starts[group]; n < starts[group + 1]; ++n) peak = larger(peak, weights[n]);
      for (int n = starts[group]; n < starts[group + 1]; ++n) weights[n] -= peak;
      weights[count + group] = -peak;
    }
    for (int i = 0; i < count + 2 * rows; i += kLanes) store(weights + i, exp(load(weights + i)));

    for (int group = 0; group < 2 * rows; ++group) {
      const int start = starts[group];
      aggregate(places + start, weights + start, starts[group + 1] - start, weights[count + group],
                out.row(first_row + group / 2) + group % 2 * (entities.columns + pairs.columns));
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
  for (int row = 0; row < entities.rows; row += kBlock)
    attention.attend(row, smaller(kBlock, entities.rows - row), out);
}

template void entity_attention(ThisCpu, const EntityAttention&, Matrix, Matrix, Links, Matrix,
                               Scratch&);

}  // namespace geovis
