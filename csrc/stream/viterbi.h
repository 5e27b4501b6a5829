// The best sequence of labels for a few moments, given the label before them.
#pragma once

#include <vector>

namespace geovis {

// Rows of scores are padded to whole quads, which every CPU has vectors for.
constexpr int padded_classes(int classes) { return (classes + 3) / 4 * 4; }
constexpr float kImpossible = -1e30f;

class Viterbi {
 public:
  Viterbi() = default;
  // Log scores, by one step's label and then the next one's.
  explicit Viterbi(const std::vector<std::vector<float>>& transitions);

  // `scores` is (moments, padded classes), padded with kImpossible, and is overwritten. It needs no
  // softmax, since a constant for each moment changes no path. `before` is a label, or -1.
  void decode(float* scores, int moments, int before, int* labels) const;

  // True if staying at `label` is sure to be best, given that it has the top score at each moment.
  bool stays(int label, int moments) const { return moments <= longest_stay_[label]; }

 private:
  int classes_ = 0;
  std::vector<float> longest_stay_;
  std::vector<float> from_, into_;  // (classes + 1, padded) and (padded, padded)
};

}  // namespace geovis
