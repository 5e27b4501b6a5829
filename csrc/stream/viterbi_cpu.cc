#include "stream/lanes.h"
#include "stream/viterbi.h"

namespace geovis {
namespace {

constexpr float kAlike = 1e-4f;  // a little more than the rounding of a total

// Calls use(width), with a constant for the usual widths, so that loops over vectors unroll.
template <class Use>
GEOVIS_INLINE void with_width(int width, Use use) {
  if (width == kLanes) return use(std::integral_constant<int, kLanes>{});
  if (width == 2 * kLanes && kLanes < 16) return use(std::integral_constant<int, 2 * kLanes>{});
  use(width);
}

GEOVIS_INLINE Vector load_scores(const float* scores, int first, int classes) {
  return lane_numbers() < classes - first ? load(scores + first) : splat(kImpossible);
}

// By halves, since a search waits for it.
GEOVIS_INLINE float peak_of(Vector vector) {
  Quad quads[kLanes / 4];
  std::memcpy(quads, &vector, sizeof vector);
  for (int half = kLanes / 8; half > 0; half /= 2) {
    for (int q = 0; q < half; ++q) quads[q] = larger(quads[q], quads[q + half]);
  }
  const Quad two = larger(quads[0], shuffled<2, 3, 0, 1>(quads[0], quads[0]));
  return larger(two[0], two[1]);
}

}  // namespace

// A path that leaves pays for the exit once. At each moment it gains at most the top score's lead
// over `label`, and what staying costs.
template <>
bool stays<Isa::GEOVIS_ISA>(const Transitions& transitions, const float* scores, int moments,
                            int label) {
  const int classes = transitions.classes;
  Vector leads{};
  with_width(transitions.width, [&](auto width) {
    for (int m = 0; m < moments; ++m, scores += classes) {
      Vector peaks = load_scores(scores, 0, classes);
      for (int c = kLanes; c < width; c += kLanes)
        peaks = larger(peaks, load_scores(scores, c, classes));
      leads += larger(peaks - scores[label], Vector{});
    }
  });
  const Transitions::Stay stay = transitions.stays[label];
  return sum(leads) + moments * stay.step_cost <= stay.exit_cost;
}

template <>
void best_path<Isa::GEOVIS_ISA>(const Transitions& transitions, const float* scores, int moments,
                                int changed, int before, float* totals, int* labels) {
  const int classes = transitions.classes;
  with_width(transitions.width, [&](auto width) {
    for (int c = 0; c < width; c += kLanes) store(totals + c, load_scores(scores, c, classes));
    int searched = 1;
    for (; searched < moments; ++searched) {
      float* own = totals + searched * width;
      const float* later = own - width;
      Vector least = splat(-kImpossible), most = splat(kImpossible);
      for (int from = 0; from < width; from += kLanes) {
        const auto via = [&](int to) {
          return load(transitions.into + to * width + from) + later[to];
        };
        Vector even = via(classes - 1), odd = even;
        for (int to = 0; to + 1 < classes; to += 2)
          even = larger(even, via(to)), odd = larger(odd, via(to + 1));
        const Vector total =
            larger(even, odd) + load_scores(scores + searched * classes, from, classes);
        if (searched >= changed) {
          const Vector rise = total - load(own + from);
          least = total > kImpossible ? smaller(least, rise) : least;
          most = total > kImpossible ? larger(most, rise) : most;
        }
        store(own + from, total);
      }
      // Where all labels rise alike, no choice here or earlier changes.
      if (searched >= changed && peak_of(most) + peak_of(-least) < kAlike) break;
    }
    for (int i = searched - 1, label = searched < moments ? labels[searched] : before; i >= 0;
         --i) {
      const float *own = totals + i * width, *after = transitions.from + (label + 1) * width;
      Vector peaks = splat(kImpossible);
      for (int to = 0; to < width; to += kLanes)
        peaks = larger(peaks, load(own + to) + load(after + to));
      // Most often the label stays, which spares the search.
      if (label < 0 || lane_bits(peaks > own[label] + after[label])) {
        const float peak = peak_of(peaks);
        for (label = 0; label + 1 < classes && own[label] + after[label] < peak;) ++label;
      }
      labels[i] = label;
    }
  });
}

template <>
float probability<Isa::GEOVIS_ISA>(const float* scores, int classes, int label) {
  Vector odds{};
  for (int c = 0; c < classes; c += kLanes)
    odds += exp(load_scores(scores, c, classes) - scores[label]);
  return smaller(1 / sum(odds), 1.f);
}

}  // namespace geovis
