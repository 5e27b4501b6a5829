#include "stream/viterbi.h"

#include "ops/simd.h"

namespace geovis {

static_assert(padded_classes(1) == kLanes);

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
  // A path that leaves pays for the exit once, and at best gains top - own at each step.
  for (int label = 0; label < classes_; ++label) {
    float exit = kImpossible;
    for (int to = 0; to < classes_; ++to)
      exit = to == label ? exit : larger(exit, transitions[label][to]);
    longest_stay_.push_back((top - exit) / (top - transitions[label][label] + 1e-6f));
  }
}

void Viterbi::decode(float* scores, int moments, int before, int* labels) const {
  const int width = padded_classes(classes_);
  // Backwards, each score gains the best that can follow it.
  for (int i = moments - 2; i >= 0; --i) {
    float* own = scores + i * width;
    const float* later = own + width;
    for (int from = 0; from < width; from += 4) {
      const float* into = &into_[from];
      Vector best = splat(kImpossible);
      for (int to = 0; to < width; to += 4, into += 4 * width) {
        const auto via = [&](int k) { return load(into + k * width) + later[to + k]; };
        best = larger(best, larger(larger(via(0), via(1)), larger(via(2), via(3))));
      }
      store(own + from, best + load(own + from));
    }
  }
  for (int i = 0, label = before; i < moments; ++i) {
    const float *own = scores + i * width, *after = &from_[(label + 1) * width];
    Vector peaks = splat(kImpossible);
    for (int to = 0; to < width; to += 4) peaks = larger(peaks, load(own + to) + load(after + to));
    const float peak = largest(peaks);
    // Most often the label stays, which spares the search.
    if (label < 0 || own[label] + after[label] < peak) {
      for (label = 0; label + 1 < classes_ && own[label] + after[label] < peak;) ++label;
    }
    labels[i] = label;
  }
}

}  // namespace geovis
