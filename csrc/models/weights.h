// A model's tensors by their PyTorch names, and the packed copies that kernels read.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/gru.h"
#include "ops/zone_graph.h"

namespace geovis {

struct Tensor {
  std::vector<int> shape;
  const float* values;  // borrowed while the network is being built
};

using Tensors = std::map<std::string, Tensor>;

// Keeps a network's weights where, and in the form that, one device's kernels read them.
class WeightStore {
 public:
  virtual ~WeightStore() = default;
  virtual const float* keep(const float* values, size_t count) = 0;
  // `weight` is (outputs, inputs).
  virtual Linear pack(const float* weight, const float* bias, int inputs, int outputs) = 0;
  // May give a graph whose parts it has kept a faster form.
  virtual void repack(ZoneGraph&, int /*nodes*/) {}
};

// Every method checks shapes, and throws ModelError: kernels trust them afterwards.
class Weights {
 public:
  static constexpr int kAny = -1;

  Weights(const Tensors& tensors, WeightStore& store) : tensors_(tensors), store_(store) {}

  bool has(const std::string& name) const { return tensors_.count(name) > 0; }
  const Tensor& tensor(const std::string& name, const std::vector<int>& shape) const;
  const float* copy(const std::string& name, const std::vector<int>& shape);
  Linear linear(const std::string& name, int inputs, int outputs = kAny);
  Gru gru(const std::string& name, int inputs, bool reverse);
  ZoneGraph zone_graph(const std::string& name, int nodes, int channels);
  // How many values have gone to the store.
  size_t count() const { return count_; }

 private:
  const Tensors& tensors_;
  WeightStore& store_;
  size_t count_ = 0;
};

}  // namespace geovis
