#include "models/native.h"

#include <algorithm>

#include "errors.h"
#include "models/cpu_weights.h"
#include "models/families.h"

namespace geovis {
namespace {

template <class Device, class Model>
class CpuNetwork final : public Network {
 public:
  CpuNetwork(Model model, std::unique_ptr<CpuWeights> store, size_t weights)
      : model_(std::move(model)), store_(std::move(store)), weights_(weights) {}

  int state_width() const override { return model_.state_width(); }

  // Small weights stay in the cache, so the rows should too; large ones must be read seldom.
  int preferred_rows() const override { return std::clamp<size_t>(weights_ / 2048, 48, 1024); }

  void forward(const Inputs& inputs, const Outputs& outputs, Scratch& scratch) const override {
    model_.forward(Device{}, inputs, outputs, scratch);
  }

 private:
  const Model model_;
  const std::unique_ptr<CpuWeights> store_;
  const size_t weights_;
};

template <class Device>
std::shared_ptr<Network> build(const std::string& family, Tensors tensors,
                               const FeatureSpec& features, const DecodingSpec& decoding) {
  auto store = std::make_unique<CpuWeights>();
  Weights weights(tensors, *store);
  return with_model<Device>(family, weights, features, decoding,
                            [&](auto model) -> std::shared_ptr<Network> {
                              return std::make_shared<CpuNetwork<Device, decltype(model)>>(
                                  std::move(model), std::move(store), weights.count());
                            });
}

}  // namespace

std::vector<std::string> instruction_sets() {
#ifdef __x86_64__
  std::vector<std::string> sets;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
    sets.push_back("avx512");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back("avx2");
  sets.push_back("sse2");
  return sets;
#else
  return {"neon"};
#endif
}

std::shared_ptr<Network> native_network(const std::string& family,
                                        const std::string& instruction_set, Tensors tensors,
                                        const FeatureSpec& features, const DecodingSpec& decoding) {
  const std::vector<std::string> sets = instruction_sets();
  if (std::find(sets.begin(), sets.end(), instruction_set) == sets.end()) {
    fail<BackendError>("this CPU lacks the instruction set \"", instruction_set, "\"; its best is ",
                       sets[0], ".");
  }
  auto builder = build<Cpu<Isa::kBaseline>>;
#ifdef __x86_64__
  if (instruction_set == "avx2") builder = build<Cpu<Isa::kAvx2>>;
  if (instruction_set == "avx512") builder = build<Cpu<Isa::kAvx512>>;
#endif
  return builder(family, std::move(tensors), features, decoding);
}

}  // namespace geovis
