#include "ops/channel_fusion.h"
#include "ops/simd.h"

namespace geovis {

template <Isa isa>
void channel_fusion(Cpu<isa>, const ChannelFusion& layer, Matrix geometry, Matrix appearance,
                    Links links, Matrix out, Scratch& scratch) {
  const int width = geometry.columns;
  const Matrix channels[] = {geometry, appearance};
  const Matrix means = scratch.matrix(out.rows, 2);
  for (int r = 0; r < out.rows; ++r) {
    for (int c = 0; c < 2; ++c) {
      Vector total{};
      each_vector(width, [&](int i, int left) { total += load(channels[c].row(r) + i, left); });
      means.row(r)[c] = sum(total) / width;
    }
  }

  for (int r = 0; r < out.rows; ++r) {
    float around[2] = {};
    int neighbours = 0;
    for (int slot = 0; slot < links.slots; ++slot) {
      const int sender = links.row(r)[slot];
      if (sender < 0) continue;
      for (int c = 0; c < 2; ++c) around[c] += means.row(sender)[c];
      ++neighbours;
    }
    const float share = 1.f / larger(neighbours, 1);
    const float descriptor[] = {means.row(r)[0], means.row(r)[1], around[0] * share,
                                around[1] * share};

    float logits[] = {layer.excite_bias[0], layer.excite_bias[1]};
    for (int h = 0; h < layer.hidden; ++h) {
      float hidden = layer.squeeze_bias[h];
      for (int d = 0; d < 4; ++d) hidden += layer.squeeze[h * 4 + d] * descriptor[d];
      for (int c = 0; c < 2; ++c)
        logits[c] += layer.excite[c * layer.hidden + h] * larger(hidden, 0.f);
    }
    const Vector weights = sigmoid(Vector{logits[0], logits[1]});
    for (int c = 0; c < 2; ++c) {
      each_vector(width, [&](int i, int left) {
        store(out.row(r) + c * width + i, weights[c] * load(channels[c].row(r) + i, left), left);
      });
    }
  }
}

template void channel_fusion(ThisCpu, const ChannelFusion&, Matrix, Matrix, Links, Matrix,
                             Scratch&);

}  // namespace geovis
