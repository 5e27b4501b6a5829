#include "models/native.h"

#include <algorithm>

#include "errors.h"
#include "models/geovis.h"
#include "models/scene_gcn.h"

namespace geovis {
namespace {

template <class Device>
std::shared_ptr<Network> build(const std::string& family, Tensors tensors,
                               const FeatureSpec& features, const DecodingSpec& decoding) {
  if (family == "geovis")
    return std::make_shared<GeoVis<Device>>(std::move(tensors), features, decoding);
  if (family == "scene")
    return std::make_shared<SceneGcn<Device>>(std::move(tensors), features, decoding);
  fail<ModelError>("the native engine has no network of the family \"", family, "\".");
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
