#include "gpu/threads.cuh"
#include "ops/gru.h"

namespace geovis::gpu {
namespace {

struct GruStep {
  Matrix inputs, hidden;  // the products of each row, and of each track's state
  const int32_t* rows;    // of each track at this step
  const float* gates;
  Matrix state, out;
};

__global__ void __launch_bounds__(kThreads) gru_kernel(const GruStep __grid_constant__ step) {
  const int width = step.state.columns;
  const auto [track, i] = Cell(width);
  take_turn();
  if (track >= step.state.rows) return;
  const int row = step.rows[track];
  const float* hidden = step.hidden.row(track) + i;
  const float reset = hidden[0], update = hidden[width], recalled = hidden[2 * width];
  const float old = step.state.row(track)[i];
  if (row < 0) return;
  const float* input = step.inputs.row(row) + i;
  const float candidate = input[2 * width] + sigmoid(input[0] + reset) * recalled;
  const float fresh = 2 * sigmoid(2 * candidate) - 1;
  const float advanced = fresh + sigmoid(input[width] + update) * (old - fresh);
  const bool open = !step.gates || step.gates[row] > 0;
  step.out.row(row)[i] = step.state.row(track)[i] = open ? advanced : old;
}

}  // namespace
}  // namespace geovis::gpu

// Rows with a shut gate are multiplied too: a graph cannot know them beforehand.
void geovis::gru(Cuda cuda, const Gru& layer, Matrix in, TrackRows tracks, const float* gates,
                 Matrix state, Matrix out, Scratch& scratch) {
  const Matrix inputs = scratch.matrix(in.rows, layer.input.outputs);
  const Matrix hidden = scratch.matrix(tracks.count, layer.hidden.outputs);
  linear(cuda, layer.input, in, inputs, Activation::kNone);
  for (int t = 0; t < tracks.steps; ++t) {
    const int64_t step = layer.reverse ? tracks.steps - 1 - t : t;
    linear(cuda, layer.hidden, state, hidden, Activation::kNone);
    cuda.queue.add(
        gpu::gru_kernel, gpu::Cell::blocks(state.rows, state.columns),
        gpu::GruStep{inputs, hidden, tracks.data + step * tracks.count, gates, state, out});
  }
}
