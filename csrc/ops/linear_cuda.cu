#include <algorithm>

#include "gpu/calls.h"
#include "gpu/quads.cuh"
#include "gpu/tensor_core.cuh"

namespace geovis::gpu {
namespace {

constexpr int kTileRows = 8;
constexpr int kMostLayers = 6;  // in one launch

struct Layer {
  const uint4* weights;
  const float* bias;
  Matrix in, out;  // `in.columns` are one node's inputs
  int nodes;       // side by side in a row of `in`
  int splits;      // warps that share one sum
  int end_block;
  bool rectified, aligned;
};

// Layers that do not read each other's results share a launch.
struct Layers {
  int count;
  Layer layers[kMostLayers];
};

// A warp takes kSide x kSide tiles of the result and its share of the inputs, kAhead input tiles
// at a time. Its operands come straight from the cache, as a small step is bound by latency.
template <class Product, int kSide, int kAhead>
__global__ void __launch_bounds__(kThreads, 1) dense_kernel(const Layers __grid_constant__ all) {
  constexpr int kLoads = Product::kWeightLoads, kRows = kSide * kTileRows;
  release_next();
  int which = 0, first_block = 0;
  while (blockIdx.x >= static_cast<unsigned>(all.layers[which].end_block)) {
    first_block = all.layers[which++].end_block;
  }
  const Layer& layer = all.layers[which];
  const int outputs = layer.out.columns, rows = layer.out.rows;
  const int input_tiles = (layer.in.columns + kTileSide - 1) / kTileSide;
  const int output_tiles = (outputs + kTileSide - 1) / kTileSide;
  const int across = (output_tiles + kSide - 1) / kSide;
  const int task = ((blockIdx.x - first_block) * kWarps + warp()) / layer.splits;
  const int split = warp() % layer.splits;
  const int first_tile = task % across * kSide, first_row = task / across * kRows;
  const int share = (input_tiles + layer.splits - 1) / layer.splits;
  const int begin = split * share, end = first_row < rows ? min(begin + share, input_tiles) : 0;

  // Past the matrix's edge a warp repeats its last tile or row, and stores nothing.
  const uint4* weight_tiles[kSide];
  const float* in_rows[kSide];
  float bias[kSide];
#pragma unroll
  for (int s = 0; s < kSide; ++s) {
    const int64_t tile = min(first_tile + s, output_tiles - 1);
    weight_tiles[s] = layer.weights + tile * input_tiles * kLoads * kWarp + lane();
    const int row = min(first_row + s * kTileRows + lane() / 4, rows - 1);
    in_rows[s] = layer.in.row(row / layer.nodes) + row % layer.nodes * layer.in.columns;
    bias[s] = value_at(layer.bias, (first_tile + s) * kTileSide + lane() % kTileSide, outputs);
  }

  uint4 weights[kAhead][kSide][kLoads];
  float4 in[kAhead][kSide];
  const auto fetch_weights = [&](int ahead, int step) {
#pragma unroll
    for (int s = 0; s < kSide * kLoads; ++s) {
      weights[ahead][s / kLoads][s % kLoads] =
          step < end ? __ldg(weight_tiles[s / kLoads] + (step * kLoads + s % kLoads) * kWarp)
                     : uint4{};
    }
  };
  const auto fetch_inputs = [&](int ahead, int step) {
    const int first = step < end ? step * kTileSide + lane() % 4 * 4 : layer.in.columns;
#pragma unroll
    for (int s = 0; s < kSide; ++s) {
      in[ahead][s] = layer.aligned ? load_aligned_quad(in_rows[s], first, layer.in.columns)
                                   : load_quad(in_rows[s], first, layer.in.columns);
    }
  };
#pragma unroll
  for (int ahead = 0; ahead < kAhead; ++ahead) fetch_weights(ahead, begin + ahead);
  await_previous();
#pragma unroll
  for (int ahead = 0; ahead < kAhead; ++ahead) fetch_inputs(ahead, begin + ahead);

  float sums[kSide][kSide][4] = {};
  for (int first = begin; first < end; first += kAhead) {
#pragma unroll
    for (int ahead = 0; ahead < kAhead; ++ahead) {
      if (first + ahead >= end) break;
#pragma unroll
      for (int s = 0; s < kSide * kSide; ++s) {
        Product::add(sums[s / kSide][s % kSide], weights[ahead][s / kSide], in[ahead][s % kSide]);
      }
      fetch_weights(ahead, first + ahead + kAhead);
      fetch_inputs(ahead, first + ahead + kAhead);
    }
  }

  __shared__ float parts[kWarps][kRows][kTileSide + 4];  // the padding spreads the banks
#pragma unroll
  for (int tile = 0; tile < kSide; ++tile) {
    if (tile) __syncthreads();
#pragma unroll
    for (int s = 0; s < kSide * 4; ++s) {
      const int row = s / 4 * kTileRows + lane() % 4 * 2 + s % 2;
      parts[warp()][row][lane() / 4 + s % 4 / 2 * 8] = sums[tile][s / 4][s % 4];
    }
    __syncthreads();
    const int column = lane() % kTileSide, output = (first_tile + tile) * kTileSide + column;
    for (int row = 2 * split + lane() / kTileSide; row < kRows; row += 2 * layer.splits) {
      float sum = bias[tile];
      for (int s = 0; s < layer.splits; ++s) sum += parts[warp() - split + s][row][column];
      if (first_row + row < rows && output < outputs) {
        layer.out.row(first_row + row)[output] = layer.rectified ? fmaxf(sum, 0) : sum;
      }
    }
  }
}

// Numbers the blocks for warps of side x side tiles, and returns how many there are.
int lay_out(Layers& all, int side) {
  int blocks = 0;
  for (Layer* layer = all.layers; layer != all.layers + all.count; ++layer) {
    const int64_t tasks = divide_up(layer->out.columns, side * kTileSide) *
                          divide_up(layer->out.rows, side * kTileRows);
    layer->end_block = blocks += static_cast<int>(divide_up(tasks * layer->splits, kWarps));
  }
  return blocks;
}

// Larger tiles read less, so they are taken as soon as they keep the GPU busy.
template <class Product>
void add_launch(Queue& queue, Layers all) {
  const int enough = queue.device.multiprocessors / 3;
  constexpr int kLoads = Product::kWeightLoads;
  if (const int blocks = lay_out(all, 4); blocks >= enough) {
    queue.add(dense_kernel<Product, 4, 2 / kLoads>, blocks, all);
  } else if (const int blocks = lay_out(all, 2); blocks >= 2 * enough) {
    queue.add(dense_kernel<Product, 2, 4 / kLoads>, blocks, all);
  } else {
    const int most = lay_out(all, 1);
    queue.add(dense_kernel<Product, 1, 8 / kLoads>, most, all);
  }
}

bool touch(Matrix a, Matrix b) {
  const auto end = [](Matrix m) { return m.row(m.rows - 1) + m.columns; };
  if (end(a) <= b.data || end(b) <= a.data) return false;
  // Blocks of one wide matrix interleave, and may still have no column in common.
  const int offset = static_cast<int>(((b.data - a.data) % a.stride + a.stride) % a.stride);
  return a.stride != b.stride || offset < a.columns || offset + b.columns > a.stride;
}

bool depends(const Layer& later, const Layer& earlier) {
  const auto read = [](const Layer& l) { return l.in.slice_columns(0, l.nodes * l.in.columns); };
  return touch(read(later), earlier.out) || touch(later.out, read(earlier)) ||
         touch(later.out, earlier.out);
}

void add_layer(Cuda cuda, const Linear& weights, Matrix in, int nodes, Matrix out,
               Activation activation) {
  if (in.rows == 0 || weights.outputs == 0) return;
  Layer layer{};
  layer.weights = reinterpret_cast<const uint4*>(weights.weights);
  layer.bias = weights.bias;
  layer.in = in.slice_columns(0, weights.inputs);
  layer.out = {out.data, in.rows * nodes, weights.outputs, out.stride};
  layer.nodes = nodes;
  // This depends on the layer alone, so that a row's sum has one order in any batch.
  layer.splits = 1;
  while (layer.splits < kWarps && weights.inputs > 4 * kTileSide * layer.splits) layer.splits *= 2;
  layer.rectified = activation == Activation::kRelu;
  layer.aligned = reinterpret_cast<uintptr_t>(in.data) % sizeof(float4) == 0 &&
                  in.stride % 4 == 0 && weights.inputs % 4 == 0;

  Layers all{};
  const Layers* last = cuda.queue.last<Layers>();
  if (last && last->count < kMostLayers &&
      std::none_of(
          last->layers, last->layers + last->count,
          [&](const Layer& earlier) { return depends(layer, earlier); })) {
    all = *last;
    cuda.queue.drop_last();
  }
  all.layers[all.count++] = layer;
  (cuda.half ? add_launch<HalfProduct> : add_launch<FloatProduct>)(cuda.queue, all);
}

}  // namespace

void linear_on_nodes(Cuda cuda, const Linear& layer, Matrix in, Matrix out) {
  add_layer(cuda, layer, in, in.columns / layer.inputs, out, Activation::kNone);
}

}  // namespace geovis::gpu

void geovis::linear(Cuda cuda, const Linear& layer, Matrix in, Matrix out, Activation activation) {
  gpu::add_layer(cuda, layer, in, 1, out, activation);
}
