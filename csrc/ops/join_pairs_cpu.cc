#include "ops/join_pairs.h"
#include "ops/simd.h"

namespace geovis {

template <Isa isa>
void join_pairs(Cpu<isa>, Matrix entities, Matrix pairs, Links links, Matrix out) {
  const int near_objects = links.slots - links.near_people;
  for (int r = 0; r < out.rows; ++r) {
    const int person = r / near_objects, slot = links.near_people + r % near_objects;
    const int object = links.row(person)[slot];
    each_vector(out.columns, [&](int i, int left) {
      Vector joined{};
      if (object >= 0) {
        joined = load(pairs.row(person * links.slots + slot) + i, left) +
                 load(entities.row(person) + i, left) + load(entities.row(object) + i, left);
      }
      store(out.row(r) + i, larger(joined, Vector{}), left);
    });
  }
}

template void join_pairs(ThisCpu, Matrix, Matrix, Links, Matrix);

}  // namespace geovis
