#include "gpu/weights.h"

#include <cuda_fp16.h>

#include "gpu/calls.h"

namespace geovis::gpu {

const float* GpuWeights::upload(const void* values, size_t bytes) {
  constexpr const char* kDoing = "uploading weights";
  float* kept = blocks_.emplace_back(device_memory(divide_up(bytes, sizeof(float)))).get();
  check(cudaMemcpyAsync(kept, values, bytes, cudaMemcpyHostToDevice, stream_.get()), kDoing);
  check(cudaStreamSynchronize(stream_.get()), kDoing);
  return kept;
}

const float* GpuWeights::keep(const float* values, size_t count) {
  return upload(values, count * sizeof(float));
}

// (output tiles, input tiles, loads, lanes, 4 registers), in the order that tensor_core.cuh reads.
template <class T>
const float* GpuWeights::keep_tiles(const float* weight, int inputs, int outputs) {
  constexpr int kInRegister = 4 / sizeof(T), kLoads = 2 / kInRegister;
  std::vector<T> packed;
  packed.reserve(divide_up(outputs, kTileSide) * divide_up(inputs, kTileSide) * kTileSide *
                 kTileSide);
  for (int first_output = 0; first_output < outputs; first_output += kTileSide) {
    for (int first_input = 0; first_input < inputs; first_input += kTileSide) {
      for (int place = 0; place < kLoads * kWarp * 4; ++place) {
        const int load = place / (kWarp * 4), lane = place / 4 % kWarp, reg = place % 4;
        const int o = first_output + lane / 4 + reg % 2 * 8;
        const int first = first_input + lane % 4 * 4 + load * 2 + reg / 2 * kInRegister;
        for (int i = first; i < first + kInRegister; ++i) {
          packed.push_back(T(o < outputs && i < inputs ? weight[int64_t{o} * inputs + i] : 0.f));
        }
      }
    }
  }
  return upload(packed.data(), packed.size() * sizeof(T));
}

Linear GpuWeights::pack(const float* weight, const float* bias, int inputs, int outputs) {
  Linear layer{};
  layer.weights = half_ ? keep_tiles<__half>(weight, inputs, outputs)
                        : keep_tiles<float>(weight, inputs, outputs);
  layer.bias = keep(bias, outputs);
  layer.inputs = inputs;
  layer.outputs = outputs;
  return layer;
}

}  // namespace geovis::gpu
