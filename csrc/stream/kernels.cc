#include "stream/kernels.h"

#include <algorithm>
#include <cstdlib>

#include "models/native.h"

namespace geovis {
namespace {

template <Isa isa, int kLanes>
constexpr Kernels kKernels{kLanes,
                           out_of_range<isa>,
                           mark_missing<isa>,
                           compare_poses<isa>,
                           step_people<isa>,
                           step_objects<isa>,
                           find_neighbours<isa>,
                           write_joint_features<isa>,
                           write_corner_features<isa>,
                           write_pair_features<isa>,
                           stays<isa>,
                           best_path<isa>,
                           probability<isa>};

}  // namespace

const Kernels& Kernels::chosen() {
#ifdef __x86_64__
  const std::vector<std::string> sets = instruction_sets();
  const char* const wanted = std::getenv("GEOVIS_ISA");
  const auto named = std::find(sets.begin(), sets.end(), wanted ? wanted : "");
  const std::string& set = named == sets.end() ? sets[0] : *named;
  if (set.rfind("avx512", 0) == 0) return kKernels<Isa::kAvx512, 16>;
  if (set.rfind("avx", 0) == 0) return kKernels<Isa::kAvx2, 8>;
#endif
  return kKernels<Isa::kBaseline, 4>;
}

}  // namespace geovis
