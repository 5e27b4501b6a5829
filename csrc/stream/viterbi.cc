#include "stream/viterbi.h"

#include "ops/simd.h"

namespace geovis {

static_assert(padded_classes(1) == kLanes);
constexpr float kAlike = 1e-4f;  // a little more than the rounding of a total

namespace {

// Calls use(width), with a constant for the usual widths, so that loops over classes unroll.
template <class Use>
GEOVIS_INLINE auto with_width(int classes, Use use) {
  switch (const int width = padded_classes(classes)) {
    case 4:
      return use(std::integral_constant<int, 4>{});
    case 8:
      return use(std::integral_constant<int, 8>{});
    case 12:
      return use(std::integral_constant<int, 12>{});
    default:
      return use(width);
  }
}

}  // namespace

Viterbi::Viterbi(const std::vector<std::vector<float>>& transitions)
    : classes_(static_cast<int>(transitions.size())) {
  const int width = padded_classes(classes_);
  // The first row of from_ is for no label before, after which all are equally likely.
  from_.resize((classes_ + 1) * width);
  into_.resize(width * width);
  float top = kImpossible;
  for (int from = 0; from < classes_; ++from) {
    for (int to = 0; to < classes_; ++to) {
      from_[(from + 1) * width + to] = into_[to * width + from] = transitions[from].at(to);
      top = larger(top, transitions[from][to]);
    }
  }
  for (int label = 0; label < classes_; ++label) {
    float exit = kImpossible;
    for (int to = 0; to < classes_; ++to)
      exit = to == label ? exit : larger(exit, transitions[label][to]);
    stays_.push_back({top - exit, top - transitions[label][label]});
  }
}

// A path that leaves pays for the exit once. At each moment it gains at most the top score's lead
// over `label`, and what staying costs.
bool Viterbi::stays(const float* scores, int moments, int label) const {
  Vector leads{};
  with_width(classes_, [&](auto width) {
    for (const float* end = scores + moments * width; scores != end; scores += width) {
      Vector peaks = load(scores);
      for (int c = 4; c < width; c += 4) peaks = larger(peaks, load(scores + c));
      leads += larger(peaks - scores[label], Vector{});
    }
  });
  return sum(leads) + moments * stays_[label].step_cost <= stays_[label].exit_cost;
}

void Viterbi::decode(const float* scores, int moments, int changed, int before, float* totals,
                     int* labels) const {
  with_width(classes_, [&](auto width) {
    copy(scores, totals, width);
    int searched = 1;
    for (; searched < moments; ++searched) {
      float* own = totals + searched * width;
      const float* later = own - width;
      Vector least = splat(-kImpossible), most = splat(kImpossible);
      for (int from = 0; from < width; from += 4) {
        const float* into = &into_[from];
        Vector best = splat(kImpossible);
        for (int to = 0; to < width; to += 4, into += 4 * width) {
          const auto via = [&](int k) { return load(into + k * width) + later[to + k]; };
          best = larger(best, larger(larger(via(0), via(1)), larger(via(2), via(3))));
        }
        const Vector total = best + load(scores + searched * width + from);
        if (searched >= changed) {
          const Vector rise = total - load(own + from);
          least = total > kImpossible ? smaller(least, rise) : least;
          most = total > kImpossible ? larger(most, rise) : most;
        }
        store(own + from, total);
      }
      // Where all labels rise alike, no choice here or earlier changes.
      if (searched >= changed && largest(most) + largest(-least) < kAlike) break;
    }
    for (int i = searched - 1, label = searched < moments ? labels[searched] : before; i >= 0;
         --i) {
      const float *own = totals + i * width, *after = &from_[(label + 1) * width];
      Vector peaks = splat(kImpossible);
      for (int to = 0; to < width; to += 4)
        peaks = larger(peaks, load(own + to) + load(after + to));
      const float peak = largest(peaks);
      // Most often the label stays, which spares the search.
      if (label < 0 || own[label] + after[label] < peak) {
        for (label = 0; label + 1 < classes_ && own[label] + after[label] < peak;) ++label;
      }
      labels[i] = label;
    }
  });
}

}  // namespace geovis
