#include "models/native.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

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
  bool skips_object_scores() const override { return true; }

  // Small weights stay in the cache, so the rows should too; large ones must be read seldom.
  int preferred_rows() const override { return std::clamp<size_t>(weights_ / 4096, 48, 1024); }

  void forward(const Inputs& inputs, const Outputs& outputs, Scratch& scratch) const override {
    model_.forward(Device{scratch}, inputs, outputs, scratch);
  }

 private:
  const Model model_;
  const std::unique_ptr<CpuWeights> store_;
  const size_t weights_;
};

template <class Device>
std::shared_ptr<Network> build(const std::string& family, Precision precision, Tensors tensors,
                               const FeatureSpec& features, const DecodingSpec& decoding) {
  auto store = std::make_unique<CpuWeights>(precision);
  Weights weights(tensors, *store);
  return with_model<Device>(family, weights, features, decoding,
                            [&](auto model) -> std::shared_ptr<Network> {
                              return std::make_shared<CpuNetwork<Device, decltype(model)>>(
                                  std::move(model), std::move(store), weights.count());
                            });
}

Precision precision_named(const std::string& name, bool byte_products) {
  if (name == "float32") return Precision::kFloat32;
  if (name == "bfloat16") return Precision::kBfloat16;
  if (name == "int16") return Precision::kInt16;
  if (name == "int8") return Precision::kInt8;
  if (name == "w8a8") return byte_products ? Precision::kW8A8 : Precision::kW8A8Widened;
  fail<BackendError>("the native engine has no precision \"", name, "\".");
}

}  // namespace

std::vector<std::string> instruction_sets() {
#ifdef __x86_64__
  std::vector<std::string> sets;
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vnni"))
    sets.push_back("avx512");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
#if GEOVIS_AVX_VNNI
    unsigned features = 0, unused;
    __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
    if (features & bit_AVXVNNI) sets.push_back("avxvnni");
#endif
    sets.push_back("avx2");
  }
  sets.push_back("sse2");
  return sets;
#else
#ifdef HWCAP_ASIMDDP
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) return {"neondot", "neon"};
#endif
  return {"neon"};
#endif
}

std::shared_ptr<Network> native_network(const std::string& family,
                                        const std::string& instruction_set,
                                        const std::string& precision, Tensors tensors,
                                        const FeatureSpec& features, const DecodingSpec& decoding) {
  const std::vector<std::string> sets = instruction_sets();
  if (std::find(sets.begin(), sets.end(), instruction_set) == sets.end()) {
    fail<BackendError>("this CPU lacks the instruction set \"", instruction_set, "\"; its best is ",
                       sets[0], ".");
  }
  auto builder = build<Cpu<Isa::kBaseline>>;
#ifdef __x86_64__
  if (instruction_set == "avx2" || instruction_set == "avxvnni") builder = build<Cpu<Isa::kAvx2>>;
  if (instruction_set == "avx512") builder = build<Cpu<Isa::kAvx512>>;
#endif
  const bool byte_products =
      instruction_set == "avx512" || instruction_set == "avxvnni" || instruction_set == "neondot";
  return builder(family, precision_named(precision, byte_products), std::move(tensors), features,
                 decoding);
}

}  // namespace geovis
