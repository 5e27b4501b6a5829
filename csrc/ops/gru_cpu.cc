#include "ops/gru.h"
#include "ops/simd.h"

namespace geovis {
namespace {

constexpr int kRowsAhead = 120;

// Two passes, because one would wait on three exponentials in a row. `hidden` is overwritten.
void advance(const float* input, float* hidden, float* state, float* out, int width) {
  each_vector(2 * width, [&](int i, int left) {
    store(hidden + i, sigmoid(load(input + i, left) + load(hidden + i, left)), left);
  });
  each_vector(width, [&](int i, int left) {
    const auto gate = [&](const float* sums, int g) { return load(sums + g * width + i, left); };
    const Vector fresh = tanh(gate(input, 2) + gate(hidden, 0) * gate(hidden, 2));
    const Vector next = fresh + gate(hidden, 1) * (load(state + i, left) - fresh);
    store(state + i, next, left);
    store(out + i, next, left);
  });
}

}  // namespace

template <Isa isa>
void gru(Cpu<isa> cpu, const Gru& layer, Matrix in, TrackRows tracks, const float* gates,
         Matrix state, Matrix out, Scratch& scratch) {
  const int width = state.columns;
  const auto rows_at = [&](int t) {
    return tracks.data +
           static_cast<ptrdiff_t>(layer.reverse ? tracks.steps - 1 - t : t) * tracks.count;
  };
  const auto open = [&](int row) { return row >= 0 && (!gates || gates[row] > 0); };

  // The inputs' products run ahead of the recurrence, as many steps at once as stay in the cache.
  const int stretch = smaller(larger(kRowsAhead / larger(tracks.count, 1), 1), tracks.steps);
  const bool gathers = gates || stretch < tracks.steps;
  Matrix open_inputs = scratch.matrix(gathers ? stretch * tracks.count : 0, in.columns);
  Matrix open_states = scratch.matrix(tracks.count, width);
  const Matrix inputs = scratch.matrix(stretch * tracks.count, 3 * width);
  const Matrix hidden = scratch.matrix(tracks.count, 3 * width);

  for (int first = 0; first < tracks.steps; first += stretch) {
    const int end = smaller(first + stretch, tracks.steps);
    open_inputs.rows = 0;
    for (int t = first; t < end && gathers; ++t) {
      for (const int32_t *row = rows_at(t), *last = row + tracks.count; row != last; ++row) {
        if (open(*row)) copy(in.row(*row), open_inputs.row(open_inputs.rows++), in.columns);
      }
    }
    linear(cpu, layer.input, gathers ? open_inputs : in, inputs, Activation::kNone);

    for (int t = first, next_input = 0; t < end; ++t) {
      const int32_t* rows = rows_at(t);
      bool all_open = true;
      for (int c = 0; c < tracks.count && all_open; ++c) all_open = open(rows[c]);
      open_states.rows = 0;
      for (int c = 0; c < tracks.count && !all_open; ++c) {
        if (open(rows[c])) copy(state.row(c), open_states.row(open_states.rows++), width);
      }
      linear(cpu, layer.hidden, all_open ? state : open_states, hidden, Activation::kNone);
      for (int c = 0, next_hidden = 0; c < tracks.count; ++c) {
        if (open(rows[c])) {
          advance(inputs.row(gathers ? next_input++ : rows[c]), hidden.row(next_hidden++),
                  state.row(c), out.row(rows[c]), width);
        } else if (rows[c] >= 0) {
          copy(state.row(c), out.row(rows[c]), width);
        }
      }
    }
  }
}

template void gru(ThisCpu, const Gru&, Matrix, TrackRows, const float*, Matrix, Matrix, Scratch&);

}  // namespace geovis
