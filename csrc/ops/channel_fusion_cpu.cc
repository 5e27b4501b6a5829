#include "ops/channel_fusion.h"
#include "ops/simd.h"

namespace geovis {

template <Isa isa>
void channel_fusion(Cpu<isa>, const ChannelFusion& layer, Matrix geometry, Matrix appearance,
                    Links links, Matrix out, Scratch& scratch) {
  const int width = geometry.columns;
  const Matrix channels[] = {geometry, appearance};
  const Matrix means = scratch.matrix(out.rows + 1, 2);
  for (int first = 0; first < out.rows; first += 2) {
    const int second = smaller(first + 1, out.rows - 1);
    const float* rows[] = {geometry.row(first), appearance.row(first), geometry.row(second),
                           appearance.row(second)};
    Vector totals[4]{};
    each_vector(width, [&](int i, int left) {
      for (int r = 0; r < 4; ++r) totals[r] += load(rows[r] + i, left);
    });
    const Quad four = sums(totals) / static_cast<float>(width);
    std::memcpy(means.row(first), &four, sizeof four);
  }
  // An empty slot reads this row, which spares a branch that cannot be predicted.
  means.row(out.rows)[0] = means.row(out.rows)[1] = 0;

  // A lane for each row.
  for (int first = 0; first < out.rows; first += kLanes) {
    const int count = smaller(kLanes, out.rows - first);
    float descriptors[4][kLanes]{};
    for (int lane = 0; lane < count; ++lane) {
      float around[2] = {};
      int neighbours = 0;
      for (int slot = 0; slot < links.slots; ++slot) {
        const int sender = links.row(first + lane)[slot];
        for (int c = 0; c < 2; ++c) around[c] += means.row(smaller<unsigned>(sender, out.rows))[c];
        neighbours += sender >= 0;
      }
      for (int c = 0; c < 2; ++c) {
        descriptors[c][lane] = means.row(first + lane)[c];
        descriptors[2 + c][lane] = around[c] / larger(neighbours, 1);
      }
    }
    Vector logits[] = {splat(layer.excite_bias[0]), splat(layer.excite_bias[1])};
    for (int h = 0; h < layer.hidden; ++h) {
      Vector hidden = splat(layer.squeeze_bias[h]);
      for (int d = 0; d < 4; ++d) hidden += layer.squeeze[h * 4 + d] * load(descriptors[d]);
      for (int c = 0; c < 2; ++c)
        logits[c] += layer.excite[c * layer.hidden + h] * larger(hidden, Vector{});
    }
    const Vector weights[] = {sigmoid(logits[0]), sigmoid(logits[1])};
    for (int lane = 0; lane < count; ++lane) {
      for (int c = 0; c < 2; ++c) {
        const float *from = channels[c].row(first + lane), weight = weights[c][lane];
        float* to = out.row(first + lane) + c * width;
        each_vector(width,
                    [&](int i, int left) { store(to + i, weight * load(from + i, left), left); });
      }
    }
  }
}

template void channel_fusion(ThisCpu, const ChannelFusion&, Matrix, Matrix, Links, Matrix,
                             Scratch&);

}  // namespace geovis
