#include <initializer_list>

#include "ops/gru.h"
#include "ops/simd.h"

namespace geovis {
namespace {

constexpr int kBlock = 48;

// Two passes, because one would wait on two exponentials in a row. `hidden` is overwritten: with
// the candidate's sum, and with the odds against the update gate.
GEOVIS_INLINE void open_gates(const float* input, float* hidden, int width) {
  each_vector(width, [&](int i, int left) {
    const auto gate = [&](const float* sums, int g) { return load(sums + g * width + i, left); };
    const Vector recalled = gate(hidden, 2) / (1 + exp(-gate(input, 0) - gate(hidden, 0)));
    store(hidden + width + i, exp(-gate(input, 1) - gate(hidden, 1)), left);
    store(hidden + i, gate(input, 2) + recalled, left);
  });
}

// (state + odds * tanh(candidate)) / (1 + odds), with one division.
GEOVIS_INLINE void advance(const float* gates, float* state, float* out, int width) {
  each_vector(width, [&](int i, int left) {
    const Vector odds = load(gates + width + i, left), power = exp(2 * load(gates + i, left));
    const Vector next =
        (load(state + i, left) * (power + 1) + odds * (power - 1)) / ((power + 1) * (odds + 1));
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

  // The open rows and the shut ones, each in order of time, with their tracks.
  struct Cells {
    int32_t *rows, *tracks, *ends;  // `ends` has an entry for each step
    int count = 0;
  } open, shut;
  for (Cells* cells : {&open, &shut}) {
    cells->rows = scratch.indices(in.rows + 1), cells->tracks = scratch.indices(in.rows + 1);
    cells->ends = scratch.indices(tracks.steps);
  }
  for (int t = 0; t < tracks.steps; ++t) {
    const int32_t* const rows = rows_at(t);
    for (int track = 0; track < tracks.count; ++track) {
      const int row = rows[track];
      if (row < 0 || row >= in.rows) continue;
      const bool opens = !gates || gates[row] > 0;
      open.rows[open.count] = shut.rows[shut.count] = row;
      open.tracks[open.count] = shut.tracks[shut.count] = track;
      open.count += opens, shut.count += !opens;
    }
    open.ends[t] = open.count, shut.ends[t] = shut.count;
  }

  // A few rows at a time go through both products and the gates, so that their sums stay in the
  // cache. The inputs' products run ahead of the recurrence.
  const int block = smaller(kBlock, in.rows);
  const Matrix inputs = scratch.matrix(block, 3 * width), hidden = scratch.matrix(block, 3 * width);
  int next = 0, next_shut = 0, first_ready = 0, end_ready = 0;
  for (int t = 0; t < tracks.steps; ++t) {
    for (; next_shut < shut.ends[t]; ++next_shut)
      copy(state.row(shut.tracks[next_shut]), out.row(shut.rows[next_shut]), width);
    while (next < open.ends[t]) {
      if (next == end_ready) {
        first_ready = next, end_ready = smaller(next + block, open.count);
        linear(cpu, layer.input, end_ready - next, {in, open.rows + next}, {inputs},
               Activation::kNone);
      }
      const int count = smaller(open.ends[t], end_ready) - next;
      const Matrix ready = inputs.slice_rows(next - first_ready, count);
      linear(cpu, layer.hidden, count, {state, open.tracks + next}, {hidden}, Activation::kNone);
      for (int n = 0; n < count; ++n) open_gates(ready.row(n), hidden.row(n), width);
      for (int n = 0; n < count; ++n, ++next) {
        advance(hidden.row(n), state.row(open.tracks[next]), out.row(open.rows[next]), width);
      }
    }
  }
}

template void gru(ThisCpu, const Gru&, Matrix, TrackRows, const float*, Matrix, Matrix, Scratch&);

}  // namespace geovis
