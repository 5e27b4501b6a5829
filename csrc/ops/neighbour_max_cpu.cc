#include "ops/neighbour_max.h"
#include "ops/slots.h"

namespace geovis {

template <Isa isa>
void neighbour_max(Cpu<isa>, Matrix pairs, Links links, Matrix out) {
  for (int kind = 0; kind < 2; ++kind)
    slot_maximum(pairs, links, kind, out.slice_columns(kind * pairs.columns, pairs.columns));
}

template void neighbour_max(ThisCpu, Matrix, Links, Matrix);

}  // namespace geovis
