// A model's tensors by their PyTorch names, and the packed copies that kernels read.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/gru.h"

namespace geovis {

struct Tensor {
  std::vector<int> shape;
  const float* values;  // borrowed while the network is being built
};

using Tensors = std::map<std::string, Tensor>;

// Every method checks shapes, and throws ModelError: kernels trust them afterwards.
class Weights {
 public:
  static constexpr int kAny = -1;

  explicit Weights(Tensors tensors) : tensors_(std::move(tensors)) {}

  bool has(const std::string& name) const { return tensors_.count(name) > 0; }
  const Tensor& tensor(const std::string& name, const std::vector<int>& shape) const;
  const float* copy(const std::string& name, const std::vector<int>& shape);
  Linear linear(const std::string& name, int inputs, int outputs = kAny);
  Gru gru(const std::string& name, int inputs, bool reverse);
  // Zeroed memory that lives as long as the weights.
  float* allocate(size_t count);
  size_t count() const { return count_; }

 private:
  Tensors tensors_;
  std::vector<std::vector<CacheLine>> blocks_;
  size_t count_ = 0;
};

}  // namespace geovis
