#include "ops/neighbour_max.h"
#include "ops/simd.h"

namespace geovis {

template <Isa isa>
void neighbour_max(Cpu<isa>, Matrix pairs, Links links, Matrix out) {
  const int width = pairs.columns;
  for (int r = 0; r < out.rows; ++r) {
    for (int kind = 0; kind < 2; ++kind) {
      each_vector(width, [&](int i, int left) {
        Vector peak{};
        for (int slot = links.first_slot(kind); slot < links.end_slot(kind); ++slot) {
          if (links.row(r)[slot] < 0) continue;
          peak = larger(peak, load(pairs.row(r * links.slots + slot) + i, left));
        }
        store(out.row(r) + kind * width + i, peak, left);
      });
    }
  }
}

template void neighbour_max(ThisCpu, Matrix, Links, Matrix);

}  // namespace geovis
