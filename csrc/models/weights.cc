#include "models/weights.h"

#include <algorithm>

#include "errors.h"

namespace geovis {
namespace {

std::string describe(const std::vector<int>& shape) {
  std::string text;
  for (int size : shape)
    text += (text.empty() ? "" : " x ") + (size < 0 ? "any" : std::to_string(size));
  return text;
}

}  // namespace

const Tensor& Weights::tensor(const std::string& name, const std::vector<int>& shape) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) fail<ModelError>("it lacks the weights ", name, ".");
  const std::vector<int>& actual = found->second.shape;
  const auto fits = [](int wanted, int size) {
    return size > 0 && (wanted == kAny || wanted == size);
  };
  if (!std::equal(shape.begin(), shape.end(), actual.begin(), actual.end(), fits)) {
    fail<ModelError>("its weights ", name, " should be ", describe(shape), ", but are ",
                     describe(actual), ".");
  }
  return found->second;
}

const float* Weights::copy(const std::string& name, const std::vector<int>& shape) {
  const Tensor& source = tensor(name, shape);
  size_t count = 1;
  for (int size : source.shape) count *= size;
  count_ += count;
  return store_.keep(source.values, count);
}

Linear Weights::linear(const std::string& name, int inputs, int outputs) {
  const Tensor& weight = tensor(name + ".weight", {outputs, inputs});
  outputs = weight.shape[0];
  count_ += static_cast<size_t>(outputs) * inputs;
  return store_.pack(weight.values, tensor(name + ".bias", {outputs}).values, inputs, outputs);
}

Gru Weights::gru(const std::string& name, int inputs, bool reverse) {
  const int width = tensor(name + ".hidden.weight", {kAny, kAny}).shape[1];
  return {linear(name + ".input", inputs, 3 * width), linear(name + ".hidden", width, 3 * width),
          reverse};
}

ZoneGraph Weights::zone_graph(const std::string& name, int nodes, int channels) {
  ZoneGraph graph{linear(name + ".project", channels, channels),
                  copy(name + ".adjacency", {nodes, nodes}),
                  copy(name + ".node_bias", {nodes, channels})};
  store_.repack(graph, nodes);
  return graph;
}

}  // namespace geovis
